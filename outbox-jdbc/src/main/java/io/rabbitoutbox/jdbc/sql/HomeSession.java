package io.rabbitoutbox.jdbc.sql;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Runs our statements in the session that the pool's connections come with, whatever a handler has set since. While no
 * handler changes its session, this costs no round trip.
 *
 * <p>A change can outlast its handler: a framework commits and returns the connection itself, and a function can make the
 * change unseen. So from the first sign of one, each connection is looked at before it is used.
 *
 * <p>An interceptor can have the data source lend a connection in a tenant's session, which looks just like such a
 * change. So with interceptors the store's first own connection shows the home session, and each other connection is given
 * back in the session that it came in.
 */
public final class HomeSession {
    @SuppressWarnings("ThreadLocalUsage") // Each store has its own, and a value is removed when its handler ends.
    private final ThreadLocal<Boolean> inHandler = new ThreadLocal<>();

    private final AtomicReference<@Nullable Session> home = new AtomicReference<>();
    private final boolean intercepted;
    private volatile @Nullable Session firstOfCaller;
    private volatile boolean changesSeen;

    public HomeSession(boolean intercepted) {
        this.intercepted = intercepted;
    }

    /** Until the result is closed, what this thread runs through {@link #forCaller} belongs to a handler. */
    public Dialect.Restore enterHandler() {
        inHandler.set(true);
        return inHandler::remove;
    }

    /** Call it before a handler gets the connection. It returns the session in which the handler starts. */
    public Session prepare(Connection connection, Dialect dialect) throws SQLException {
        if (intercepted) {
            Session lent = dialect.session(connection);
            if (!lent.equals(session())) {
                noteChange();
            }
            return lent;
        }
        learn(connection, dialect);
        if (changesSeen) {
            restore(connection, dialect, session());
        }
        return session();
    }

    /** The home session. */
    public Session session() throws SQLException {
        Session known = home.get();
        if (known == null) {
            throw new SQLException("The store has not had a connection of its own yet", "08001");
        }
        return known;
    }

    /** Puts a connection that the store has borrowed for itself in the home session, at least until the result is closed. */
    Dialect.Restore enterOnBorrowed(Connection connection, Dialect dialect) throws SQLException {
        if (intercepted) {
            learn(connection, dialect);
        }
        Session known = changesSeen ? home.get() : null;
        Session left = known == null ? null : restore(connection, dialect, known);
        return intercepted && left != null ? () -> dialect.enter(connection, left) : () -> {};
    }

    /** Puts the connection in the session, and returns the one that it has left for that, if any. */
    public static @Nullable Session restore(Connection connection, Dialect dialect, Session session)
            throws SQLException {
        Session present = dialect.session(connection);
        if (present.equals(session)) {
            return null;
        }
        dialect.enter(connection, session);
        return present;
    }

    private void learn(Connection connection, Dialect dialect) throws SQLException {
        if (home.get() == null) {
            home.compareAndSet(null, dialect.session(connection));
        }
    }

    public void noteChange() {
        changesSeen = true;
    }

    public boolean hasSeenChanges() {
        return changesSeen;
    }

    /** Says whether a handler's change could have caused the failure, and if so takes it for a sign of one. */
    public boolean mayExplain(Throwable failure) {
        boolean may = home.get() != null && SqlErrors.isOutOfReach(failure);
        if (may) {
            noteChange();
        }
        return may;
    }

    /** A caller's session, as far as it is known without a round trip. Its role is taken to be that of the first. */
    public Session ofCaller(Connection connection, Dialect dialect) throws SQLException {
        Session first = firstOfCaller;
        if (first == null) {
            first = dialect.session(connection);
            firstOfCaller = first;
        }
        return new Session(first.role(), dialect.placeKnownToDriver(connection));
    }

    /** Runs work on a caller's connection: in the home session for a handler, and otherwise in the caller's own. */
    public <T> T forCaller(Connection connection, Dialect dialect, Database.PlainWork<T> work) throws SQLException {
        Session known = inHandler.get() == null ? null : home.get();
        return known == null ? work.run(connection, dialect) : in(known, connection, dialect, work, result -> true);
    }

    /**
     * Runs work in a session, and then returns to the present one, in which the rest of the transaction must run.
     *
     * @param foundItsRows is false for a result that tables of the same name in another place would give
     */
    public <T> T in(
            Session session,
            Connection connection,
            Dialect dialect,
            Database.PlainWork<T> work,
            Predicate<T> foundItsRows)
            throws SQLException {
        if (dialect instanceof PostgresDialect postgres) {
            return work.run(connection, postgres.pinnedTo(session, false));
        }
        // These databases take one statement at a time, but one that fails leaves the transaction as it was.
        String place = dialect.placeKnownToDriver(connection);
        if (!changesSeen && (place == null || place.equals(session.place()))) {
            try {
                T result = work.run(connection, dialect);
                if (foundItsRows.test(result)) {
                    return result;
                }
            } catch (SQLException e) {
                if (!SqlErrors.isOutOfReach(e)) {
                    throw e;
                }
            }
        }
        Session present = dialect.session(connection);
        if (present.equals(session)) {
            return work.run(connection, dialect);
        }
        noteChange();
        try (Dialect.Restore back = () -> dialect.enter(connection, present)) {
            dialect.enter(connection, session);
            return work.run(connection, dialect);
        }
    }
}
