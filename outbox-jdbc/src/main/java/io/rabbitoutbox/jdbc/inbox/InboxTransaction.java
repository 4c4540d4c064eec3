package io.rabbitoutbox.jdbc.inbox;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.jdbc.sql.Database;
import io.rabbitoutbox.jdbc.sql.Dialect;
import io.rabbitoutbox.jdbc.sql.HomeSession;
import io.rabbitoutbox.jdbc.sql.NetworkTimeout;
import io.rabbitoutbox.jdbc.sql.PostgresDialect;
import io.rabbitoutbox.jdbc.sql.Session;
import io.rabbitoutbox.jdbc.sql.SqlErrors;
import io.rabbitoutbox.spi.store.InboxBusy;
import io.rabbitoutbox.spi.store.InboxStore;
import io.rabbitoutbox.spi.store.Subscriber;
import io.rabbitoutbox.spi.store.TransactionEnded;
import io.rabbitoutbox.spi.store.TransientFailure;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A handler's transaction on a borrowed connection. Whoever lent the connection commits it or rolls it back.
 *
 * <p>While the handler could commit by itself, the inbox rows have this attempt's mark in their column {@code
 * unfinished}, and the transaction that completes the attempt removes it. So a row that was committed early never passes
 * for a success, not even after a crash, and its attempt can tell it from the row of a duplicate.
 */
final class InboxTransaction implements InboxStore.Transaction, GuardedConnection.Owner {
    /** How long a claim waits for a transaction that has the same id, whose process may be frozen. */
    private static final int CLAIM_SECONDS = 2;

    /** Drivers wait for ever by default, so a link that went silent under a handler would cost its worker. */
    private static final int HANDLER_STATEMENT_MILLIS = 600_000;

    private final Database database;
    private final int mark = InboxClaims.newMark();

    /** Whether a framework runs the transaction. Its repositories use the connection without our guard. */
    private final boolean managed;

    private @Nullable Connection real;
    private @Nullable GuardedConnection guard;

    /** This is null until the claim has succeeded. */
    private @Nullable InboxClaims claims;

    /** The ids that this transaction inserted. Their rows show whether it is still whole, or has committed. */
    private List<String> inserted = List.of();

    private volatile boolean marked;
    private boolean lent;

    /** The session in which the handler starts. Only an interceptor can make that another than the home session. */
    private @Nullable Session start;

    private volatile boolean sessionChanged;

    /** Whether a failure before the commit was the transaction's own. It is null if there was none. */
    private @Nullable Boolean lostByItself;

    // These two are guarded by this object's monitor, so that the connection is not given back during an abort.
    private boolean bodyHasEnded;
    private boolean aborted;

    InboxTransaction(Database database, boolean managed) {
        this.database = database;
        this.managed = managed;
    }

    void run(Connection connection, InboxStore.Body body) throws Exception {
        real = connection;
        guard = new GuardedConnection(connection, this);
        try (NetworkTimeout bound = NetworkTimeout.unlessSet(connection, HANDLER_STATEMENT_MILLIS)) {
            boolean bodyReturned = false;
            try (Dialect.Restore session = this::restoreSession) {
                try {
                    try (Dialect.Restore end = this::endBody) {
                        body.run(this);
                    }
                    bodyReturned = true;
                    checkWhole();
                } catch (Throwable e) {
                    lostByItself = (bodyReturned && SqlErrors.isPassing(e)) || wasLost(e);
                    throw e;
                }
            }
        }
    }

    /** Whether running it again is likely to help. Another database's outage or deadlock looks alike, but is not. */
    boolean rerunMayHelp(Throwable failure) {
        return lostByItself != null ? lostByItself : SqlErrors.isPassing(failure);
    }

    /** A framework flushes the handler's writes in its commit, so that can hang too. */
    @Override
    public synchronized void abort() {
        if (managed || !bodyHasEnded) {
            aborted = true;
            guard().end();
            ConnectionAbort.run(real(), database);
        }
    }

    /** Call it after the rollback. If the database does not answer, the next attempt finds the mark. */
    boolean wasCommittedByHandler() {
        try {
            return handlerHadMarkedRows()
                    && !isAborted()
                    && database.withHandle(handle -> seesMark(
                            new InboxClaims(handle.getConnection(), Dialect.of(handle), claims().subscriber())));
        } catch (OutboxException e) {
            return false;
        }
    }

    /** Call it after a commit that may have done nothing, as it does on PostgreSQL after an error that someone has caught. */
    void requireCommitted() {
        boolean committed;
        try {
            committed = inserted.isEmpty()
                    || database.withHandle(handle -> !new InboxClaims(
                                    handle.getConnection(), Dialect.of(handle), claims().subscriber())
                            .marks(inserted.subList(0, 1))
                            .isEmpty());
        } catch (OutboxException e) {
            throw new TransientFailure("The commit cannot be checked", e);
        }
        if (!committed) {
            throw new OutboxException("The transaction's commit has saved nothing. Either an SQL error was caught just"
                    + " before it, or the data source does not enlist its connections.");
        }
    }

    /** Whether the transaction got past its claim, so that a failure may be its handler's. */
    boolean hasClaimed() {
        return claims != null;
    }

    boolean hasEnqueued() {
        return guard().hasEnqueued();
    }

