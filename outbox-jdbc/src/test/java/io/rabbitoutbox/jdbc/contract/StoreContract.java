package io.rabbitoutbox.jdbc.contract;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.spi.store.StorePorts;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;

/** What every store port must do on every database. A subclass supplies only a data source. */
@Timeout(120)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class StoreContract
        implements OutboxContract,
                RelayContract,
                LeaseContract,
                InboxContract,
                HoldContract,
                ParkingContract,
                ActionLogContract,
                MendContract,
                SentContract,
                LookupContract,
                MonitorContract,
                ControlContract,
                DiagnosticsContract,
                TimetableContract {
    private final List<AutoCloseable> resources = new ArrayList<>();
    private DataSource pool;
    private StorePorts ports;
    private List<String> tables;

    /** A data source for an empty database. */
    abstract DataSource dataSource();

    /** A pool whose sessions each start with the given statement. It is closed with the database after the tests. */
    final DataSource poolOf(Database database, String url, boolean autoCommit, String firstStatement) {
        resources.add(database);
        HikariConfig config = new HikariConfig();
        config.setJdbcUrl(url);
        config.setUsername(database.user());
        config.setPassword(database.password());
        config.setMaximumPoolSize(3);
        config.setAutoCommit(autoCommit);
        config.setConnectionInitSql(firstStatement);
        // Without it, a rollback would undo the first statement.
        config.setIsolateInternalQueries(true);
        HikariDataSource created = new HikariDataSource(config);
        resources.add(0, created);
        return created;
    }

    @Override
    public final StorePorts ports() {
        return ports;
    }

    @Override
    public final DataSource pool() {
        return pool;
    }

    @BeforeAll
    final void migrate() {
        pool = dataSource();
        ports = JdbcStore.of(pool).migrate().ports();
        tables = commit(StoreContract::tablesWithRows);
    }

    @BeforeEach
    final void emptyTheTables() {
        tables.forEach(table -> update("DELETE FROM " + table));
    }

    @AfterAll
    final void close() throws Exception {
        for (AutoCloseable resource : resources) {
            resource.close();
        }
    }

    /** All tables but those that describe the schema. */
    private static List<String> tablesWithRows(Connection connection) throws SQLException {
        List<String> names = new ArrayList<>();
        try (ResultSet found = connection
                .getMetaData()
                .getTables(connection.getCatalog(), connection.getSchema(), "%", new String[] {"TABLE"})) {
            while (found.next()) {
                names.add(found.getString("TABLE_NAME").toLowerCase(Locale.ROOT));
            }
        }
        names.removeIf(name -> name.endsWith("_format") || name.endsWith("_history"));
        return names;
    }
}
