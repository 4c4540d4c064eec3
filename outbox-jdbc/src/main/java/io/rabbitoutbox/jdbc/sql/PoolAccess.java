package io.rabbitoutbox.jdbc.sql;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.spi.store.DatabasePool;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Takes connections from the pool and times the waits, so that a pool with none to spare is not taken for an outage. */
public final class PoolAccess implements DatabasePool {
    private static final long WORTH_SHARING_NANOS = TimeUnit.MILLISECONDS.toNanos(20);
    private static final long SLOW_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final long STUCK_NANOS = TimeUnit.SECONDS.toNanos(2);

    /** Slow waits that end within this time of each other belong to one shortage. */
    private static final long MEMORY_NANOS = TimeUnit.SECONDS.toNanos(4);

    private static final String EXHAUSTED =
            "The connection pool is exhausted: a connection to the database takes over 1 s"
                    + " to get. Make the pool larger, or hold its connections for less time.";
    private static final String STUCK =
            "The connection pool gives no connection: all are in use, or it cannot reach the" + " database.";

    /** Work on a borrowed connection. */
    interface Use<T> {
        T on(Connection connection) throws SQLException;
    }

    /** A thread's wait for a connection. It may be closed more than once. */
    public final class Wait implements AutoCloseable {
        private final long start = System.nanoTime();

        private Wait() {}

        @Override
        public void close() {
            long now = System.nanoTime();
            if (waits.remove(this) && now - start >= SLOW_NANOS) {
                slowWaitEnded(now);
            }
        }
    }

    /** What one thread keeps during {@link #waitingOnce}. */
    private static final class Shared {
        @Nullable
        Connection idle;

        long waitedNanos;
    }

    private final DataSource dataSource;
    private final Set<Wait> waits = ConcurrentHashMap.newKeySet();

    @SuppressWarnings("ThreadLocalUsage") // Each pool has its own, and a value is removed when its work ends.
    private final ThreadLocal<Shared> shared = new ThreadLocal<>();

    private long lastSlowAt = System.nanoTime() - MEMORY_NANOS;
    private long firstSlowAt = lastSlowAt;

    PoolAccess(DataSource dataSource) {
        this.dataSource = dataSource;
    }

    /** A connection that the caller closes. */
    public Connection connection() throws SQLException {
        try (Wait wait = startWaiting()) {
            try {
                return dataSource.getConnection();
            } catch (SQLException e) {
                if (SqlErrors.hasState(e)) {
                    // It has waited for the database, which says nothing of the pool.
                    waits.remove(wait);
                }
                throw e;
            }
        }
    }

    /** For a connection that a framework takes from the pool. Close the result as soon as it is in hand, or refused. */
    public Wait startWaiting() {
        Wait wait = new Wait();
        waits.add(wait);
        return wait;
    }

    /** How long this thread has waited for connections within {@link #waitingOnce}. */
    public Duration waited() {
        Shared scope = shared.get();
        return Duration.ofNanos(scope == null || scope.waitedNanos < WORTH_SHARING_NANOS ? 0 : scope.waitedNanos);
    }

    @Override
    public synchronized Optional<Throwable> failure() {
        long now = System.nanoTime();
        if (isShortage(now)) {
            return Optional.of(new OutboxException(EXHAUSTED));
        }
        return waits.stream().anyMatch(wait -> now - wait.start >= STUCK_NANOS)
                ? Optional.of(new OutboxException(STUCK))
                : Optional.empty();
    }

    @Override
    public <T> T waitingOnce(Supplier<T> work) {
        if (shared.get() != null) {
            return work.get();
        }
        Shared scope = new Shared();
        shared.set(scope);
        try {
            return work.get();
        } finally {
            shared.remove();
            giveBack(scope.idle);
        }
    }

    /** A connection on which work has failed is never kept, since it may be broken. */
    <T> T lend(Use<T> use) throws SQLException {
        Shared scope = shared.get();
        Connection connection = scope == null ? null : scope.idle;
        if (connection == null) {
            long start = System.nanoTime();
            connection = connectionOrExplanation();
            if (scope != null) {
                scope.waitedNanos += System.nanoTime() - start;
            }
        }
        if (scope == null || scope.waitedNanos < WORTH_SHARING_NANOS) {
            try (Connection borrowed = connection) {
                return use.on(borrowed);
            }
        }
        scope.idle = null;
        try {
            T result = use.on(connection);
            Connection spare = scope.idle;
            scope.idle = connection;
            connection = spare;
            return result;
        } finally {
            giveBack(connection);
        }
    }

    /** A pool that cannot reach the database passes on the driver's error, which has an SQLSTATE. */
    private Connection connectionOrExplanation() throws SQLException {
        try {
            return connection();
        } catch (SQLException e) {
            if (SqlErrors.hasState(e)) {
                throw e;
            }
            throw new OutboxException(
                    "The connection pool gave no connection to the database: " + SqlErrors.describe(e), e);
        }
    }

    private synchronized void slowWaitEnded(long now) {
        boolean known = isShortage(now);
        firstSlowAt = now - lastSlowAt < MEMORY_NANOS ? firstSlowAt : now;
        lastSlowAt = now;
        if (!known && isShortage(now)) {
            LoggerFactory.getLogger("io.rabbitoutbox").warn(EXHAUSTED);
        }
    }

    /** The waits that an outage causes all end together. */
    private boolean isShortage(long now) {
        return now - lastSlowAt < MEMORY_NANOS && lastSlowAt - firstSlowAt >= STUCK_NANOS;
    }

    private static void giveBack(@Nullable Connection connection) {
        try {
            if (connection != null) {
                connection.close();
            }
        } catch (SQLException e) {
            // The work has its own outcome, and the pool discards a connection that it cannot take back.
        }
    }
}
