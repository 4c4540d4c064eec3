package io.rabbitoutbox.jdbc.sql;

import static java.util.Objects.requireNonNull;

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
 */
public final class HomeSession {
    @SuppressWarnings("ThreadLocalUsage") // Each store has its own, and a value is removed when its handler ends.
    private final ThreadLocal<Boolean> inHandler = new ThreadLocal<>();

    private final AtomicReference<@Nullable Session> home = new AtomicReference<>();
    private volatile @Nullable Session firstOfCaller;
    private volatile boolean changesSeen;

    HomeSession() {}

    /** Until the result is closed, what this thread runs through {@link #forCaller} belongs to a handler. */
    public Dialect.Restore enterHandler() {
        inHandler.set(true);
        return inHandler::remove;
    }

    /** Call it before a handler gets the connection. The first one shows the home session. */
    public Session prepare(Connection connection, Dialect dialect) throws SQLException {
        if (home.get() == null) {
            home.compareAndSet(null, dialect.session(connection));
        }
        restore(connection, dialect);
        return requireNonNull(home.get());
    }

    /** Undoes what a handler may have left on the connection. */
    public void restore(Connection connection, Dialect dialect) throws SQLException {
        Session known = changesSeen ? home.get() : null;
        if (known != null && !known.equals(dialect.session(connection))) {
            dialect.enter(connection, known);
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
