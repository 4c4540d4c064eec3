package io.rabbitoutbox.jdbc;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.runtime.Errors;
import io.rabbitoutbox.text.Text;
import java.net.SocketTimeoutException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Locale;
import javax.sql.DataSource;
import org.jdbi.v3.core.JdbiException;
import org.jspecify.annotations.Nullable;

/**
 * Borrows connections for the library's own statements. Whatever the pool's defaults, they run with auto-commit or in a
 * READ COMMITTED transaction, under a network timeout, and the connection goes back as it came.
 */
final class Database {
    static final int NETWORK_TIMEOUT_MILLIS = 30_000;
    static final int PROMPT_TIMEOUT_MILLIS = 5000;

    /** Statements that return something. */
    interface Work<T> {
        T run(Session session) throws SQLException;
    }

    /** Statements that return nothing. */
    interface Writes {
        void run(Session session) throws SQLException;
    }

    /** Work on a borrowed connection in auto-commit mode. */
    interface Borrowing<T> {
        T run(Connection connection, Dialect dialect) throws SQLException;
    }

    private final DataSource dataSource;
    private final Tables tables;
    private volatile @Nullable Dialect dialect;

    /** Whether the pool's isolation suits lone statements. Null until the tables' format has been checked too. */
    private volatile @Nullable Boolean autoCommitSuffices;

    Database(DataSource dataSource, Tables tables) {
        this.dataSource = dataSource;
        this.tables = tables;
    }

    Tables tables() {
        return tables;
    }

    DataSource dataSource() {
        return dataSource;
    }

    /** Found from a connection that is in hand, so that no caller ever needs a second one. */
    Dialect dialect(Connection connection) throws SQLException {
        Dialect known = dialect;
        if (known == null) {
            known = dialectNamed(connection.getMetaData().getDatabaseProductName());
            known.check(connection);
            dialect = known;
        }
        return known;
    }

    Dialect dialect() {
        Dialect known = dialect;
        return known != null ? known : borrow((connection, found) -> found);
    }

    Dialect dialectNamed(String product) {
        String name = product.toLowerCase(Locale.ROOT).replaceFirst("(?s)^jdbc:([^:]*).*", "$1");
        return switch (name) {
            case "postgresql" -> new PostgresDialect(tables);
            case "mysql", "mariadb" -> new MySqlDialect(tables);
            case "h2" -> new H2Dialect(tables);
            default ->
                throw new SetupException("The database " + Text.quote(name)
                        + " is not supported; Rabbit Outbox works with postgresql, mysql, mariadb and h2");
        };
    }

    /** Runs statements that need not be atomic together, with no transaction where that is safe. */
    <T> T lone(Work<T> work) {
        return lone(NETWORK_TIMEOUT_MILLIS, work);
    }

    /**
     * Like {@link #lone}, for polls and heartbeats, which must soon give up a connection that has gone silent. Work that
     * has run out of time may only be slow, so it is run once more with the full time.
     */
    <T> T prompt(Work<T> work) {
        try {
            return lone(PROMPT_TIMEOUT_MILLIS, work);
        } catch (OutboxException e) {
            if (Errors.chain(e).stream().noneMatch(SocketTimeoutException.class::isInstance)) {
                throw e;
            }
            return lone(work);
        }
    }

    private <T> T lone(int timeoutMillis, Work<T> work) {
        return borrow(timeoutMillis, (connection, found) -> {
            if (!autoCommitSuffices(connection, found)) {
                return inTransaction(connection, found, work);
            }
            try (Session session = new Session(connection, found, false)) {
                return work.run(session);
            }
        });
    }

    <T> T transaction(Work<T> work) {
        return borrow((connection, found) -> {
            autoCommitSuffices(connection, found);
            return inTransaction(connection, found, work);
        });
    }

    void write(Writes writes) {
        transaction(session -> {
            writes.run(session);
            return true;
        });
    }

    <T> T borrow(Borrowing<T> work) {
        return borrow(NETWORK_TIMEOUT_MILLIS, work);
    }

    private <T> T borrow(int timeoutMillis, Borrowing<T> work) {
        try (Connection connection = dataSource.getConnection();
                NetworkTimeout bound = NetworkTimeout.of(connection, timeoutMillis);
                Undo undo = new Undo()) {
            boolean autoCommit = connection.getAutoCommit();

            setAutoCommit(connection, true);
            undo.add(() -> {
                if (!connection.getAutoCommit()) {
                    connection.rollback();
                }
                setAutoCommit(connection, autoCommit);
            });
            try {
                return work.run(connection, dialect(connection));
            } catch (SQLException | RuntimeException e) {
                dropIfReadOnly(connection, e);
                throw e;
            }
        } catch (SQLException | JdbiException e) {
            throw SqlErrors.translate(e, tables);
        }
    }

    /** The pool would take it for healthy and keep it, though a new connection may reach the new primary. */
    static void dropIfReadOnly(Connection connection, Exception failure) {
        try {
            if (SqlErrors.isReadOnly(failure)) {
                connection.abort(Runnable::run);
            }
        } catch (SQLException e) {
            failure.addSuppressed(e);
        }
    }

    private boolean autoCommitSuffices(Connection connection, Dialect found) throws SQLException {
        Boolean suffices = autoCommitSuffices;
        if (suffices == null) {
            Migrations.requireCurrent(connection, found);
            suffices = found.allowsAutoCommitAt(connection.getTransactionIsolation());
            autoCommitSuffices = suffices;
        }
        return suffices;
    }

    private static <T> T inTransaction(Connection connection, Dialect dialect, Work<T> work) throws SQLException {
        try (Undo undo = new Undo()) {
            undo.add(dialect.begin(connection));
            // Runs before the dialect's restore, which on H2 would commit.
            undo.add(() -> {
                if (!connection.getAutoCommit()) {
                    connection.rollback();
                }
            });
            T result;
            try (Session session = new Session(connection, dialect, true)) {
                result = work.run(session);
            }
            connection.commit();
            connection.setAutoCommit(true);
            return result;
        }
    }

    private static void setAutoCommit(Connection connection, boolean wanted) throws SQLException {
        if (connection.getAutoCommit() != wanted) {
            connection.setAutoCommit(wanted);
        }
    }

    /** Steps back in reverse order. As a resource, its failure does not hide the one that broke the connection. */
    private static final class Undo implements AutoCloseable {
        private final Deque<Dialect.Restore> steps = new ArrayDeque<>(2);

        void add(Dialect.Restore step) {
            steps.push(step);
        }

        @Override
        public void close() throws SQLException {
            for (Dialect.Restore step : steps) {
                step.close();
            }
        }
    }
}
