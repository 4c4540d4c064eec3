package io.rabbitoutbox.jdbc.contract;

import io.rabbitoutbox.servers.Database;
import javax.sql.DataSource;

/** H2, with auto-commit off. */
class H2ContractTest extends StoreContract {
    @Override
    DataSource dataSource() {
        Database database = Database.h2();
        return poolOf(database, database.jdbcUrl(), false, "SET TIME ZONE '-09:30'");
    }
}
