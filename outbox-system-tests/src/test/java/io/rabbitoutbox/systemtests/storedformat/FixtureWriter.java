package io.rabbitoutbox.systemtests.storedformat;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.Service;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.Unroutable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.stream.Stream;

/**
 * Fills each database with every kind of row through the public API, and dumps it as SQL into the folder named by the
 * argument. It is run once for each new format; the files of a released format never change.
 */
final class FixtureWriter {
    static final List<Engine> ENGINES = List.of(Engine.H2, Engine.POSTGRES, Engine.MARIADB);

    private static final List<String> WITH_IDS = List.of("message", "subscription_hold", "held_message", "parked");
    private static final List<String> OTHERS = List.of("key", "relay_hold", "lease", "inbox");

    private FixtureWriter() {}

    /** The name of a fixture's file, exchange and subscription. */
    static String name(Engine engine) {
        return "fixture-" + engine.name().toLowerCase(Locale.ROOT);
    }

    static MessageType<String> type(Engine engine) {
        return MessageType.of(Exchange.topic(name(engine)).withUnroutable(Unroutable.RETRY), "note", Codec.text());
    }

    /** A message with every property, and a header of every type. */
    static Message rich(Engine engine, String id) {
        return type(engine)
                .message(id + " \0 \uD83D\uDC07")
                .withId(id)
                .withHeaders(Messages.headersOfEveryType())
                .withContentEncoding("identity")
                .withCorrelationId("correlation")
                .withReplyTo("reply")
                .withAppId("app")
                .withTimestamp(Instant.ofEpochSecond(1_700_000_000))
                .withPriority(3)
                .withTimeToLive(Duration.ofDays(1));
    }

    public static void main(String[] arguments) throws Exception {
        for (Engine engine : ENGINES) {
            try (Service service = new Service(engine)) {
                fill(service);
                Files.writeString(Path.of(arguments[0], name(engine) + ".sql"), dump(service));
            }
        }
        System.exit(0);
    }

    private static void fill(Service service) {
        Engine engine = service.engine;
        MessageType<String> type = type(engine);
        Subscription subscription = service.start(service.subscription(name(engine))
                .ordered()
                .retryDelays()
                .on(type, (delivery, transaction) -> {
                    if (delivery.id().equals("failed")) {
                        throw new IllegalStateException("planned");
                    }
                }));
        Relay relay = service.start(service.relay().retryDelays());
        service.enqueue(
                type.message("handled").withId("handled"),
                rich(engine, "failed").withOrderingKey("consumer"),
                type.message("behind-failed").withId("behind-failed").withOrderingKey("consumer"),
                type.message("returned")
                        .withDestination(name(engine), "unbound")
                        .withId("returned")
                        .withOrderingKey("producer"),
                type.message("behind-returned").withId("behind-returned").withOrderingKey("producer"));
        service.awaitParked(2);
        Service.eventually().until(() -> service.rows("outbox_held_message") == 1 && service.rows("outbox_inbox") == 1);
        relay.close();
        subscription.close();
        service.enqueue(
                rich(engine, "pending").withOrderingKey("fresh"),
                type.message("scheduled").withId("scheduled").withDeliverAt(Instant.parse("2200-01-01T00:00:00Z")));
        service.execute("UPDATE outbox_inbox SET expires_at = TIMESTAMP '2200-01-01 00:00:00'");
    }

    private static String dump(Service service) {
        StringBuilder sql = new StringBuilder(service.store.schemaSql(service.database.jdbcUrl()));
        for (String table : Stream.concat(WITH_IDS.stream(), OTHERS.stream()).toList()) {
            service.commit(connection -> {
                try (Statement statement = connection.createStatement();
                        ResultSet rows = statement.executeQuery("SELECT * FROM outbox_" + table)) {
                    while (rows.next()) {
                        StringJoiner values =
                                new StringJoiner(", ", "INSERT INTO outbox_" + table + " VALUES (", ");\n");
                        for (int column = 1; column <= rows.getMetaData().getColumnCount(); column++) {
                            values.add(literal(service.engine, rows, column));
                        }
                        sql.append(values);
                    }
                }
            });
            if (WITH_IDS.contains(table) && service.engine != Engine.MARIADB) {
                sql.append("ALTER TABLE outbox_" + table + " ALTER COLUMN id RESTART WITH 1000;\n");
            }
        }
        return sql.toString();
    }

    private static String literal(Engine engine, ResultSet row, int column) throws SQLException {
        if (row.getObject(column) == null) {
            return "NULL";
        } else if (row.getMetaData().getColumnTypeName(column).matches("(?i).*(bytea|binary|blob).*")) {
            return (engine == Engine.POSTGRES ? "'\\x" : "X'") + HexFormat.of().formatHex(row.getBytes(column)) + "'";
        }
        String text = row.getString(column).replace("'", "''");
        return "'" + (engine == Engine.MARIADB ? text.replace("\\", "\\\\") : text) + "'";
    }
}
