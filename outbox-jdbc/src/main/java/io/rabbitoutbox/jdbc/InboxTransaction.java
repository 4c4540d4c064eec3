package io.rabbitoutbox.jdbc;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.internal.Text;
import io.rabbitoutbox.spi.InboxBusy;
import io.rabbitoutbox.spi.InboxStore;
import io.rabbitoutbox.spi.Subscriber;
import io.rabbitoutbox.spi.Wakeups;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The transactions of handlers on one borrowed connection, one after another. Whoever lent it ends the last. */
final class InboxTransaction implements InboxStore.Transaction {
    /** How long a claim waits for a transaction that has the same id, whose process may be frozen. */
    private static final int CLAIM_SECONDS = 2;

    /** Drivers wait for ever by default, so a link that went silent under a handler would cost its worker. */
    private static final int HANDLER_STATEMENT_MILLIS = 600_000;

    /** An inbox row of this transaction, which shows whether that is still whole, or has committed. */
    private record Witness(Subscriber subscriber, String id) {}

    private final Database database;
    private final Wakeups wakeups;

    /** A framework must see each commit, and its repositories use the connection behind our back. */
    private final boolean managed;

    private @Nullable Connection real;
    private @Nullable GuardedConnection guard;
    private @Nullable Witness witness;
    private Optional<InboxStore.Claim> claimedAhead = Optional.empty();
    private int commitMillis;
    private boolean claimed;

    InboxTransaction(Database database, boolean managed, Wakeups wakeups) {
        this.database = database;
        this.managed = managed;
        this.wakeups = wakeups;
    }

    void run(Connection connection, InboxStore.Body body) throws Exception {
        real = connection;
        guard = new GuardedConnection(connection);
        try (NetworkTimeout bound = NetworkTimeout.unlessSet(connection, HANDLER_STATEMENT_MILLIS)) {
            commitMillis = bound.earlierMillis() > 0 ? bound.earlierMillis() : Database.NETWORK_TIMEOUT_MILLIS;
            try {
                body.run(this);
            } finally {
                guard().end();
            }
            checkWhole();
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
        InboxStore.Claim stored = claimedAhead.isPresent()
                ? claimedAhead.get()
                : claimNow(subscriber, idValues.stored(), keyValues.stored());
        claimedAhead = Optional.empty();
        witness = stored.fresh().isEmpty()
                ? null
                : new Witness(subscriber, stored.fresh().iterator().next());
        claimed = true;
        return new InboxStore.Claim(idValues.originals(stored.fresh()), keyValues.originals(stored.heldKeys()));
    }

    @Override
    public boolean canGoOn() {
        return !managed && !guard().isDoubtful();
    }

    @Override
    public void commitAndBegin(Subscriber subscriber, String id, @Nullable String key) throws SQLException {
        guard().end();
        checkWhole();
        try (NetworkTimeout bound = NetworkTimeout.of(real(), commitMillis)) {
            try {
                claimedAhead = claims().commitAndClaim(
                                real(), subscriber, Text.key(id), key == null ? List.of() : List.of(Text.key(key)));
            } catch (SQLException e) {
                // If only the claim failed, it is made again by itself.
                if (!hasCommittedDespite(e)) {
                    throw e;
                }
            }
        }
        committed();
        guard = new GuardedConnection(real());
        witness = null;
        claimed = false;
    }

    @Override
    public Connection connection() {
        return guard().connection();
    }

    private InboxStore.Claim claimNow(Subscriber subscriber, List<String> ids, List<String> keys) throws SQLException {
        try (NetworkTimeout bound = NetworkTimeout.of(real(), Database.PROMPT_TIMEOUT_MILLIS)) {
            return claims().claim(real(), subscriber, ids, keys, CLAIM_SECONDS);
        } catch (SQLException e) {
            Database.dropIfReadOnly(real(), e);
            throw SqlErrors.isTimeout(e) ? new InboxBusy(e) : SqlErrors.translate(e, database.tables());
        }
    }

    private void checkWhole() throws SQLException {
        guard().throwIfFatal();
        if (witness != null && (managed || guard().isDoubtful())) {
            claims().verify(real(), witness.subscriber, witness.id);
        }
    }

    private boolean hasCommittedDespite(SQLException failure) {
        try {
            real().rollback();
            boolean committed = witness == null || claims().has(real(), witness.subscriber, witness.id);
            real().rollback();
            return committed;
        } catch (SQLException e) {
            failure.addSuppressed(e);
            return false;
        }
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
