package io.rabbitoutbox.jdbc.contract;

import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.servers.Servers;
import javax.sql.DataSource;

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
}
