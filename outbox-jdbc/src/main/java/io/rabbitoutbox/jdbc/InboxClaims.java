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
    /** A statement on an inbox row of the present transaction. */
    interface RowCheck {
        boolean findsRow() throws SQLException;
    }

    /** Anything else may commit on MySQL, MariaDB or H2. */
    private static final Set<String> PLAIN_STATEMENTS =
            Set.of("SELECT", "INSERT", "UPDATE", "DELETE", "WITH", "MERGE", "REPLACE");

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
    final InboxStore.Claim claim(
            Connection connection, Subscriber subscriber, List<String> ids, List<String> keys, int waitSeconds)
            throws SQLException {
        return withUnfinished(
                connection, subscriber, ids, insert(connection, subscriber, ids, keys, waitSeconds, InboxMark.NONE));
    }

    /** Adds which of the ids that were present are unfinished. Without duplicates that takes no statement. */
    final InboxStore.Claim withUnfinished(
            Connection connection, Subscriber subscriber, List<String> ids, InboxStore.Claim inserted)
            throws SQLException {
        List<String> present = ids.stream().filter(inserted::isHandled).toList();
        return new InboxStore.Claim(
                inserted.fresh(),
                inserted.heldKeys(),
                InboxMark.find(connection, dialect, subscriber, present).keySet());
    }

    /** Whether a statement with this first word leaves the transaction open, and the inbox rows in it as they are. */
    boolean keepsTransaction(String firstWord) {
        return PLAIN_STATEMENTS.contains(firstWord);
    }

    /** Like {@link #claim}, with the number of an {@link InboxMark}, and without the search for unfinished ids. */
    InboxStore.Claim insert(
            Connection connection,
            Subscriber subscriber,
            List<String> ids,
            List<String> keys,
            int waitSeconds,
            int mark)
            throws SQLException {
        Set<String> fresh = new HashSet<>();
        // A plain insert, because the forms that ignore conflicts also hide other errors or miscount.
        if (ids.size() > 1 && insertIds(connection, subscriber, ids, waitSeconds, mark)) {
            fresh.addAll(ids);
        } else {
            for (String id : ids) {
                if (insertIds(connection, subscriber, List.of(id), waitSeconds, mark)) {
                    fresh.add(id);
                }
            }
        }
        if (keys.isEmpty()) {
            return new InboxStore.Claim(fresh, Set.of(), Set.of());
        }
        Plain held = new Plain(dialect)
                .sql("SELECT ordering_key FROM outbox_subscription_hold WHERE subscription = ?", subscriber.name())
                .sql(" AND ordering_key IN (")
                .rows("?", keys, List::of)
                .sql(")");
        return new InboxStore.Claim(fresh, held.texts(connection).get(0), Set.of());
    }

    /** Throws unless the check finds the inbox row. It is gone after a rollback, and on PostgreSQL an error fails it. */
    static void verify(RowCheck check) throws SQLException {
        try {
            if (!check.findsRow()) {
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

    private boolean insertIds(Connection connection, Subscriber subscriber, List<String> ids, int waitSeconds, int mark)
            throws SQLException {
        long retention = Dialect.micros(subscriber.retention());
        try {
            new Plain(dialect)
                    // MariaDB's driver would lose its timeout to this prefix, and a claim that has one starts its
                    // transaction.
                    .sql(waitSeconds == 0 ? "{latest}" : "")
                    .sql("INSERT INTO outbox_inbox (subscription, message_id, expires_at, unfinished) VALUES ")
                    .rows("(?, ?, {now + ?}, ?)", ids, id -> List.of(subscriber.name(), id, retention, mark))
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
