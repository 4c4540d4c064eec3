package io.rabbitoutbox.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.spi.InboxStore;
import io.rabbitoutbox.spi.Parked;
import io.rabbitoutbox.spi.Received;
import io.rabbitoutbox.spi.RelayStore;
import io.rabbitoutbox.spi.Subscriber;
import io.rabbitoutbox.text.Text;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Writes received messages to the parking table, once each, and never one that has been handled. */
final class ParkedRows {
    private static final int ERROR_CHARS = 4000;

    private ParkedRows() {}

    static String error(String text) {
        return Text.storable(text, ERROR_CHARS);
    }

    /**
     * Those of the ids, as the inbox holds them, that have not been handled. Trying to insert them waits for a handler that is
     * at work on one, and makes the next wait for this transaction.
     */
    static Set<String> unhandled(Session session, Subscriber subscriber, Stream<Received> messages)
            throws SQLException {
        List<String> ids = ids(messages);
        InboxStore.Claim claim = session.dialect().claims().claim(session.connection(), subscriber, ids, List.of(), 0);
        JdbcInboxStore.delete(
                session,
                "outbox_inbox",
                claim.fresh().stream().map(id -> List.of(subscriber.name(), id)).toList());
        return ids.stream().filter(id -> !claim.isHandled(id)).collect(Collectors.toSet());
    }

    private static List<String> ids(Stream<Received> messages) {
        return messages.flatMap(message -> Stream.ofNullable(MessageColumns.keyColumn(message.id())))
                .distinct()
                .sorted()
                .toList();
    }

    /** An unfinished attempt's inbox row goes when its message is parked, so that a replay is handled as new. */
    private static void forgetUnfinished(Session session, List<Parked> messages) {
        Subscriber subscriber = messages.get(0).subscriber();
        if (subscriber != null) {
            InboxMark.deleteRows(session, subscriber, ids(messages.stream().map(Parked::received)));
        }
    }

    static boolean isHandled(Session session, Subscriber subscriber, Received message) throws SQLException {
        return message.id() != null
                && unhandled(session, subscriber, Stream.of(message)).isEmpty();
    }

    /** Parks messages that hold no key. They are all of one subscription, or all captured. */
    static List<Parked> insertNew(Session session, List<Parked> messages) throws SQLException {
        Subscriber subscriber = messages.get(0).subscriber();
        Set<String> unhandled = subscriber == null
                ? Set.of()
                : unhandled(session, subscriber, messages.stream().map(Parked::received));
        List<Row> rows = messages.stream()
                .filter(parked -> subscriber == null
                        || parked.received().id() == null
                        || unhandled.contains(
                                MessageColumns.keyColumn(parked.received().id())))
                .map(parked -> new Row(parked, fingerprint(parked), RelayStore.NO_HOLD))
                .toList();
        Set<String> seen = new HashSet<>();
        session.inParts(
                rows.stream().flatMap(row -> Stream.ofNullable(row.fingerprint)).toList(),
                part -> seen.addAll(
                        session.query("SELECT fingerprint FROM outbox_parked WHERE fingerprint {in :prints}")
                                .list("prints", part)
                                .read(Columns::text)));
        List<Row> added = new ArrayList<>();
        for (Row row : rows) {
            if (row.fingerprint == null || seen.add(row.fingerprint)) {
                added.add(row);
            }
        }
        forgetUnfinished(session, messages);
        insert(session, added);
        return added.stream().map(Row::parked).toList();
    }

    /** Parks the first message of a hold, which takes the place of a twin that holds nothing. */
    static void insertHolding(Session session, Parked parked, long holdId) {
        String fingerprint = fingerprint(parked);
        if (fingerprint != null) {
            session.update("DELETE FROM outbox_parked WHERE fingerprint = :print AND hold_id IS NULL")
                    .bind("print", fingerprint)
                    .execute();
            // What is left holds another key with the same id, and each hold needs a row of its own.
            boolean taken = session.query("SELECT id FROM outbox_parked WHERE fingerprint = :print")
                    .bind("print", fingerprint)
                    .first(Columns::number)
                    .isPresent();
            fingerprint = taken ? null : fingerprint;
        }
        forgetUnfinished(session, List.of(parked));
        insert(session, List.of(new Row(parked, fingerprint, holdId)));
    }

    private record Row(Parked parked, @Nullable String fingerprint, long holdId) {}

    private static void insert(Session session, List<Row> rows) {
        LargePayloads.batch(
                session,
                "INSERT INTO outbox_parked (" + MessageColumns.NAMES
                        + ", cause, attempts, error, subscription, fingerprint, retention_millis, hold_id) VALUES ("
                        + MessageColumns.MARKS + ", ?, ?, ?, ?, ?, ?, NULLIF(?, 0))",
                rows,
                row -> {
                    Parked parked = row.parked;
                    Subscriber subscriber = parked.subscriber();
                    List<@Nullable Object> values = MessageColumns.values(parked.received(), subscriber == null);
                    values.add(parked.cause().name());
                    values.add(parked.attempts());
                    values.add(error(parked.error()));
                    values.add(subscriber == null ? null : subscriber.name());
                    values.add(row.fingerprint);
                    values.add(subscriber == null ? 0L : subscriber.retention().toMillis());
                    values.add(row.holdId);
                    return values;
                });
    }

    /** What makes two parked messages the same. No inbox vouches for a captured one's id, so all of it counts. */
    private static @Nullable String fingerprint(Parked parked) {
        String id = MessageColumns.keyColumn(parked.received().id());
        Message message = parked.received().message();
        if (id == null) {
            return null;
        } else if (parked.subscriber() != null) {
            return Text.digest(parked.subscriptionName().getBytes(UTF_8), id.getBytes(UTF_8));
        }
        return Text.digest(
                message.exchange().getBytes(UTF_8),
                message.routingKey().getBytes(UTF_8),
                id.getBytes(UTF_8),
                String.valueOf(HeaderJson.encode(message.headers())).getBytes(UTF_8),
                message.payload());
    }
}
