package io.rabbitoutbox.jdbc.inbox;

import static java.util.Objects.requireNonNullElse;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.jdbc.sql.Database;
import io.rabbitoutbox.jdbc.sql.Dialect;
import io.rabbitoutbox.jdbc.sql.FirstRows;
import io.rabbitoutbox.jdbc.sql.Lists;
import io.rabbitoutbox.jdbc.sql.Session;
import io.rabbitoutbox.jdbc.sql.SqlErrors;
import io.rabbitoutbox.spi.store.InboxBusy;
import io.rabbitoutbox.spi.store.InboxStore;
import io.rabbitoutbox.spi.store.OrderStore;
import io.rabbitoutbox.spi.store.Subscriber;
import io.rabbitoutbox.spi.store.TransactionEnded;
import io.rabbitoutbox.spi.store.TransientFailure;
import io.rabbitoutbox.spi.store.Wakeups;
import io.rabbitoutbox.text.Text;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeoutException;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** The inbox table, and the transactions in which handlers run. */
public final class JdbcInboxStore implements InboxStore {
    private static final int PURGE_ROWS = 1000;
    private static final Duration PURGE_POSTPONEMENT = Duration.ofHours(1);

    /** How long a repeated request keeps its connection to wait for the first. */
    private static final int REPEAT_WAIT_SECONDS = 1;

    /** Runs work in a new transaction, and returns only if that has committed. */
    public interface Transactions {
        void inTransaction(OnConnection work) throws Exception;

        default boolean provesCommit() {
            return true;
        }

        default void afterSharingHandler() throws Exception {}
    }

    /** What runs in such a transaction. */
    public interface OnConnection {
        void run(Connection connection) throws Exception;
    }

    private final Database database;
    private final Transactions transactions;
    private final boolean managed;
    private final Wakeups wakeups;

    /** The marks of the calls of {@link #runOnce} that are running in this process. */
    private final Set<Integer> runningMarks = ConcurrentHashMap.newKeySet();

    /** Handlers run in a framework's transactions if it gives any, and otherwise on the store's pool. */
    public JdbcInboxStore(Database database, @Nullable Transactions framework, Wakeups wakeups) {
        this.database = database;
        this.transactions = framework != null ? framework : new PoolTransactions(database.dataSource());
        this.managed = framework != null;
        this.wakeups = wakeups;
    }

    @Override
    public void transact(Body body) throws Exception {
        InboxTransaction open = new InboxTransaction(database, managed);
        boolean restores = database.home().hasSeenChanges();
        try (Dialect.Restore inHandler = database.home().enterHandler()) {
            transactions.inTransaction(connection -> open.run(connection, body));
        } catch (TransactionEnded e) {
            throw e;
        } catch (Exception | Error e) {
            if (open.wasCommittedByHandler()) {
                throw new TransactionEnded(e);
            } else if (e instanceof Error) {
                throw e;
            } else if (!open.hasClaimed() && !restores && database.home().mayExplain(e)) {
                transact(body);
                return;
            } else if (!open.hasClaimed()) {
                throw SqlErrors.translate(e, database.tables());
            }
            if (!(e instanceof TransientFailure || e instanceof TimeoutException) && open.rerunMayHelp(e)) {
                throw new TransientFailure("The transaction must be run again", e);
            }
            throw e;
        }
        if (!transactions.provesCommit()) {
            open.requireCommitted();
        }
        if (open.hasEnqueued()) {
            wakeups.committed();
        }
    }

    @Override
    public <E extends Exception> boolean runOnce(Connection transaction, Subscriber subscriber, String id, Work<E> work)
            throws SQLException, E {
        InboxClaims claims = new InboxClaims(transaction, database.dialect(transaction), subscriber);
        List<String> ids = List.of(Text.key(id));
        int mark = InboxClaims.newMark();
        runningMarks.add(mark);
        try {
            Session session = claimOrTakeOver(claims, ids, mark, 0);
            if (session == null) {
                return false;
            }
            work.run();
            claims.verify(same ->
                    same.check(database.home(), session, rows -> rows.changeMark(ids, mark, InboxClaims.NO_MARK)));
            return true;
        } finally {
            runningMarks.remove(mark);
        }
    }

