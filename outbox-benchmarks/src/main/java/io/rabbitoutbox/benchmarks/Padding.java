package io.rabbitoutbox.benchmarks;

import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;

/** Fills our tables on PostgreSQL, by SQL, with the rows that a case runs {@code beside}. */
final class Padding implements AutoCloseable {
    private static final String OTHER_QUEUE = "bench.other";
    private static final String PAYLOAD = "convert_to(repeat(md5(i::text), 8), 'UTF8')";

    private final Rig rig;
    private final String kind;
    private final int rows;
    private @Nullable Connection snapshot;

    Padding(Rig rig) {
        this.rig = rig;
        kind = rig.settings.text("beside", "nothing");
        rows = rig.settings.number("rows", 0);
    }

    /** Adds the rows that are older than the run's own. */
    void addOlder() throws SQLException {
        switch (kind) {
            case "scheduled" -> scheduled();
            case "blocked" -> blocked();
            case "snapshot" -> deadUnderSnapshot();
            case "inbox" -> inbox(rows, "7 days");
            case "returns" -> messages("nowhere", "'other-' || i", "NULL", "NULL");
            case "everything" -> {
                pending();
                scheduled();
                parked();
                inbox(rows, "7 days");
            }
            default -> {
                return;
            }
        }
        rig.limitOwnRows("id > " + rig.number("SELECT last_value FROM outbox_message_id_seq"));
        settle();
    }

    /** Adds the rest of a backlog, of which the run times the start. */
    void addNewer() throws SQLException, IOException {
        if (kind.equals("backlog")) {
            rig.limitOwnRows("id <= " + rig.number("SELECT max(id) FROM outbox_message"));
            rig.queues.declare(OTHER_QUEUE);
            pending();
            settle();
        }
    }

    /** Inbox rows whose ids are their numbers, in the order in which they expire. */
    void inbox(int count, String expiry) throws SQLException {
        rig.execute("""
                INSERT INTO outbox_inbox (subscription, message_id, expires_at)
                SELECT '%s', lpad(i::text, 36, '0'), now() + interval '%s' + i * interval '1 ms'
                FROM generate_series(0, %s - 1) i""".formatted(OurListener.QUEUE, expiry, count));
    }

    /** Does now what PostgreSQL would otherwise do in the middle of the run. */
    void settle() throws SQLException {
        rig.execute("VACUUM ANALYZE", "CHECKPOINT");
    }

    private void pending() throws SQLException {
        messages(OTHER_QUEUE, "'other-' || i % 1000", "NULL", "NULL");
    }

    private void scheduled() throws SQLException {
        messages(OTHER_QUEUE, "NULL", "NULL", "now() + interval '1 day' + i * interval '1 ms'");
    }

    /** A thousand keys, each behind a message whose next attempt is tomorrow. */
    private void blocked() throws SQLException {
        messages(OTHER_QUEUE, "'other-' || i % 1000", "i % 1000 + 1", "NULL");
        rig.execute("""
                INSERT INTO outbox_relay_hold (id, slot, head_id, due_at, attempts, ordering_key, error)
                SELECT id, 0, id, now() + interval '1 day', 1, ordering_key, 'NO_ROUTE'
                FROM outbox_message WHERE id <= 1000""");
    }

    /** Messages that were sent while a report held its snapshot, so that no vacuum can remove their rows. */
    private void deadUnderSnapshot() throws SQLException {
        snapshot = rig.connect();
        snapshot.setAutoCommit(false);
        snapshot.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
        try (Statement statement = snapshot.createStatement()) {
            statement.execute("SELECT count(*) FROM orders");
        }
        pending();
        rig.execute("DELETE FROM outbox_message");
    }

    private void parked() throws SQLException {
        rig.execute("""
                INSERT INTO outbox_parked (attempts, cause, subscription, error, exchange, routing_key, message_id, payload)
                SELECT 5, 'EXHAUSTED', '%s', 'Failure ' || chr(65 + mod(i, 20)) || ' of order ' || i, '%s', '%s', i, %s
                FROM generate_series(0, %s - 1) i""".formatted(OurListener.QUEUE, Rig.EXCHANGE, OTHER_QUEUE, PAYLOAD, rows));
    }

    private void messages(String routingKey, String key, String hold, String time) throws SQLException {
        rig.execute("""
                INSERT INTO outbox_message (exchange, routing_key, message_id, ordering_key, hold_id, deliver_at, payload)
                SELECT '%s', '%s', lpad(i::text, 36, '0'), %s, %s, %s, %s
                FROM generate_series(0, %s - 1) i""".formatted(Rig.EXCHANGE, routingKey, key, hold, time, PAYLOAD, rows));
    }

    @Override
    public void close() throws SQLException, IOException {
        if (snapshot != null) {
            snapshot.close();
        }
        if (kind.equals("backlog")) {
            rig.queues.delete(OTHER_QUEUE);
        }
    }
}
