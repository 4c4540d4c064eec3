package io.rabbitoutbox.jdbc.contract;

import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.servers.Servers;
import javax.sql.DataSource;

/** MariaDB through its own driver, with auto-commit off. */
class MariadbContractTest extends StoreContract {
    @Override
    DataSource dataSource() {
        Database database = Servers.mariadb().newDatabase();
        return poolOf(database, database.mariadbJdbcUrl(), false, "SET time_zone = '-09:30'");
    }
}