    @Override
    public <E extends Exception> Answer answerOnce(
            Connection transaction, Subscriber subscriber, String id, Answering<E> work) throws SQLException, E {
        InboxClaims claims = new InboxClaims(transaction, database.dialect(transaction), subscriber);
        String stored = Text.key(id);
        int mark = InboxClaims.newMark();
        runningMarks.add(mark);
        try {
            Session session = claimRequest(claims, stored, mark);
            if (session == null) {
                return database.home()
                        .forCaller(
                                transaction,
                                claims.dialect(),
                                (same, dialect) -> new InboxClaims(same, dialect, subscriber).answer(stored))
                        .orElseThrow(() -> new InboxBusy(null));
            }
            Answer answer = work.run();
            claims.verify(same -> same.check(database.home(), session, rows -> rows.finishWith(answer, stored, mark)));
            return answer;
        } finally {
            runningMarks.remove(mark);
        }
    }

    /** Above READ COMMITTED, a claim that has waited for the first request can also lose against it. */
    private @Nullable Session claimRequest(InboxClaims claims, String id, int mark) throws SQLException {
        try {
            return claimOrTakeOver(claims, List.of(id), mark, REPEAT_WAIT_SECONDS);
        } catch (SQLException e) {
            if (SqlErrors.isTimeout(e) || SqlErrors.isConflict(e)) {
                throw new InboxBusy(e);
            }
            throw e;
        }
    }

    /**
     * Returns the session of the claim, or null for a duplicate. It takes over from work that committed by itself and did
     * not finish, since there is no message to park.
     */
    private @Nullable Session claimOrTakeOver(InboxClaims callers, List<String> ids, int mark, int waitSeconds)
            throws SQLException {
        try {
            return database.home()
                    .forCaller(callers.connection(), callers.dialect(), (connection, dialect) -> {
                        InboxClaims claims = new InboxClaims(connection, dialect, callers.subscriber());
                        InboxClaims.InSession found = claims.claimInSession(ids, mark, waitSeconds, database.home());
                        boolean claimed = found.claim().unfinished().isEmpty()
                                ? !found.claim().fresh().isEmpty()
                                : takeOver(claims, ids, mark);
                        return claimed ? Optional.of(found.session()) : Optional.<Session>empty();
                    })
                    .orElse(null);
        } catch (SQLException e) {
            throw SqlErrors.explained(e, database.tables());
        }
    }

    private boolean takeOver(InboxClaims claims, List<String> ids, int mark) throws SQLException {
        int earlier = claims.marks(ids).getOrDefault(ids.get(0), InboxClaims.NO_MARK);
        return earlier != InboxClaims.NO_MARK
                && !runningMarks.contains(earlier)
                && claims.changeMark(ids, earlier, mark);
    }

    @Override
    public void afterSharingHandler() throws Exception {
        transactions.afterSharingHandler();
    }

    @Override
    public void forgetUnfinished(Subscriber subscriber, Collection<String> ids) {
        database.useTransaction(
                handle -> InboxClaims.deleteUnfinished(handle, subscriber, new KeyValues(ids).stored()));
    }

    @Override
    public OrderStore order() {
        return new JdbcOrderStore(database);
    }

    @Override
    public Claim look(Subscriber subscriber, Collection<String> ids, Collection<String> keys) {
        KeyValues idValues = new KeyValues(ids);
        KeyValues keyValues = new KeyValues(keys);
        return database.withHandle(handle -> {
            Set<String> fresh = new HashSet<>(idValues.stored());
            Set<String> unfinished = new HashSet<>();
            for (Map.Entry<String, Integer> mark : Lists.read(
                    idValues.stored(),
                    () -> handle.createQuery("inbox.look_at_ids").bind("subscription", subscriber.name()),
                    row -> Map.entry(row.text("message_id"), row.integer("unfinished")))) {
                fresh.remove(mark.getKey());
                if (mark.getValue() != InboxClaims.NO_MARK) {
                    unfinished.add(mark.getKey());
                }
            }
            List<String> held = Lists.read(
                    keyValues.stored(),
                    () -> handle.createQuery("inbox.look_at_keys").bind("subscription", subscriber.name()),
                    row -> row.text("ordering_key"));
            return new Claim(idValues.originals(fresh), keyValues.originals(held), idValues.originals(unfinished));
        });
    }

