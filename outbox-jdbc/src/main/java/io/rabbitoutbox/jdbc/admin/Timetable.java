package io.rabbitoutbox.jdbc.admin;

import static io.rabbitoutbox.jdbc.sql.Columns.byName;

import io.rabbitoutbox.jdbc.sql.Database;
import io.rabbitoutbox.spi.store.Due;
import java.time.Instant;
import java.util.List;

/** Lets the test kit see, move and delete what is in the tables. Its reads are not bounded, so nothing else may use it. */
public final class Timetable {
    /** What waits. */
    public enum Kind {
        /** An outbox row with a delivery time. */
        SCHEDULED,
        /** A relay's hold. */
        RELAY_HOLD,
        /** A subscription's hold. */
        SUBSCRIPTION_HOLD
    }

    /** A row that waits for a time on the database's clock. */
    public record Wait(Kind kind, long id, Instant dueAt, Instant now) implements Due {}

    private static final List<String> TABLES_OF_MESSAGES = List.of(
            "outbox_message",
            "outbox_relay_hold",
            "outbox_held_message",
            "outbox_subscription_hold",
            "outbox_inbox",
            "outbox_suspect",
            "outbox_pause",
            "outbox_parked",
            "outbox_action_log",
            "outbox_message_log",
            "outbox_original_message",
            "outbox_sent_message");

    private final Database database;

    public Timetable(Database database) {
        this.database = database;
    }

    /** All rows that have a due time. */
    public List<Wait> waits() {
        return database.withHandle(handle -> handle.createQuery("timetable.waits")
                .map(byName(row -> new Wait(
                        Kind.valueOf(row.text("kind")), row.number("id"), row.time("due_at"), row.time("db_time"))))
                .list());
    }

    /** Changes a row's due time. */
    public void move(Wait wait, Instant dueAt) {
        String statement = switch (wait.kind()) {
            case SCHEDULED -> "timetable.move_message";
            case RELAY_HOLD -> "timetable.move_hold outbox_relay_hold";
            case SUBSCRIPTION_HOLD -> "timetable.move_hold outbox_subscription_hold";
        };
        database.useTransaction(handle -> handle.createUpdate(statement)
                .bind("dueAt", dueAt)
                .bind("id", wait.id())
                .execute());
    }

    /** The ids of all outbox rows, in order. */
    public List<Long> outboxIds() {
        return database.withHandle(handle ->
                handle.createQuery("timetable.outbox_ids").mapTo(long.class).list());
    }

    /** Deletes all messages and inbox rows, and keeps what running relays and subscriptions have recorded of themselves. */
    public void clear() {
        for (String table : TABLES_OF_MESSAGES) {
            database.useTransaction(
                    handle -> handle.createUpdate("timetable.clear " + table).execute());
        }
    }
}
