package io.rabbitoutbox.jdbc;

import io.rabbitoutbox.internal.Text;
import io.rabbitoutbox.spi.InboxStore;
import io.rabbitoutbox.spi.Subscriber;
import io.rabbitoutbox.spi.TransientFailure;
import io.rabbitoutbox.spi.Wakeups;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The inbox table, and the transactions in which handlers run. */
final class JdbcInboxStore implements InboxStore {
    private static final int PURGE_ROWS = 1000;

    private static final String OF_MESSAGE = "subscription = :subscription AND message_id = :id";

    private final Database database;
    private final HandlerTransactions transactions;

    private final boolean managed;

    private final Wakeups wakeups;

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
        } catch (Exception e) {
            if (!open.hasClaimed()) {
                throw SqlErrors.translate(e, database.tables());
            }
            throw !(e instanceof TransientFailure) && SqlErrors.isPassing(e)
                    ? new TransientFailure("The transaction must be run again", e)
                    : e;
        }
        open.committed();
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

    @Override
    public void verify(Connection transaction, Subscriber subscriber, String id) throws SQLException {
        database.dialect(transaction).claims().verify(transaction, subscriber, Text.key(id));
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
