package io.rabbitoutbox.jdbc;

import io.rabbitoutbox.spi.Timetable;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;

/** The due times in the tables, for the test kit. */
final class JdbcTimetable implements Timetable {
    private final Database database;

    JdbcTimetable(Database database) {
        this.database = database;
    }

    @Override
    public List<Wait> waits() {
        return database.lone(session -> Stream.of(Kind.values())
                .flatMap(kind -> session
                        .query("SELECT id, %2$s, {now} FROM %1$s WHERE %2$s IS NOT NULL"
                                .formatted(table(kind), column(kind)))
                        .read(row -> new Wait(kind, row.number(), row.time(), row.time()))
                        .stream())
                .toList());
    }

    @Override
    public void move(Wait wait, Instant dueAt) {
        database.transaction(session -> session.update(
                        "UPDATE %s SET %s = :dueAt WHERE id = :id".formatted(table(wait.kind()), column(wait.kind())))
                .bind("dueAt", dueAt)
                .bind("id", wait.id())
                .execute());
    }

    @Override
    public List<Long> outboxIds() {
        return database.lone(session ->
                session.query("SELECT id FROM outbox_message ORDER BY id").read(Columns::number));
    }

    private static String table(Kind kind) {
        return switch (kind) {
            case SCHEDULED -> "outbox_message";
            case RELAY_HOLD -> "outbox_relay_hold";
            case SUBSCRIPTION_HOLD -> "outbox_subscription_hold";
        };
    }

    private static String column(Kind kind) {
        return kind == Kind.SCHEDULED ? "deliver_at" : "due_at";
    }
}
