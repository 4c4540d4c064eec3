package io.rabbitoutbox.jdbc;

import io.rabbitoutbox.spi.InboxStore;
import io.rabbitoutbox.spi.Subscriber;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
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
