package io.rabbitoutbox.jdbc.inbox;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.jdbc.sql.Database;
import io.rabbitoutbox.jdbc.sql.Dialect;
import io.rabbitoutbox.jdbc.sql.NetworkTimeout;
import io.rabbitoutbox.jdbc.sql.SqlErrors;
import io.rabbitoutbox.spi.InboxBusy;
import io.rabbitoutbox.spi.InboxStore;
import io.rabbitoutbox.spi.Subscriber;
import io.rabbitoutbox.spi.TransactionEnded;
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

    InboxTransaction(Database database, boolean managed) {
        this.database = database;
        this.managed = managed;
    }

    void run(Connection connection, InboxStore.Body body) throws Exception {
        real = connection;
        guard = new GuardedConnection(connection, this);
        try (NetworkTimeout bound = NetworkTimeout.unlessSet(connection, HANDLER_STATEMENT_MILLIS)) {
            try {
                body.run(this);
                guard().end();
                checkWhole();
            } catch (Throwable e) {
                guard().end();
                if (wasRolledBackByHandler(e)) {
                    throw new TransactionEnded(e);
                }
                throw e;
            }
        }
    }

    /** Call it after the rollback. If the database does not answer, the next attempt finds the mark. */
    boolean wasCommittedByHandler() {
        try {
            return handlerHadMarkedRows()
                    && database.withHandle(handle -> seesMark(
                            new InboxClaims(handle.getConnection(), Dialect.of(handle), claims().subscriber())));
        } catch (OutboxException e) {
            return false;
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
            stored = attempt.claim(
                    idValues.stored(), keyValues.stored(), CLAIM_SECONDS, marked ? mark : InboxClaims.NO_MARK);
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
            claims().changeMark(inserted, InboxClaims.NO_MARK, mark);
            marked = true;
        }
    }

    @Override
    public Connection connection() {
        lent = true;
        return guard().connection();
    }

    private void checkWhole() throws SQLException {
        guard().throwIfFatal();
        if (!inserted.isEmpty() && marked) {
            InboxClaims.verify(() -> claims().changeMark(inserted, mark, InboxClaims.NO_MARK));
        } else if (!inserted.isEmpty() && guard().isDoubtful()) {
            InboxClaims.verify(() -> !claims().marks(inserted.subList(0, 1)).isEmpty());
        }
    }

    /** What the handler wrote after its own rollback may have been committed without the id. */
    private boolean wasRolledBackByHandler(Throwable failure) {
        if (!handlerHadMarkedRows() || guard().hasFailedFatally() || SqlErrors.isPassing(failure)) {
            return false;
        }
        try {
            return !seesMark(claims());
        } catch (SQLException e) {
            // This is usual on PostgreSQL, where an error aborts the transaction.
            return false;
        }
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
