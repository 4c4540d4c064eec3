package io.rabbitoutbox.jdbc.sql;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.runtime.Errors;
import io.rabbitoutbox.text.Text;
import java.net.SocketTimeoutException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Locale;
import javax.sql.DataSource;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.HandleCallback;
import org.jdbi.v3.core.HandleConsumer;
import org.jdbi.v3.core.JdbiException;
import org.jspecify.annotations.Nullable;

/**
 * Borrows connections for the library's own statements. Whatever the pool's defaults, they run with auto-commit or in a
 * READ COMMITTED transaction, under a network timeout, and the connection goes back as it came.
 */
public final class Database {
    public static final int NETWORK_TIMEOUT_MILLIS = 30_000;
    public static final int POLL_TIMEOUT_MILLIS = 5000;

    /** Work by plain JDBC. */
    public interface PlainWork<T> {
        T run(Connection connection, Dialect dialect) throws SQLException;
    }

    private enum Mode {
        STATEMENTS,
        TRANSACTION,
        TRANSACTION_WITH_LOCK_TIMEOUT
    }

    private final DataSource dataSource;
    private final PoolAccess pool;
    private final HomeSession home;
    private final Tables tables;
    private final PlainWork<?> checkTables;
    private volatile @Nullable Dialect dialect;
    private volatile @Nullable JdbiHandles handles;

    /** Whether the pool's isolation level suits auto-commit. It is null until the tables have been checked. */
    private volatile @Nullable Boolean autoCommitSuffices;

    /** The check runs before the first statement, and again before each one until it has passed. */
    public Database(DataSource dataSource, Tables tables, HomeSession home, PlainWork<?> checkTables) {
        this.dataSource = dataSource;
        this.pool = new PoolAccess(dataSource);
        this.tables = tables;
        this.home = home;
        this.checkTables = checkTables;
    }

    public HomeSession home() {
        return home;
    }

    public Tables tables() {
        return tables;
    }

    public PoolAccess pool() {
        return pool;
    }

    public DataSource dataSource() {
        return dataSource;
    }

    /** Finds the dialect from a connection that is in hand, so that no caller ever needs a second one. */
    public Dialect dialect(Connection connection) throws SQLException {
        Dialect known = dialect;
        if (known == null) {
            known = dialectNamed(connection.getMetaData().getDatabaseProductName());
            known.check(connection);
            dialect = known;
        }
        return known;
    }

    public Dialect dialect() {
        Dialect known = dialect;
        return known != null ? known : borrow((connection, found) -> found);
    }

    public Dialect dialectNamed(String product) {
        String name = product.toLowerCase(Locale.ROOT).replaceFirst("(?s)^jdbc:([^:]*).*", "$1");
        return switch (name) {
            case "postgresql" -> new PostgresDialect(tables);
            case "mysql", "mariadb" -> new MySqlDialect(tables);
            case "h2" -> new H2Dialect(tables);
            default ->
                throw SupportedServers.unsupported(
                        "The database " + Text.quote(name) + " is not supported.",
                        "Rabbit Outbox works with postgresql, mysql, mariadb and h2.");
        };
    }

    /** Runs statements that need not be atomic together, with no transaction where that is safe. */
    public <T> T withHandle(HandleCallback<T, SQLException> work) {
        return run(NETWORK_TIMEOUT_MILLIS, Mode.STATEMENTS, onHandle(work));
    }

    /** Like {@link #withHandle}, for polls and heartbeats, which must soon give up a connection that has gone silent. */
    public <T> T poll(HandleCallback<T, SQLException> work) {
        return pollPlain(onHandle(work));
    }

    /** Work that has run out of time may only be slow, so it is run once more with the full time. */
    public <T> T pollPlain(PlainWork<T> work) {
        try {
            return run(POLL_TIMEOUT_MILLIS, Mode.STATEMENTS, work);
        } catch (OutboxException e) {
            if (Errors.chain(e).stream().noneMatch(SocketTimeoutException.class::isInstance)) {
                throw e;
            }
            return run(NETWORK_TIMEOUT_MILLIS, Mode.STATEMENTS, work);
        }
    }

    public <T> T inTransaction(HandleCallback<T, SQLException> work) {
        return run(NETWORK_TIMEOUT_MILLIS, Mode.TRANSACTION, onHandle(work));
    }

