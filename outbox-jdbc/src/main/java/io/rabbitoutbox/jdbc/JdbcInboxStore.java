package io.rabbitoutbox.jdbc;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.internal.Text;
import io.rabbitoutbox.spi.InboxBusy;
import io.rabbitoutbox.spi.InboxStore;
import io.rabbitoutbox.spi.Subscriber;
import io.rabbitoutbox.spi.TransientFailure;
import io.rabbitoutbox.spi.Wakeups;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The inbox table, and the transactions in which handlers run. */
final class JdbcInboxStore implements InboxStore {
    private static final int PURGE_ROWS = 1000;

    /** How long a claim waits for a transaction that has the same id, whose process may be frozen. */
    private static final int CLAIM_SECONDS = 2;

    /** Drivers wait for ever by default, so a link that went silent under a handler would cost its worker. */
    private static final int HANDLER_STATEMENT_MILLIS = 600_000;

    private static final String OF_MESSAGE = "subscription = :subscription AND message_id = :id";

    private final Database database;
    private final HandlerTransactions transactions;

    /** A framework's repositories use the connection behind our back, so their errors are not seen. */
    private final boolean alwaysVerify;

    private final Wakeups wakeups;

    JdbcInboxStore(Database database, @Nullable HandlerTransactions transactions, Wakeups wakeups) {
        this.database = database;
        this.transactions = transactions != null ? transactions : new PoolTransactions(database.dataSource());
        this.alwaysVerify = transactions != null;
        this.wakeups = wakeups;
    }

    @Override
    public void transact(Body body) throws Exception {
        Open open = new Open();
        try {
            transactions.inTransaction(connection -> open.run(connection, body));
        } catch (Exception e) {
            if (!open.claimed) {
                throw SqlErrors.translate(e, database.tables());
            }
            throw !(e instanceof TransientFailure) && SqlErrors.isPassing(e)
                    ? new TransientFailure("The transaction must be run again", e)
                    : e;
        }
        if (open.guard().hasEnqueued()) {
            wakeups.committed();
        }
    }

    @Override
    public boolean claim(Connection transaction, Subscriber subscriber, String id) throws SQLException {
        Dialect dialect = database.dialect(transaction);
        try {
            return !dialect.claims()
                    .claim(transaction, subscriber, List.of(Text.key(id)), List.of(), 0)
                    .fresh()
                    .isEmpty();
        } catch (SQLException e) {
            throw SqlErrors.explained(e, database.tables());
        }
    }

    /** On PostgreSQL this fails in an aborted transaction. Elsewhere the row is gone after a rollback. */
    @Override
    public void verify(Connection transaction, Subscriber subscriber, String id) throws SQLException {
        List<Integer> found;
        try {
            found = new Plain(database.dialect(transaction))
                    .sql(
                            "SELECT 1 FROM outbox_inbox WHERE subscription = ? AND message_id = ?",
                            subscriber.name(),
                            Text.key(id))
                    .read(transaction, Columns::count);
        } catch (SQLException e) {
            if (!"25P02".equals(e.getSQLState())) {
                throw e;
            }
            throw new SQLException(
                    "An SQL error was caught and not rethrown, and it has aborted the transaction", "25P02", e);
        }
        if (found.isEmpty()) {
            throw new SQLException("The transaction was rolled back while the handler went on", "25000");
        }
    }

    @Override
    public Claim look(Subscriber subscriber, Collection<String> ids, Collection<String> keys) {
        return database.lone(session -> {
            Set<String> fresh = new HashSet<>(ids);
            fresh.removeAll(present(session, "outbox_inbox", "message_id", subscriber, ids));
            return new Claim(fresh, present(session, "outbox_subscription_hold", "ordering_key", subscriber, keys));
        });
    }

    @Override
    public int unendedStarts(Subscriber subscriber, String id) {
        return database.lone(session -> suspect(
                        session.query("SELECT starts FROM outbox_suspect WHERE " + OF_MESSAGE), subscriber, id)
                .first(Columns::count)
                .orElse(0));
    }

    @Override
    public void noteStart(Subscriber subscriber, String id, int starts) {
        database.write(session -> {
            suspect(session.update("DELETE FROM outbox_suspect WHERE " + OF_MESSAGE), subscriber, id)
                    .execute();
            suspect(session.update("""
                    INSERT INTO outbox_suspect (subscription, message_id, starts, expires_at)
                    VALUES (:subscription, :id, :starts, {now + :retention})"""), subscriber, id).bind("starts", starts).execute();
        });
    }

