package io.rabbitoutbox.jdbc.contract;

import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.servers.Servers;
import javax.sql.DataSource;

/** MySQL through MariaDB's driver, as the sidecar reaches it. */
class MysqlByMariadbDriverContractTest extends StoreContract {
    @Override
    DataSource dataSource() {
        Database database = Servers.mysql().newDatabase();
        return poolOf(database, database.mariadbJdbcUrl(), true, "SET time_zone = '+05:45'");
    }
}
