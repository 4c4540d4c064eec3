package io.rabbitoutbox.jdbc;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.rabbitoutbox.spi.InboxStore;
import io.rabbitoutbox.spi.OrderStore;
import io.rabbitoutbox.spi.Subscriber;
import io.rabbitoutbox.spi.TransactionEnded;
import io.rabbitoutbox.spi.TransientFailure;
import io.rabbitoutbox.spi.Wakeups;
import io.rabbitoutbox.text.Text;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The inbox table, and the transactions in which handlers run. */
final class JdbcInboxStore implements InboxStore {
    private static final int PURGE_ROWS = 1000;

    private static final Duration PURGE_POSTPONEMENT = Duration.ofHours(1);
    private static final String OF_MESSAGE = "subscription = :subscription AND message_id = :id";

    private final Database database;
    private final HandlerTransactions transactions;

    private final boolean managed;

    private final Wakeups wakeups;

    /** The marks of the calls of {@link #runOnce} that are running in this process. */
    private final Set<Integer> runningMarks = ConcurrentHashMap.newKeySet();

    JdbcInboxStore(Database database, @Nullable HandlerTransactions transactions, Wakeups wakeups) {
        this.database = database;
        this.transactions = transactions != null ? transactions : new PoolTransactions(database.dataSource());
        this.managed = transactions != null;
        this.wakeups = wakeups;
    }

    @Override
    public void transact(Body body) throws Exception {
        InboxTransaction open = new InboxTransaction(database, managed, wakeups);
        try {
            transactions.inTransaction(connection -> open.run(connection, body));
        } catch (TransactionEnded e) {
            throw e;
        } catch (Exception | Error e) {
            if (open.wasCommittedByHandler()) {
                throw new TransactionEnded(e);
            } else if (e instanceof Error) {
                throw e;
            } else if (!open.hasClaimed()) {
                throw SqlErrors.translate(e, database.tables());
            }
            if (!(e instanceof TransientFailure) && SqlErrors.isPassing(e)) {
                throw new TransientFailure("The transaction must be run again", e);
            }
            throw e;
        }
        open.committed();
    }

    @Override
    public <E extends Exception> boolean runOnce(Connection transaction, Subscriber subscriber, String id, Work<E> work)
            throws SQLException, E {
        InboxMark mark =
                new InboxMark(database.dialect(transaction), subscriber, List.of(Text.key(id)), InboxMark.newNumber());
        runningMarks.add(mark.number());
        try {
            if (!claim(transaction, mark)) {
                return false;
            }
            work.run();
            InboxClaims.verify(() -> mark.remove(transaction));
            return true;
        } finally {
            runningMarks.remove(mark.number());
        }
    }

    /** It takes over from work that committed by itself and did not finish, since there is no message to park. */
    private boolean claim(Connection transaction, InboxMark mark) throws SQLException {
        Dialect dialect = mark.dialect();
        try {
            Claim claim =
                    dialect.claims().insert(transaction, mark.subscriber(), mark.ids(), List.of(), 0, mark.number());
            if (!claim.fresh().isEmpty()) {
                return true;
            }
            Integer earlier = InboxMark.find(transaction, dialect, mark.subscriber(), mark.ids())
                    .get(mark.ids().get(0));
            return earlier != null && !runningMarks.contains(earlier) && mark.replace(transaction, earlier);
        } catch (SQLException e) {
            throw SqlErrors.explained(e, database.tables());
        }
    }

    @Override
    public void forgetUnfinished(Subscriber subscriber, Collection<String> ids) {
        database.write(session -> InboxMark.deleteRows(session, subscriber, new KeyValues(ids).stored()));
    }

    @Override
    public OrderStore order() {
        return new JdbcOrderStore(database);
    }

    @Override
    public Claim look(Subscriber subscriber, Collection<String> ids, Collection<String> keys) {
        return database.lone(session -> {
            Set<String> present = present(session, "outbox_inbox", "message_id", subscriber, ids);
            Set<String> fresh = new HashSet<>(ids);
            fresh.removeAll(present);
            KeyValues known = new KeyValues(present);
            return new Claim(
                    fresh,
                    present(session, "outbox_subscription_hold", "ordering_key", subscriber, keys),
                    known.originals(InboxMark.find(session.connection(), session.dialect(), subscriber, known.stored())
                            .keySet()));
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
        return database.transaction(session -> purgeInbox(session) || purgeSuspects(session));
    }

    /** A duplicate can wait in a hold for longer than the retention, and must still be known when its turn comes. */
    private static boolean purgeInbox(Session session) {
        List<List<String>> expired = expired(session, "outbox_inbox");
        Set<List<String>> held = new HashSet<>();
        // For a join, MySQL may start at the holds and read all of their messages.
        session.inParts(
                expired.stream().map(key -> key.get(1)).toList(),
                part -> held.addAll(session.query("""
                                SELECT (SELECT subscription FROM outbox_subscription_hold h WHERE h.id = m.hold_id), message_id
                                FROM outbox_held_message m WHERE message_id {in :ids}""")
                        .list("ids", part)
                        .read(row -> List.of(requireNonNullElse(row.optionalText(), ""), row.text()))));
        Map<Boolean, List<List<String>>> byHeld = expired.stream().collect(Collectors.partitioningBy(held::contains));
        session.batch(
                "UPDATE outbox_inbox SET expires_at = {now + ?} WHERE subscription = ? AND message_id = ?",
                requireNonNull(byHeld.get(true)),
                key -> List.of(Dialect.micros(PURGE_POSTPONEMENT), key.get(0), key.get(1)));
        delete(session, "outbox_inbox", requireNonNull(byHeld.get(false)));
        return expired.size() == PURGE_ROWS;
    }

    private static boolean purgeSuspects(Session session) {
        List<List<String>> expired = expired(session, "outbox_suspect");
        delete(session, "outbox_suspect", expired);
        return expired.size() == PURGE_ROWS;
    }

    private static Session.Bound suspect(Session.Bound statement, Subscriber subscriber, String id) {
        return statement
                .bind("subscription", subscriber.name())
                .bind("id", Text.key(id))
                .bind("retention", subscriber.retention());
    }

    /** Instances skip each other's rows. */
    private static List<List<String>> expired(Session session, String table) {
        return session.query(FirstRows.skippingLocked(
                        "subscription, message_id", table + " WHERE expires_at < {now}", "expires_at", "expires_at"))
                .bind("limit", PURGE_ROWS)
                .read(row -> List.of(row.text(), row.text()));
    }

    /** Each key is a subscription and an id. */
    static void delete(Session session, String table, List<List<String>> keys) {
        session.dialect().deleteByKeys(session, table, List.of("subscription", "message_id"), keys);
    }

    private static Set<String> present(
            Session session, String table, String column, Subscriber subscriber, Collection<String> values) {
        KeyValues keys = new KeyValues(values);
        Set<String> present = new HashSet<>();
        session.inParts(
                keys.stored(),
                part -> present.addAll(session.query("SELECT " + column + " FROM " + table
                                + " WHERE subscription = :subscription AND " + column + " {in :values}")
                        .bind("subscription", subscriber.name())
                        .list("values", part)
                        .read(Columns::text)));
        return keys.originals(present);
    }
}