    @Override
    public void noteEnd(Subscriber subscriber, String id) {
        database.write(
                session -> suspect(session.update("DELETE FROM outbox_suspect WHERE " + OF_MESSAGE), subscriber, id)
                        .execute());
    }

    @Override
    public boolean purge() {
        return database.transaction(session -> purge(session, "outbox_inbox") || purge(session, "outbox_suspect"));
    }

    private static Session.Bound suspect(Session.Bound statement, Subscriber subscriber, String id) {
        return statement
                .bind("subscription", subscriber.name())
                .bind("id", Text.key(id))
                .bind("retention", subscriber.retention());
    }

    /** Instances skip each other's rows. */
    private static boolean purge(Session session, String table) {
        List<List<String>> expired = session.query(FirstRows.skippingLocked(
                        "subscription, message_id", table + " WHERE expires_at < {now}", "expires_at", "expires_at"))
                .bind("limit", PURGE_ROWS)
                .read(row -> List.of(row.text(), row.text()));
        delete(session, table, expired);
        return expired.size() == PURGE_ROWS;
    }

    /** One statement for each pair of subscription and id, since InnoDB may scan for a list and wait for handlers. */
    static void delete(Session session, String table, List<List<String>> keys) {
        session.batch("DELETE FROM " + table + " WHERE subscription = ? AND message_id = ?", keys, key -> key);
    }

    private static Set<String> present(
            Session session, String table, String column, Subscriber subscriber, Collection<String> values) {
        NavigableMap<String, String> stored = byColumnValue(values);
        Set<String> present = new HashSet<>();
        session.inParts(
                List.copyOf(stored.keySet()),
                part -> present.addAll(session.query("SELECT " + column + " FROM " + table
                                + " WHERE subscription = :subscription AND " + column + " {in :values}")
                        .bind("subscription", subscriber.name())
                        .list("values", part)
                        .read(Columns::text)));
        return originals(present, stored);
    }

    /** Sorted, so that two batches insert shared ids in the same order and cannot deadlock. */
    private static NavigableMap<String, String> byColumnValue(Collection<String> values) {
        NavigableMap<String, String> stored = new TreeMap<>();
        values.forEach(value -> stored.put(Text.key(value), value));
        return stored;
    }

    private static Set<String> originals(Set<String> found, Map<String, String> stored) {
        Set<String> originals = new HashSet<>();
        found.forEach(value -> originals.add(requireNonNull(stored.get(value))));
        return originals;
    }

    private final class Open implements Transaction {
        private @Nullable Connection real;
        private @Nullable GuardedConnection guard;
        private @Nullable Subscriber subscriber;
        private @Nullable String witness;
        boolean claimed;

        void run(Connection connection, Body body) throws Exception {
            real = connection;
            guard = new GuardedConnection(connection);
            try (NetworkTimeout bound = NetworkTimeout.unlessSet(connection, HANDLER_STATEMENT_MILLIS)) {
                try {
                    body.run(this);
                } finally {
                    guard().end();
                }
                guard().throwIfFatal();
                if (witness != null && (alwaysVerify || guard().isDoubtful())) {
                    verify(connection, requireNonNull(subscriber), witness);
                }
            }
        }

        GuardedConnection guard() {
            return requireNonNull(guard);
        }

        @Override
        public Claim claim(Subscriber claimant, Collection<String> ids, Collection<String> keys) throws SQLException {
            Connection connection = requireNonNull(real);
            NavigableMap<String, String> storedIds = byColumnValue(ids);
            NavigableMap<String, String> storedKeys = byColumnValue(keys);
            Claim stored;
            try (NetworkTimeout bound = NetworkTimeout.of(connection, Database.PROMPT_TIMEOUT_MILLIS)) {
                stored = database.dialect(connection)
                        .claims()
                        .claim(
                                connection,
                                claimant,
                                List.copyOf(storedIds.keySet()),
                                List.copyOf(storedKeys.keySet()),
                                CLAIM_SECONDS);
            } catch (SQLException e) {
                Database.dropIfReadOnly(connection, e);
                throw SqlErrors.isTimeout(e) ? new InboxBusy(e) : SqlErrors.translate(e, database.tables());
            }
            Claim claim = new Claim(originals(stored.fresh(), storedIds), originals(stored.heldKeys(), storedKeys));
            subscriber = claimant;
            witness = claim.fresh().isEmpty() ? null : claim.fresh().iterator().next();
            claimed = true;
            return claim;
        }

        @Override
        public Connection connection() {
            return guard().connection();
        }
    }
}
