package io.rabbitoutbox.jdbc.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.servers.Servers;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;

/** MySQL through Connector/J, with auto-commit off and batches rewritten. */
class MysqlContractTest extends StoreContract {
    @Override
    DataSource dataSource() {
        Database database = Servers.mysql().newDatabase();
        return poolOf(
                database,
                database.mysqlJdbcUrl() + "?rewriteBatchedStatements=true",
                false,
                "SET time_zone = '-09:30'");
    }

    @Test
    void anEnqueueSendsOnlyTheLockAndTheInsert() {
        long sent = commit(transaction -> {
            // The first one also asks what kind of server it is.
            insert(transaction, List.of(message(0)));
            long before = statementsSoFar(transaction);
            insert(transaction, List.of(message(1)));
            return statementsSoFar(transaction) - before - 1;
        });

        assertThat(sent).isEqualTo(2);
    }

    /** The count includes its own query. */
    private static long statementsSoFar(Connection connection) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery("SHOW SESSION STATUS LIKE 'Questions'")) {
            row.next();
            return row.getLong("Value");
        }
    }
}
