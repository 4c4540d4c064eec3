package io.rabbitoutbox.jdbc;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.spi.InboxBusy;
import io.rabbitoutbox.spi.InboxStore;
import io.rabbitoutbox.spi.Subscriber;
import io.rabbitoutbox.spi.TransactionEnded;
import io.rabbitoutbox.spi.Wakeups;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A handler's transaction on a borrowed connection. Whoever lent the connection commits it or rolls it back. */
final class InboxTransaction implements InboxStore.Transaction, GuardedConnection.Owner {
    /** How long a claim waits for a transaction that has the same id, whose process may be frozen. */
    private static final int CLAIM_SECONDS = 2;

    /** Drivers wait for ever by default, so a link that went silent under a handler would cost its worker. */
    private static final int HANDLER_STATEMENT_MILLIS = 600_000;

    private final Database database;
    private final Wakeups wakeups;

    /** A framework must see each commit, and its repositories use the connection behind our back. */
    private final boolean managed;

    private @Nullable Connection real;
    private @Nullable GuardedConnection guard;

    /** The inbox rows of this transaction, which show whether that is still whole, or has committed. */
    private @Nullable InboxMark rows;

    private volatile boolean marked;
    private boolean lent;

    private boolean claimed;

    InboxTransaction(Database database, boolean managed, Wakeups wakeups) {
        this.database = database;
        this.managed = managed;
        this.wakeups = wakeups;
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

    /** Asked after the rollback. If there is no answer, the next attempt finds the mark. */
    boolean wasCommittedByHandler() {
        InboxMark mark = rows;
        try {
            return mark != null && marked && lent && database.lone(session -> mark.isVisible(session.connection()));
        } catch (OutboxException e) {
            return false;
        }
    }

    /** Whether the present transaction got that far, so that a failure may be its handler's. */
    boolean hasClaimed() {
        return claimed;
    }

    void committed() {
        if (guard().hasEnqueued()) {
            wakeups.committed();
        }
    }

    @Override
    public InboxStore.Claim claim(Subscriber subscriber, Collection<String> ids, Collection<String> keys)
            throws SQLException {
        KeyValues idValues = new KeyValues(ids);
        KeyValues keyValues = new KeyValues(keys);
        int number = InboxMark.newNumber();
        marked = managed;
        InboxStore.Claim stored = claimNow(subscriber, idValues.stored(), keyValues.stored(), number);

        rows = stored.fresh().isEmpty()
                ? null
                : new InboxMark(database.dialect(real()), subscriber, List.copyOf(stored.fresh()), number);
        claimed = true;
        return new InboxStore.Claim(
                idValues.originals(stored.fresh()),
                keyValues.originals(stored.heldKeys()),
                idValues.originals(stored.unfinished()));
    }

    @Override
    public boolean keepsTransaction(String sql) throws SQLException {
        return StatementStarts.allMatch(sql, claims()::keepsTransaction);
    }

    @Override
    public void mark() throws SQLException {
        if (rows != null && !managed) {
            rows.replace(real(), InboxMark.NONE);
            marked = true;
        }
    }

    @Override
    public Connection connection() {
        lent = true;
        return guard().connection();
    }

    private InboxStore.Claim claimNow(Subscriber subscriber, List<String> ids, List<String> keys, int number)
            throws SQLException {

        try (NetworkTimeout bound = NetworkTimeout.of(real(), Database.PROMPT_TIMEOUT_MILLIS)) {
            InboxStore.Claim inserted =
                    claims().insert(real(), subscriber, ids, keys, CLAIM_SECONDS, marked ? number : InboxMark.NONE);
            return claims().withUnfinished(real(), subscriber, ids, inserted);
        } catch (SQLException e) {
            Database.dropIfReadOnly(real(), e);
            throw SqlErrors.isTimeout(e) ? new InboxBusy(e) : SqlErrors.translate(e, database.tables());
        }
    }

    private void checkWhole() throws SQLException {
        guard().throwIfFatal();
        InboxMark mark = rows;
        if (mark != null && guard().isDoubtful() && !marked) {
            InboxClaims.verify(() -> has(mark));
        } else if (mark != null && marked) {
            InboxClaims.verify(() -> mark.remove(real()));
        }
    }

    /** What the handler wrote after that may have been committed without the id. */
    private boolean wasRolledBackByHandler(Throwable failure) {
        if (rows == null || !marked || !lent || guard().hasFailedFatally() || SqlErrors.isPassing(failure)) {
            return false;
        }
        try {
            return !rows.isVisible(real());
        } catch (SQLException e) {
            // This is usual on PostgreSQL, where an error aborts the transaction.
            return false;
        }
    }

    private boolean has(InboxMark mark) throws SQLException {
        return claims().has(real(), mark.subscriber(), mark.ids().get(0));
    }

    private InboxClaims claims() throws SQLException {
        return database.dialect(real()).claims();
    }

    private Connection real() {
        return requireNonNull(real);
    }

    private GuardedConnection guard() {
        return requireNonNull(guard);
    }
}
