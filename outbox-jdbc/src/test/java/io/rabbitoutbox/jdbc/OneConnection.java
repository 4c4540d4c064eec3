package io.rabbitoutbox.jdbc;

import io.rabbitoutbox.jdbc.sql.Proxies;
import io.rabbitoutbox.spi.store.StorePorts;
import java.sql.Connection;
import java.util.Set;
import javax.sql.DataSource;

/** Runs a store on one connection, whose session a test can then prepare and question. */
final class OneConnection {
    private OneConnection() {}

    static StorePorts migratedStore(Connection connection) {
        Connection shared = Proxies.ignoring(connection, Set.of("close"));
        return JdbcStore.of(Proxies.of(DataSource.class, (proxy, method, arguments) -> shared))
                .migrateWithoutFlyway()
                .ports();
    }
}
