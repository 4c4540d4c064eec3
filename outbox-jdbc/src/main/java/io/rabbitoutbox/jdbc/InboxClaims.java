package io.rabbitoutbox.jdbc;

import io.rabbitoutbox.spi.InboxStore;
import io.rabbitoutbox.spi.Subscriber;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Claims ids in the inbox with standard SQL, on anyone's transaction. */
class InboxClaims {
    final Dialect dialect;
    private final boolean limitsWaits;

    InboxClaims(Dialect dialect, boolean limitsWaits) {
        this.dialect = dialect;
        this.limitsWaits = limitsWaits;
    }

    /**
     * Inserts the sorted ids that are absent and then looks for holds on the keys, all as key columns hold them.
     *
     * @param waitSeconds how long to wait for other transactions, or 0 for as long as the server does
     */
    InboxStore.Claim claim(
            Connection connection, Subscriber subscriber, List<String> ids, List<String> keys, int waitSeconds)
            throws SQLException {
        Set<String> fresh = new HashSet<>();
        // A plain insert, because the forms that ignore conflicts also hide other errors or miscount.
        if (ids.size() > 1 && insertIds(connection, subscriber, ids, waitSeconds)) {
            fresh.addAll(ids);
        } else {
            for (String id : ids) {
                if (insertIds(connection, subscriber, List.of(id), waitSeconds)) {
                    fresh.add(id);
                }
            }
        }
        if (keys.isEmpty()) {
            return new InboxStore.Claim(fresh, Set.of());
        }
        Plain held = new Plain(dialect)
                .sql("SELECT ordering_key FROM outbox_subscription_hold WHERE subscription = ?", subscriber.name())
                .sql(" AND ordering_key IN (")
                .rows("?", keys, List::of)
                .sql(")");
        return new InboxStore.Claim(fresh, held.texts(connection).get(0));
    }

    /** Commits. Where it can, it claims the next transaction's id in the same round trip, and returns that claim. */
    Optional<InboxStore.Claim> commitAndClaim(
            Connection connection, Subscriber subscriber, String id, List<String> keys) throws SQLException {
        connection.commit();
        return Optional.empty();
    }

    /** On PostgreSQL this fails in an aborted transaction. Elsewhere the row is gone after a rollback. */
    final void verify(Connection transaction, Subscriber subscriber, String id) throws SQLException {
        try {
            if (!has(transaction, subscriber, id)) {
                throw new SQLException("The transaction was rolled back while the handler went on", "25000");
            }
        } catch (SQLException e) {
            throw "25P02".equals(e.getSQLState())
                    ? new SQLException(
                            "An SQL error was caught and not rethrown, and it has aborted the transaction", "25P02", e)
                    : e;
        }
    }

    final boolean has(Connection connection, Subscriber subscriber, String id) throws SQLException {
        return !new Plain(dialect)
                .sql("SELECT 1 FROM outbox_inbox WHERE subscription = ? AND message_id = ?", subscriber.name(), id)
                .read(connection, Columns::count)
                .isEmpty();
    }

    private boolean insertIds(Connection connection, Subscriber subscriber, List<String> ids, int waitSeconds)
            throws SQLException {
        long retention = Dialect.micros(subscriber.retention());
        try {
            new Plain(dialect)
                    .sql("INSERT INTO outbox_inbox (subscription, message_id, expires_at) VALUES ")
                    .rows("(?, ?, {now + ?})", ids, id -> List.of(subscriber.name(), id, retention))
                    .within(limitsWaits ? waitSeconds : 0)
                    .execute(connection);
            return true;
        } catch (SQLException e) {
            if (SqlErrors.isDuplicate(e)) {
                return false;
            }
            throw e;
        }
    }
}
