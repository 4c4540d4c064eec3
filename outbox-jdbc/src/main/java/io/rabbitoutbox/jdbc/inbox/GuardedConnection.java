package io.rabbitoutbox.jdbc.inbox;

import io.rabbitoutbox.jdbc.sql.Proxies;
import io.rabbitoutbox.jdbc.sql.SqlErrors;
import java.lang.reflect.Method;
import java.sql.CallableStatement;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Watches the connection that a handler gets. A handler that swallows an SQL error can leave a transaction whose commit
 * returns normally and saves nothing; seeing the errors here lets the usual case go without a check. Likewise it announces
 * whatever could end the transaction, so that ordinary SQL needs no mark on the inbox rows.
 */
public final class GuardedConnection {
    /** What the handler's connection is besides a Connection. */
    public interface Guarded extends Connection {
        /** The handler has written to the outbox. */
        void noteEnqueued();
    }

    /** The transaction's owner. */
    public interface Owner {
        /** Whether this SQL is sure to leave the transaction open. */
        boolean keepsTransaction(String sql) throws SQLException;

        /** Writes the mark, unless the inbox rows have it. */
        void mark() throws SQLException;

        /** The handler is about to change its role, search path, schema or catalog. */
        void sessionChanges();
    }

    /** These take SQL as their first argument, if that is a text. */
    private static final Set<String> TAKE_SQL = Set.of(
            "prepareStatement",
            "prepareCall",
            "execute",
            "executeQuery",
            "executeUpdate",
            "executeLargeUpdate",
            "addBatch");

    /** These lead to the real connection, or on H2 commit. */
    private static final Set<String> MAY_END = Set.of("unwrap", "getMetaData", "setTransactionIsolation");

    private static final Set<Class<?>> WATCHED =
            Set.of(Statement.class, PreparedStatement.class, CallableStatement.class, ResultSet.class);

    /** These lead to SQL that is not seen here. */
    private static final Set<String> ESCAPES = Set.of("getBlob", "getClob");

    private static final Set<String> HARMLESS_SETTERS = Set.of("setAutoCommit", "setSavepoint");

    private final Connection connection;
    private final Owner owner;
    private final Guarded guarded;
    private volatile boolean marked;
    private volatile boolean doubtful;
    private volatile boolean metPassingFailure;
    private volatile boolean enqueued;
    private volatile boolean ended;
    private volatile @Nullable SQLException fatal;

    GuardedConnection(Connection connection, Owner owner) {
        this.owner = owner;
        this.connection = connection;
        this.guarded = Proxies.of(Guarded.class, (proxy, method, arguments) -> onConnection(method, arguments));
    }

    public Connection connection() {
        return guarded;
    }

    /** Whether the transaction must be checked before its commit is believed. */
    boolean isDoubtful() {
        return doubtful;
    }

    /** Whether the server has undone the transaction, or the handler has tried to end it through this connection. */
    boolean hasFailedFatally() {
        return fatal != null;
    }

    /** Whether this connection itself has broken or lost a race, as far as was seen here. */
    boolean hasMetPassingFailure() {
        return metPassingFailure;
    }

    boolean hasEnqueued() {
        return enqueued;
    }

    /** Throws what the handler swallowed, if it was the end of the transaction. */
    void throwIfFatal() throws SQLException {
        SQLException failure = fatal;
        if (failure != null) {
            throw failure;
        }
    }

    /** The real connection goes back to the pool, so a handler that kept this one must not reach it. */
    void end() {
        ended = true;
    }

    private @Nullable Object onConnection(Method method, @Nullable Object @Nullable [] arguments) throws Throwable {
        String name = method.getName();
        Object first = arguments == null ? null : arguments[0];
        if (name.equals("noteEnqueued")) {
            enqueued = true;
            return null;
        } else if (name.equals("close")) {
            return null;
        } else if (name.equals("commit")
                || (name.equals("rollback") && arguments == null)
                || (name.equals("setAutoCommit") && Boolean.TRUE.equals(first))) {
            SQLException refusal = new SQLException("A handler must not end its transaction with " + name
                    + "(): return to commit it, or throw to roll it back");
            fatal = refusal;
            throw refusal;
        }
        // A changed setting must be undone by the pool before another handler gets this connection.
        doubtful |= name.startsWith("set") && !HARMLESS_SETTERS.contains(name);
        Object result = watched(guarded, connection, method, arguments);
        if (marked && name.equals("rollback")) {
            // The savepoint may be older than the mark.
            mark();
        }
        return result;
    }

    private boolean mayEndTransaction(Object target, String name, @Nullable Object @Nullable [] arguments)
            throws SQLException {
        if (TAKE_SQL.contains(name)) {
            return arguments != null && arguments[0] instanceof String sql && !owner.keepsTransaction(sql);
        }
        return MAY_END.contains(name) && (target instanceof Connection || name.equals("unwrap"));
    }

    private static boolean changesSession(String name, @Nullable Object @Nullable [] arguments) {
        return TAKE_SQL.contains(name)
                ? arguments != null && arguments[0] instanceof String sql && StatementStarts.changeSession(sql)
                : name.equals("setSchema") || name.equals("setCatalog");
    }

    private void noteIfPassing(SQLException failure) {
        if (SqlErrors.isPassing(failure)) {
            metPassingFailure = true;
        }
    }

    private void mark() throws SQLException {
        throwIfFatal();
        doubtful = true;
        try {
            owner.mark();
        } catch (SQLException e) {
            noteIfPassing(e);
            fatal = e;
            throw e;
        }
        marked = true;
    }

    private @Nullable Object watched(
            Object proxy, Object target, Method method, @Nullable Object @Nullable [] arguments) throws Throwable {
        String name = method.getName();
        if (method.getDeclaringClass() == Object.class) {
            return name.equals("equals") ? isSame(proxy, arguments) : Proxies.call(target, method, arguments);
        } else if (ended && !name.equals("close")) {
            throw new SQLException("The handler's transaction has ended; do not keep its connection");
        } else if (name.equals("getConnection")) {
            return guarded;
        } else if (ESCAPES.contains(name)) {
            doubtful = true;
        } else if (!marked && mayEndTransaction(target, name, arguments)) {
            mark();
        }
        if (changesSession(name, arguments)) {
            doubtful = true;
            owner.sessionChanges();
        }
        Object result;
        try {
            result = Proxies.call(target, method, arguments);
        } catch (SQLException e) {
            doubtful = true;
            noteIfPassing(e);
            if (SqlErrors.endsTransaction(e)) {
                fatal = e;
            }
            throw e;
        }
        return result == null || !WATCHED.contains(method.getReturnType())
                ? result
                : Proxies.of(method.getReturnType(), (inner, called, values) -> watched(inner, result, called, values));
    }

    @SuppressWarnings("ReferenceEquality") // A proxy equals only itself.
    private static boolean isSame(Object proxy, @Nullable Object @Nullable [] arguments) {
        return arguments != null && arguments[0] == proxy;
    }
}
