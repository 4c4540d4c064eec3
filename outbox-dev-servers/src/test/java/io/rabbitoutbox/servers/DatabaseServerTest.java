package io.rabbitoutbox.servers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Timeout(120)
class DatabaseServerTest {
    @ParameterizedTest
    @EnumSource
    void keepsACommitThroughKillAndRestart(Engine engine) throws Exception {
        try (DatabaseServer server = DatabaseServer.startPrivate(engine);
                Database database = server.newDatabase()) {
            try (Connection connection = database.connect()) {
                createTable(connection);
                server.kill();
                assertThat(connection.isValid(5)).isFalse();
            }
            server.restart();
            try (Connection connection = database.connect()) {
                assertThat(query(connection, "SELECT n FROM t")).isEqualTo(7);
                server.stop();
            }
            assertThatThrownBy(database::connect).isInstanceOf(SQLException.class);
        }
    }

    @ParameterizedTest
    @EnumSource
    void dropsADatabaseDespiteAnOpenTransaction(Engine engine) throws Exception {
        Database database = shared(engine).newDatabase();
        try (Connection connection = database.connect()) {
            createTable(connection);
            connection.setAutoCommit(false);
            assertThat(query(connection, "SELECT n FROM t FOR UPDATE")).isEqualTo(7);
            database.close();
            // Connector/J would roll back on closing, and throw because the link is gone.
            connection.abort(Runnable::run);
        }
        assertThatThrownBy(database::connect).hasMessageContaining("outbox_");
    }

    @Test
    void h2KeepsItsDataUntilClosed() throws Exception {
        Database database = Database.h2();
        try (Connection connection = database.connect()) {
            createTable(connection);
        }
        try (Connection connection = database.connect()) {
            assertThat(query(connection, "SELECT n FROM t")).isEqualTo(7);
            database.close();
            assertThat(connection.isValid(1)).isFalse();
        }
    }

    @Test
    void mysqlConnectorReachesMariadb() throws Exception {
        try (Database database = Servers.mariadb().newDatabase();
                Connection connection =
                        DriverManager.getConnection(database.mysqlJdbcUrl(), database.user(), database.password())) {
            createTable(connection);
            assertThat(connection.getMetaData().getDriverName()).startsWith("MySQL");
            assertThat(connection.getTransactionIsolation()).isEqualTo(Connection.TRANSACTION_REPEATABLE_READ);
        }
    }

    @Test
    void mysqlIsMysqlAsInstalledAndBothDriversReachIt() throws Exception {
        try (Database database = Servers.mysql().newDatabase()) {
            for (String url : List.of(database.mysqlJdbcUrl(), database.mariadbJdbcUrl())) {
                try (Connection connection = DriverManager.getConnection(url, database.user(), database.password())) {
                    assertThat(connection.getMetaData().getDatabaseProductVersion())
                            .doesNotContain("MariaDB");
                    assertThat(query(connection, "SELECT @@log_bin")).isOne();
                    assertThat(query(
                                    connection,
                                    "SELECT plugin = 'caching_sha2_password' FROM mysql.user WHERE user = 'outbox'"))
                            .isOne();
                }
            }
        }
    }

    @Test
    void pgBouncerMovesOneClientBetweenTwoBackends() throws Exception {
        try (Database database = Servers.postgres().newDatabase();
                Database pooled = PgBouncer.start(database);
                Connection connection = pooled.connect()) {
            Set<Integer> backends = new HashSet<>();
            await().untilAsserted(() -> {
                backends.add(query(connection, "SELECT pg_backend_pid()"));
                assertThat(backends).hasSize(2);
            });
        }
    }

    private static DatabaseServer shared(Engine engine) {
        return switch (engine) {
            case POSTGRES -> Servers.postgres();
            case MARIADB -> Servers.mariadb();
            case MYSQL -> Servers.mysql();
        };
    }

    private static void createTable(Connection connection) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute("CREATE TABLE t (n INT)");
            statement.execute("INSERT INTO t VALUES (7)");
        }
    }

    private static int query(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(sql)) {
            assertThat(rows.next()).isTrue();
            return rows.getInt(1);
        }
    }
}
