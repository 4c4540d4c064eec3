package io.rabbitoutbox.jdbc.inbox;

import io.rabbitoutbox.jdbc.sql.Database;
import io.rabbitoutbox.jdbc.sql.Dialect;
import io.rabbitoutbox.jdbc.sql.PostgresDialect;
import io.rabbitoutbox.jdbc.sql.SqlErrors;
import io.rabbitoutbox.spi.store.Subscriber;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Finds the inbox rows that open transactions have inserted, without waiting for those to end. */
final class BusyIds {
    private BusyIds() {}

    static Set<String> find(Database database, Subscriber subscriber, List<String> ids) {
        if (database.dialect() instanceof PostgresDialect) {
            return database.inTransaction(handle -> {
                handle.execute("inbox.give_up_at_once");
                return byInserting(new InboxClaims(handle.getConnection(), Dialect.of(handle), subscriber), ids);
            });
        }
        return database.borrow((connection, dialect) -> {
            InboxClaims claims = new InboxClaims(connection, dialect, subscriber);
            int isolation = connection.getTransactionIsolation();
            try (Dialect.Restore asItCame = () -> connection.setTransactionIsolation(isolation)) {
                connection.setTransactionIsolation(Connection.TRANSACTION_READ_UNCOMMITTED);
                Set<String> busy = new HashSet<>(claims.marks(ids).keySet());
                connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
                busy.removeAll(claims.marks(ids).keySet());
                return busy;
            }
        });
    }

    /** PostgreSQL never shows uncommitted rows, so this halves the list for as long as inserting it would wait. */
    private static Set<String> byInserting(InboxClaims claims, List<String> ids) throws SQLException {
        Savepoint before = claims.connection().setSavepoint();
        try (Dialect.Restore undo = () -> claims.connection().rollback(before)) {
            claims.claim(ids, List.of(), 0, InboxClaims.NO_MARK);
            return Set.of();
        } catch (SQLException e) {
            if (!SqlErrors.isTimeout(e)) {
                throw e;
            }
        }
        if (ids.size() == 1) {
            return Set.copyOf(ids);
        }
        Set<String> busy = new HashSet<>(byInserting(claims, ids.subList(0, ids.size() / 2)));
        busy.addAll(byInserting(claims, ids.subList(ids.size() / 2, ids.size())));
        return busy;
    }
}
