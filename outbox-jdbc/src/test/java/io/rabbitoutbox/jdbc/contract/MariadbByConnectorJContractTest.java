package io.rabbitoutbox.jdbc.contract;

import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.servers.Servers;
import javax.sql.DataSource;

/** MariaDB through Connector/J, which counts changed rows rather than found ones. */
class MariadbByConnectorJContractTest extends StoreContract {
    @Override
    DataSource dataSource() {
        Database database = Servers.mariadb().newDatabase();
        return poolOf(database, database.mysqlJdbcUrl() + "&useAffectedRows=true", true, "SET time_zone = '+05:45'");
    }
}