    @Override
    public InboxStore.Claim claim(Subscriber subscriber, Collection<String> ids, Collection<String> keys)
            throws SQLException {
        KeyValues idValues = new KeyValues(ids);
        KeyValues keyValues = new KeyValues(keys);
        marked = managed;
        InboxClaims attempt;
        InboxStore.Claim stored;
        try (NetworkTimeout bound = NetworkTimeout.of(real(), Database.POLL_TIMEOUT_MILLIS)) {
            attempt = new InboxClaims(real(), database.dialect(real()), subscriber);
            start = database.home().prepare(real(), attempt.dialect());
            Database.PlainWork<InboxStore.Claim> insert = (same, dialect) -> new InboxClaims(same, dialect, subscriber)
                    .claim(idValues.stored(), keyValues.stored(), CLAIM_SECONDS, marked ? mark : InboxClaims.NO_MARK);
            stored = startsAtHome()
                    ? insert.run(real(), attempt.dialect())
                    : database.home().forCaller(real(), attempt.dialect(), insert);
        } catch (SQLException e) {
            Database.dropIfReadOnly(real(), e);
            throw SqlErrors.isTimeout(e) ? new InboxBusy(e) : SqlErrors.translate(e, database.tables());
        }
        claims = attempt;
        inserted = List.copyOf(stored.fresh());
        return new InboxStore.Claim(
                idValues.originals(stored.fresh()),
                keyValues.originals(stored.heldKeys()),
                idValues.originals(stored.unfinished()));
    }

    @Override
    public boolean keepsTransaction(String sql) throws SQLException {
        return StatementStarts.keepTransaction(sql, database.dialect(real()));
    }

    @Override
    public void mark() throws SQLException {
        if (!inserted.isEmpty() && !managed) {
            atHome(rows -> rows.changeMark(inserted, InboxClaims.NO_MARK, mark));
            marked = true;
        }
    }

    /** On PostgreSQL the last check undoes it with the commit, and a rollback undoes it too. */
    @Override
    public void sessionChanges() {
        if (!(claims().dialect() instanceof PostgresDialect)) {
            sessionChanged = true;
            database.home().noteChange();
        }
    }

    @Override
    public Connection connection() {
        lent = true;
        return guard().connection();
    }

    private synchronized void endBody() {
        bodyHasEnded = true;
        guard().end();
    }

    private synchronized boolean isAborted() {
        return aborted;
    }

    /** A framework still has statements to run in the handler's session. */
    private void restoreSession() throws SQLException {
        if (sessionChanged && !managed) {
            HomeSession.restore(real(), claims().dialect(), requireNonNull(start));
        }
    }

    private void checkWhole() throws SQLException {
        guard().throwIfFatal();
        if (inserted.isEmpty() || !(marked || guard().isDoubtful())) {
            return;
        }
        InboxClaims.RowCheck check = marked
                ? rows -> rows.changeMark(inserted, mark, InboxClaims.NO_MARK)
                : rows -> !rows.marks(inserted.subList(0, 1)).isEmpty();
        if (!(claims().dialect() instanceof PostgresDialect postgres)) {
            claims().verify(rows -> atHome(check));
            return;
        }
        Dialect backAfterCommit = postgres.pinnedTo(requireNonNull(start), true);
        if (startsAtHome()) {
            new InboxClaims(real(), backAfterCommit, claims().subscriber()).verify(check);
        } else {
            claims().verify(rows -> atHome(check));
            // Any statement will do, since only the pin around it matters.
            backAfterCommit.plain("session.read").execute(real());
        }
    }

    /**
     * Whether this connection has broken or its transaction has lost a race. Where the handler's SQL was not all seen,
     * the connection is asked.
     *
     * @throws TransactionEnded if the handler has rolled back, and so may have committed later writes without the id
     */
    private boolean wasLost(Throwable failure) throws SQLException {
        boolean passing = SqlErrors.isPassing(failure);
        if (passing && guard().hasMetPassingFailure()) {
            return true;
        } else if (!handlerHadMarkedRows() || guard().hasFailedFatally()) {
            return false;
        }
        try {
            if (passing && claims().dialect().hasJustCaused(real(), failure)) {
                return true;
            } else if (atHome(this::seesMark)) {
                return false;
            }
        } catch (SQLException e) {
            // On PostgreSQL any error of this transaction has aborted it.
            return "25P02".equals(e.getSQLState()) ? passing : SqlErrors.isPassing(e) || real().isClosed();
        }
        if (SqlErrors.isConflict(failure)) {
            return true;
        }
        throw new TransactionEnded(failure);
    }

    private boolean atHome(InboxClaims.RowCheck check) throws SQLException {
        return claims().check(database.home(), database.home().session(), check);
    }

    private boolean startsAtHome() throws SQLException {
        return database.home().session().equals(start);
    }

    private boolean handlerHadMarkedRows() {
        return !inserted.isEmpty() && marked && lent;
    }

    private boolean seesMark(InboxClaims reader) throws SQLException {
        return reader.marks(inserted.subList(0, 1)).containsValue(mark);
    }

    private InboxClaims claims() {
        return requireNonNull(claims);
    }

    private Connection real() {
        return requireNonNull(real);
    }

    private GuardedConnection guard() {
        return requireNonNull(guard);
    }
}