    @Override
    public Set<String> busy(Subscriber subscriber, Collection<String> ids) {
        KeyValues values = new KeyValues(ids);
        return values.originals(BusyIds.find(database, subscriber, values.stored()));
    }

    @Override
    public Map<String, Integer> unendedStarts(Subscriber subscriber, Collection<String> ids) {
        KeyValues values = new KeyValues(ids);
        Map<String, Integer> starts = new HashMap<>();
        database.withHandle(handle -> Lists.read(
                        values.stored(),
                        () -> handle.createQuery("suspect.starts").bind("subscription", subscriber.name()),
                        row -> Map.entry(row.text("message_id"), row.integer("starts"))))
                .forEach(row -> values.originals(List.of(row.getKey())).forEach(id -> starts.put(id, row.getValue())));
        return starts;
    }

    @Override
    public void setUnendedStarts(Subscriber subscriber, Collection<String> ids, int starts) {
        List<String> stored = new KeyValues(ids).stored();
        try {
            database.useTransaction(handle -> {
                Lists.deleteByKeys(
                        handle,
                        "inbox.delete outbox_suspect",
                        stored.stream()
                                .map(id -> List.of(subscriber.name(), id))
                                .toList());
                if (starts != 0 && !stored.isEmpty()) {
                    Dialect.of(handle)
                            .plain(
                                    "suspect.insert",
                                    stored.stream()
                                            .map(id -> List.of(subscriber.name(), id, starts, subscriber.retention()))
                                            .toList())
                            .execute(handle.getConnection());
                }
            });
        } catch (OutboxException e) {
            if (!SqlErrors.hasDuplicate(e)) {
                throw e;
            }
            // A copy of one of the messages has just been noted, and this time the delete sees its row.
            setUnendedStarts(subscriber, ids, starts);
        }
    }

    @Override
    public boolean purge() {
        return database.inTransaction(handle -> purgeInbox(handle) || purgeSuspects(handle));
    }

    /** A duplicate can wait in a hold for longer than the retention, and must still be known when its turn comes. */
    private static boolean purgeInbox(Handle handle) throws SQLException {
        List<List<String>> expired = lockExpired(handle, "outbox_inbox");
        Set<List<String>> held = new HashSet<>(Lists.read(
                expired.stream().map(key -> key.get(1)).toList(),
                () -> handle.createQuery("inbox.held_ids"),
                row -> List.of(requireNonNullElse(row.optionalText("subscription"), ""), row.text("message_id"))));
        Lists.batch(
                handle,
                "inbox.postpone",
                expired.stream().filter(held::contains).toList(),
                (batch, key) -> batch.bind("delay", PURGE_POSTPONEMENT)
                        .bind("subscription", key.get(0))
                        .bind("id", key.get(1)));
        Lists.deleteByKeys(
                handle,
                "inbox.delete outbox_inbox",
                expired.stream().filter(key -> !held.contains(key)).toList());
        return expired.size() == PURGE_ROWS;
    }

    private static boolean purgeSuspects(Handle handle) throws SQLException {
        List<List<String>> expired = lockExpired(handle, "outbox_suspect");
        Lists.deleteByKeys(handle, "inbox.delete outbox_suspect", expired);
        return expired.size() == PURGE_ROWS;
    }

    /** Returns each row's subscription and id. Instances skip each other's rows. */
    private static List<List<String>> lockExpired(Handle handle, String table) {
        return FirstRows.lock(
                handle,
                "inbox.lock_expired " + table,
                "expires_at",
                query -> query.bind("limit", PURGE_ROWS),
                row -> List.of(row.text("subscription"), row.text("message_id")));
    }
}
