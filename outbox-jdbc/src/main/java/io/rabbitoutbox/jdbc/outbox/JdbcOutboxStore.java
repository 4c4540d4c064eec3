package io.rabbitoutbox.jdbc.outbox;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.jdbc.inbox.GuardedConnection;
import io.rabbitoutbox.jdbc.message.MessageColumns;
import io.rabbitoutbox.jdbc.message.MessageInserts;
import io.rabbitoutbox.jdbc.sql.Database;
import io.rabbitoutbox.jdbc.sql.Dialect;
import io.rabbitoutbox.jdbc.sql.H2Dialect;
import io.rabbitoutbox.jdbc.sql.PlainSql;
import io.rabbitoutbox.jdbc.sql.PostgresDialect;
import io.rabbitoutbox.jdbc.sql.SqlErrors;
import io.rabbitoutbox.spi.Outgoing;
import io.rabbitoutbox.spi.store.OutboxStore;
import io.rabbitoutbox.text.Text;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Enqueues and cancels on the caller's connection. */
public final class JdbcOutboxStore implements OutboxStore {
    private static final int KEYS_PER_STATEMENT = 1000;

    private final Database database;

    public JdbcOutboxStore(Database database) {
        this.database = database;
    }

    @Override
    public void insert(Connection transaction, List<Outgoing> messages) throws SQLException {
        Dialect dialect = database.dialect(transaction);
        Instant now = Instant.now();
        boolean anyScheduled = messages.stream()
                .anyMatch(outgoing -> outgoing.message().deliverAt() != null || delayInTable(outgoing) != null);
        List<List<@Nullable Object>> rows = new ArrayList<>(messages.size());
        for (Outgoing outgoing : messages) {
            List<@Nullable Object> row = MessageColumns.values(outgoing);
            if (anyScheduled) {
                addSchedule(row, dialect, outgoing, now);
            }
            rows.add(row);
        }
        try {
            String insert = anyScheduled ? "enqueue.insert_scheduled" : "enqueue.insert";
            database.home().forCaller(transaction, dialect, (connection, atHome) -> {
                MessageInserts.insert(connection, atHome, lockKeys(connection, atHome, messages, now), insert, rows);
                return rows;
            });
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
        try {
            return database.home()
                    .forCaller(transaction, dialect, (connection, atHome) -> cancel(connection, atHome, Text.key(id)));
        } catch (SQLException e) {
            throw SqlErrors.explained(e, dialect.tables());
        }
    }

    /** The scheduled rows with this value in their id column, in order. */
    public static List<Long> findScheduled(Connection transaction, Dialect dialect, String stored) throws SQLException {
        record Found(long id, String messageId) {}
        return dialect
                .plain("cancel.find", stored)
                .read(transaction, row -> new Found(row.number("id"), row.text("message_id")))
                .stream()
                // A text collation may ignore trailing spaces.
                .filter(row -> row.messageId.equals(stored))
                .map(Found::id)
                .sorted()
                .toList();
    }

    private static boolean cancel(Connection transaction, Dialect dialect, String stored) throws SQLException {
        List<Long> ids = findScheduled(transaction, dialect, stored);
        int deleted = 0;
        for (long row : ids) {
            deleted += deleteScheduled(transaction, dialect, row);
        }
        return deleted > 0 && deleted == ids.size();
    }

    /**
     * The relay deletes the row too when it is due, so exactly one of the two succeeds. On PostgreSQL at REPEATABLE
     * READ, losing would abort the caller's transaction, hence the savepoint.
     */
    private static int deleteScheduled(Connection transaction, Dialect dialect, long id) throws SQLException {
        Savepoint before = dialect instanceof PostgresDialect
                        && transaction.getTransactionIsolation() == Connection.TRANSACTION_REPEATABLE_READ
                ? transaction.setSavepoint()
                : null;
        try {
            return dialect.plain("cancel.delete", id).execute(transaction);
        } catch (SQLException e) {
            if (before == null || !"40001".equals(e.getSQLState())) {
                throw e;
            }
            transaction.rollback(before);
            return 0;
        }
    }

    /**
     * Locks the keys in sorted order. On PostgreSQL it returns the last lock statement instead of running it, so that it
     * shares the insert's round trip. They stay separate statements, so that the ids are drawn after the wait.
     */
    private static PlainSql lockKeys(Connection transaction, Dialect dialect, List<Outgoing> messages, Instant now)
            throws SQLException {
        SortedSet<String> sorted = new TreeSet<>();
        for (Outgoing outgoing : messages) {
            Message message = outgoing.message();
            String key = message.orderingKey();
            // A time that has passed is no delay, so its message keeps its place in its key's order.
            if (key != null && !isAhead(message.deliverAt(), now) && !isDelayed(message)) {
                sorted.add(Text.key(key));
            }
        }
        List<String> keys = List.copyOf(sorted);
        for (int from = 0; from < keys.size(); from += KEYS_PER_STATEMENT) {
            int to = Math.min(keys.size(), from + KEYS_PER_STATEMENT);
            PlainSql lock = dialect.plain("enqueue.lock_keys", keys.subList(from, to));
            if (dialect instanceof PostgresDialect && to == keys.size()) {
                return lock;
            }
            lock.execute(transaction);
        }
        return new PlainSql(dialect);
    }

    /** Adds the values from which the statement works out deliver_at. A row without a time gets one that has passed. */
    private static void addSchedule(List<@Nullable Object> row, Dialect dialect, Outgoing outgoing, Instant now) {
        Duration delay = delayInTable(outgoing);
        Instant at = outgoing.message().deliverAt();
        if (delay != null) {
            // H2's clock stands still inside a transaction, which would make a delay end early.
            at = dialect instanceof H2Dialect ? Instant.now().plus(delay) : null;
        }
        Instant rounded = at == null ? Instant.EPOCH : at.plusNanos(999).truncatedTo(ChronoUnit.MICROS);
        row.addAll(Arrays.asList(rounded, isAhead(at, now) ? 1 : 0, rounded, delay));
    }

    /** Returns the message's delay, unless it has none or waits in a delay queue of the broker. */
    private static @Nullable Duration delayInTable(Outgoing outgoing) {
        return outgoing.rung() == null && isDelayed(outgoing.message())
                ? outgoing.message().delay()
                : null;
    }

    private static boolean isAhead(@Nullable Instant time, Instant now) {
        return time != null && time.isAfter(now);
    }

    private static boolean isDelayed(Message message) {
        Duration delay = message.delay();
        return delay != null && !delay.isZero();
    }
}
