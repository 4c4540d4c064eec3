package io.rabbitoutbox.jdbc.admin;

import static io.rabbitoutbox.jdbc.sql.Columns.byName;

import io.rabbitoutbox.jdbc.sql.Database;
import io.rabbitoutbox.spi.Timetable;
import java.time.Instant;
import java.util.List;

/** The due times in the tables, for the test kit. */
public final class JdbcTimetable implements Timetable {
    private final Database database;

    public JdbcTimetable(Database database) {
        this.database = database;
    }

    @Override
    public List<Wait> waits() {
        return database.withHandle(handle -> handle.createQuery("timetable.waits")
                .map(byName(row -> new Wait(
                        Kind.valueOf(row.text("kind")), row.number("id"), row.time("due_at"), row.time("db_time"))))
                .list());
    }

    @Override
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

    @Override
    public List<Long> outboxIds() {
        return database.withHandle(handle ->
                handle.createQuery("timetable.outbox_ids").mapTo(long.class).list());
    }
}