    /** Like {@link #inTransaction}, for work that must not wait for another transaction's locks for over a second. */
    public <T> T inTransactionWithLockTimeout(HandleCallback<T, SQLException> work) {
        return run(NETWORK_TIMEOUT_MILLIS, Mode.TRANSACTION_WITH_LOCK_TIMEOUT, onHandle(work));
    }

    public void useTransaction(HandleConsumer<SQLException> work) {
        inTransaction(work.asCallback());
    }

    /** Lends a connection in auto-commit mode, without checking the tables. */
    public <T> T borrow(PlainWork<T> work) {
        return borrow(NETWORK_TIMEOUT_MILLIS, work);
    }

    /** It goes to the driver, because Agroal's own abort leaves the connection open and loses it from the pool. */
    public static void abort(Connection pooled) throws SQLException {
        pooled.unwrap(Connection.class).abort(Runnable::run);
    }

    /** The pool would take it for healthy and keep it, though a new connection may reach the new primary. */
    public static void dropIfReadOnly(Connection connection, Exception failure) {
        try {
            if (SqlErrors.isReadOnly(failure)) {
                abort(connection);
            }
        } catch (SQLException e) {
            failure.addSuppressed(e);
        }
    }

    private <T> PlainWork<T> onHandle(HandleCallback<T, SQLException> work) {
        return (connection, found) -> {
            JdbiHandles known = handles;
            if (known == null) {
                known = new JdbiHandles(found);
                handles = known;
            }
            try (Handle handle = known.open(connection)) {
                return work.withHandle(handle);
            }
        };
    }

    private <T> T run(int timeoutMillis, Mode mode, PlainWork<T> work) {
        return borrow(timeoutMillis, (connection, found) -> {
            if (autoCommitSuffices(connection, found) && mode == Mode.STATEMENTS) {
                return work.run(connection, found);
            }
            // The rollback comes before the dialect's restore, which on H2 would commit.
            try (Dialect.Restore settings = found.begin(connection, mode == Mode.TRANSACTION_WITH_LOCK_TIMEOUT);
                    Dialect.Restore open = () -> rollBackIfOpen(connection)) {
                T result = work.run(connection, found);
                connection.commit();
                connection.setAutoCommit(true);
                return result;
            }
        });
    }

    private <T> T borrow(int timeoutMillis, PlainWork<T> work) {
        try {
            return pool.lend(connection -> runOn(connection, timeoutMillis, work));
        } catch (SQLException | JdbiException e) {
            throw SqlErrors.translate(e, tables);
        }
    }

    /** The steps back are resources, so that their failure does not hide the one that broke the connection. */
    private <T> T runOn(Connection connection, int timeoutMillis, PlainWork<T> work) throws SQLException {
        try (NetworkTimeout bound = NetworkTimeout.of(connection, timeoutMillis)) {
            boolean autoCommit = connection.getAutoCommit();
            setAutoCommit(connection, true);
            try (Dialect.Restore asItCame = () -> {
                rollBackIfOpen(connection);
                setAutoCommit(connection, autoCommit);
            }) {
                try {
                    return runAtHome(connection, work);
                } catch (SQLException | RuntimeException e) {
                    dropIfReadOnly(connection, e);
                    throw e;
                }
            }
        }
    }

    private <T> T runAtHome(Connection connection, PlainWork<T> work) throws SQLException {
        Dialect found = dialect(connection);
        boolean restores = home.hasSeenChanges();
        try (Dialect.Restore back = home.enterOnBorrowed(connection, found)) {
            return work.run(connection, found);
        } catch (SQLException | JdbiException e) {
            if (restores || !home.mayExplain(e)) {
                throw e;
            }
            rollBackIfOpen(connection);
            setAutoCommit(connection, true);
            return runAtHome(connection, work);
        }
    }

    private boolean autoCommitSuffices(Connection connection, Dialect found) throws SQLException {
        Boolean suffices = autoCommitSuffices;
        if (suffices == null) {
            checkTables.run(connection, found);
            suffices = found.allowsAutoCommitAt(connection.getTransactionIsolation());
            autoCommitSuffices = suffices;
        }
        return suffices;
    }

    private static void rollBackIfOpen(Connection connection) throws SQLException {
        if (!connection.getAutoCommit()) {
            connection.rollback();
        }
    }

    private static void setAutoCommit(Connection connection, boolean wanted) throws SQLException {
        if (connection.getAutoCommit() != wanted) {
            connection.setAutoCommit(wanted);
        }
    }
}
