package io.rabbitoutbox.jdbc.inbox;

import io.rabbitoutbox.jdbc.sql.Database;
import io.rabbitoutbox.jdbc.sql.NetworkTimeout;
import io.rabbitoutbox.jdbc.sql.SqlErrors;
import io.rabbitoutbox.spi.store.TransientFailure;
import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;

/** Handlers' transactions on the store's pool, at the pool's own isolation level. */
record PoolTransactions(DataSource dataSource) implements JdbcInboxStore.Transactions {
    @Override
    public void inTransaction(JdbcInboxStore.OnConnection work) throws Exception {
        try (Connection connection = dataSource.getConnection()) {
            boolean autoCommit = connection.getAutoCommit();
            if (autoCommit) {
                connection.setAutoCommit(false);
            }
            try {
                work.run(connection);
                try (NetworkTimeout bound = NetworkTimeout.unlessSet(connection, Database.NETWORK_TIMEOUT_MILLIS)) {
                    connection.commit();
                }
            } catch (Throwable failure) {
                rollBack(connection, failure);
                connection.setAutoCommit(autoCommit);
                throw failure;
            }
            if (autoCommit) {
                connection.setAutoCommit(true);
            }
        }
    }

    /** If this fails, the connection is what broke, whatever the handler made of that. */
    private static void rollBack(Connection connection, Throwable failure) {
        try (NetworkTimeout bound = NetworkTimeout.unlessSet(connection, Database.NETWORK_TIMEOUT_MILLIS)) {
            connection.rollback();
        } catch (SQLException e) {
            throw new TransientFailure("The database connection broke: " + SqlErrors.describe(e), failure);
        }
    }
}
