package io.rabbitoutbox.jdbc;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.spi.OutboxStore;
import io.rabbitoutbox.spi.Outgoing;
import io.rabbitoutbox.text.Text;
import io.rabbitoutbox.validation.Limits;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Enqueues and cancels on the caller's connection. */
final class JdbcOutboxStore implements OutboxStore {
    private static final int KEYS_PER_STATEMENT = 1000;
    private static final int ROWS_PER_STATEMENT = 250;
    private static final long BYTES_PER_STATEMENT = 1 << 20;

    private static final String INSERT =
            "INSERT INTO outbox_message (" + MessageColumns.NAMES + ", from_library, deliver_at) VALUES ";
    private static final String AT_ONCE = "(" + MessageColumns.MARKS + ", TRUE, NULL)";
    private static final String AT_TIME = "(" + MessageColumns.MARKS + ", TRUE, ?)";
    private static final String AT_TIME_UNLESS_PASSED =
            "(" + MessageColumns.MARKS + ", TRUE, CASE WHEN ? > {now} THEN COALESCE(?, {now}) END)";
    private static final String AFTER_DELAY = "(" + MessageColumns.MARKS + ", TRUE, {now + ?})";

    private record Row(String marks, List<@Nullable Object> values) {}

    private final Database database;

    JdbcOutboxStore(Database database) {
        this.database = database;
    }

    @Override
    public void insert(Connection transaction, List<Outgoing> messages) throws SQLException {
        Dialect dialect = database.dialect(transaction);
        try {
            Instant now = Instant.now();
            Plain statement = lockKeys(transaction, dialect, messages, now);
            List<Outgoing> rest = messages;
            while (!rest.isEmpty()) {
                List<Outgoing> part = Sized.within(
                        rest.subList(0, Math.min(rest.size(), ROWS_PER_STATEMENT)),
                        BYTES_PER_STATEMENT,
                        JdbcOutboxStore::roughBytes);
                // A large message is alone in its part, and its dialect has put no lock in the statement.
                if (LargePayloads.isLarge(dialect, part.get(0).message().payload())) {
                    Row row = row(dialect, part.get(0), now);
                    LargePayloads.insert(transaction, dialect, INSERT + row.marks, row.values);
                } else {
                    for (int i = 0; i < part.size(); i++) {
                        Row row = row(dialect, part.get(i), now);
                        statement.sql(i == 0 ? INSERT : ", ").rendered(dialect.sql(row.marks), row.values);
                    }
                    statement.execute(transaction);
                }
                statement = new Plain(dialect);
                rest = rest.subList(part.size(), rest.size());
            }
        } catch (SQLException e) {
            throw SqlErrors.explained(e, dialect.tables());
        }
        if (transaction instanceof GuardedConnection.Guarded handlers) {
            handlers.noteEnqueued();
        }
    }

    @Override
    public boolean cancel(Connection transaction, String id) throws SQLException {
        Dialect dialect = database.dialect(transaction);
        String stored = Text.key(id);
        record Found(long id, String messageId) {}
        try {
            // Found first and then deleted by key: a locking search would block writers in its gaps on InnoDB.
            List<Found> found = new Plain(dialect)
                    .sql("SELECT id, message_id FROM outbox_message m {index outbox_message_cancel}")
                    .sql(" WHERE message_id = " + dialect.asText("?") + " AND deliver_at IS NOT NULL", stored)
                    .read(transaction, row -> new Found(row.number(), row.text()));
            // A text collation may ignore trailing spaces.
            List<Long> ids = found.stream()
                    .filter(row -> row.messageId.equals(stored))
                    .map(Found::id)
                    .sorted()
                    .toList();
            int deleted = 0;
            for (long row : ids) {
                // Promotion deletes the row too, so exactly one of the two succeeds.
                deleted += dialect.deleteScheduled(transaction, row) ? 1 : 0;
            }
            return deleted > 0 && deleted == ids.size();
        } catch (SQLException e) {
            throw SqlErrors.explained(e, dialect.tables());
        }
    }

    /**
     * Locks the keys in sorted order, and returns the start of the first insert, which has the last lock statement in
     * it where the two can share a round trip. They stay separate statements, so that the ids are drawn after the wait.
     */
    private static Plain lockKeys(Connection transaction, Dialect dialect, List<Outgoing> messages, Instant now)
            throws SQLException {
        SortedSet<String> sorted = new TreeSet<>();
        for (Outgoing outgoing : messages) {
            Message message = outgoing.message();
            String key = message.orderingKey();
            if (key != null && (message.deliverAt() == null || hasPassed(message, now)) && !isDelayed(message)) {
                sorted.add(Text.key(key));
            }
        }
        List<String> keys = List.copyOf(sorted);
        for (int from = 0; from < keys.size(); from += KEYS_PER_STATEMENT) {
            List<String> part = keys.subList(from, Math.min(keys.size(), from + KEYS_PER_STATEMENT));
            Plain lock = new Plain(dialect).rendered(dialect.lockKeys(part.size()), part);
            if (dialect.pipelines() && from + part.size() == keys.size()) {
                return lock.sql("; ");
            }
            lock.execute(transaction);
        }
        return new Plain(dialect);
    }

    private static Row row(Dialect dialect, Outgoing outgoing, Instant now) {
        Message message = outgoing.message();
        List<@Nullable Object> values = MessageColumns.values(outgoing);
        Duration delay = outgoing.rung() == null && isDelayed(message) ? message.delay() : null;
        Instant at = delay == null ? message.deliverAt() : dialect.endOfDelay(delay);
        String row = AT_ONCE;
        if (at != null) {
            values.addAll(Collections.nCopies(
                    hasPassed(message, now) ? 2 : 1, at.plusNanos(999).truncatedTo(ChronoUnit.MICROS)));
            // The database's clock has the last word, so that nothing is sent early.
            row = hasPassed(message, now) ? AT_TIME_UNLESS_PASSED : AT_TIME;
        } else if (delay != null) {
            values.add(Dialect.micros(delay));
            row = AFTER_DELAY;
        }
        return new Row(row, values);
    }

    /** A time that has passed is no delay, so its message keeps its place in its key's order. */
    private static boolean hasPassed(Message message, Instant now) {
        Instant at = message.deliverAt();
        return at != null && !at.isAfter(now);
    }

    private static boolean isDelayed(Message message) {
        Duration delay = message.delay();
        return delay != null && !delay.isZero();
    }

    private static long roughBytes(Outgoing outgoing) {
        Message message = outgoing.message();
        return message.payload().length
                + (message.headers().isEmpty() ? 0L : Limits.checkHeaderValues(message.headers()));
    }
}
