package io.rabbitoutbox.jdbc.contract;

import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.servers.Servers;
import javax.sql.DataSource;

/** PostgreSQL, with auto-commit off. */
class PostgresContractTest extends StoreContract {
    @Override
    DataSource dataSource() {
        Database database = Servers.postgres().newDatabase();
        return poolOf(database, database.jdbcUrl(), false, "SET TIME ZONE 'Pacific/Marquesas'");
    }
}
