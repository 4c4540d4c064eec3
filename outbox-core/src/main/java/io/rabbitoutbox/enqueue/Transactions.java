package io.rabbitoutbox.enqueue;

import java.sql.Connection;
import java.sql.SQLException;

/** The guard on connections that callers hand in. */
public final class Transactions {
    private Transactions() {}

    public static void require(Connection connection) throws SQLException {
        if (connection.getAutoCommit()) {
            throw new IllegalStateException("The connection is in auto-commit mode, so this write would not share the"
                    + " fate of your others. Begin a transaction first.");
        }
    }
}
