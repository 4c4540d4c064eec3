package io.rabbitoutbox.systemtests.storedformat;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import io.rabbitoutbox.Outbox;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.jdbc.Diagnostics;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.monitor.Monitor;
import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.Service;
import java.sql.Connection;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.FieldSource;

/** Upgrading the tables of format 1 while they are in use. */
class UpgradeTest {
    @ParameterizedTest
    @CsvSource({
        "H2, flyway", "H2, sql", "POSTGRES, flyway", "POSTGRES, plain", "POSTGRES, sql",
        "MARIADB, flyway", "MARIADB, sql", "MYSQL, flyway", "MYSQL, plain", "MYSQL, sql"
    })
    void everyWayKeepsTheRowsAndTheFormatThatEarlierLibrariesCheck(Engine engine, String way) throws Exception {
        try (Database database = format1(engine);
                HikariDataSource pool = pool(database);
                Connection connection = database.connect()) {
            JdbcStore store = JdbcStore.of(pool);
            assertThatThrownBy(() -> Monitor.of(store).backlog())
                    .isInstanceOf(SetupException.class)
                    .hasMessageContainingAll("earlier version", "migrate()");
            connection.setAutoCommit(false);
            assertThatThrownBy(() -> Outbox.of(store).enqueue(connection, Messages.toQueue("q", "")))
                    .hasMessageContaining("earlier version");
            connection.rollback();
            connection.setAutoCommit(true);

            switch (way) {
                case "flyway" -> store.migrate();
                case "plain" -> store.migrateWithoutFlyway();
                default -> {
                    for (String sql : store.upgradeSql(database.jdbcUrl(), 1).split(";\n", -1)) {
                        if (!sql.isBlank()) {
                            Service.execute(connection, sql);
                        }
                    }
                }
            }

            assertThat(Monitor.of(store).backlog().pending()).isEqualTo(2);
            assertThat(store.port(Diagnostics.class).problems()).isEmpty();
            try (var statement = connection.createStatement();
                    var row = statement.executeQuery("SELECT MAX(version) FROM outbox_format")) {
                assertThat(row.next() ? row.getInt(1) : 0).isOne();
            }
        }
    }

    /** On MySQL the first try also leaves a script half done. */
    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#SERVERS")
    void anUpgradeThatWaitsForAnOldTransactionLetsOthersPass(Engine engine) throws Exception {
        try (Database database = format1(engine);
                HikariDataSource pool = pool(database);
                Connection old = database.connect();
                Connection other = database.connect()) {
            old.setAutoCommit(false);
            Service.execute(old, "SELECT * FROM outbox_relay");
            CompletableFuture<JdbcStore> upgrade =
                    CompletableFuture.supplyAsync(() -> JdbcStore.of(pool).migrate(), task -> new Thread(task).start());
            assertThatThrownBy(() -> upgrade.get(3, TimeUnit.SECONDS)).isInstanceOf(TimeoutException.class);

            Service.execute(other, "INSERT INTO outbox_message (exchange, routing_key, payload) VALUES ('', 'q', '')");
            Service.execute(other, "SELECT * FROM outbox_relay");
            old.commit();

            assertThat(Monitor.of(upgrade.get()).backlog().pending()).isEqualTo(3);
        }
    }

    private static Database format1(Engine engine) throws Exception {
        String fixture = FixtureWriter.name(engine == Engine.MYSQL ? Engine.MARIADB : engine);
        return StoredFormatTest.restore(engine, "/format-1/" + fixture + ".sql");
    }

    private static HikariDataSource pool(Database database) {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(database.jdbcUrl());
        pool.setUsername(database.user());
        pool.setPassword(database.password());
        pool.setMaximumPoolSize(1);
        return pool;
    }
}
