package io.rabbitoutbox.spring;

import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.servers.Servers;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.jdbc.core.JdbcTemplate;

class MigrationTest {
    /** Liquibase keeps state in static fields, so instances that share a JVM take turns, as they do at its lock. */
    static class OneLiquibaseAtATime implements BeanPostProcessor {
        private static final Semaphore TURN = new Semaphore(1);

        @Override
        public Object postProcessBeforeInitialization(Object bean, String name) {
            if (name.equals("liquibase")) {
                TURN.acquireUninterruptibly();
            }
            return bean;
        }

        @Override
        public Object postProcessAfterInitialization(Object bean, String name) {
            if (name.equals("liquibase")) {
                TURN.release();
            }
            return bean;
        }
    }

    private static Host host(String tool, Database database) {
        return Host.of("Flyway|Liquibase", OneLiquibaseAtATime.class)
                .on(database)
                .with("outbox.relay.enabled", false)
                .with("spring." + tool + ".enabled", true)
                .with("spring.flyway.locations", "classpath:host/flyway")
                .with("spring.liquibase.change-log", "classpath:host/liquibase/changelog.sql");
    }

    /** Starts the instances together, and enqueues one message on each. */
    private static void run(int instances, Supplier<Host> hosts) {
        CyclicBarrier together = new CyclicBarrier(instances);
        ExecutorService threads = Executors.newFixedThreadPool(instances);
        Callable<Boolean> instance = () -> {
            try (Host host = hosts.get()) {
                together.await();
                host.start().enqueue(Message.to("orders", "order.placed", new byte[0]));
                return true;
            }
        };
        try {
            assertThat(Stream.generate(() -> threads.submit(instance))
                            .limit(instances)
                            .toList())
                    .allSatisfy(done -> assertThat(done).succeedsWithin(ofMinutes(2)));
        } finally {
            threads.shutdown();
        }
    }

    @ParameterizedTest
    @CsvSource({
        "flyway, false, SELECT version FROM flyway_schema_history",
        "flyway, true, SELECT version FROM flyway_schema_history",
        "liquibase, false, SELECT id FROM databasechangelog",
        "liquibase, true, SELECT id FROM databasechangelog"
    })
    void leavesTheHostsMigrationsAlone(String tool, boolean filled, String history) {
        try (Database database = Servers.postgres().newDatabase()) {
            JdbcTemplate jdbc = Host.jdbc(database);
            if (filled) {
                host(tool, database).with("outbox.migrate", false).start().close();
                jdbc.execute("INSERT INTO customer VALUES ('Ada')");
            }
            run(3, () -> host(tool, database));
            run(1, () -> host(tool, database));

            assertThat(jdbc.queryForList(history, String.class)).containsExactly("1");
            assertThat(jdbc.queryForList("SELECT 1 FROM customer")).hasSize(filled ? 1 : 0);
            assertThat(jdbc.queryForList("SELECT 1 FROM outbox_message")).hasSize(4);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "postgres, false,",
        "postgres, true,",
        "postgres, true, messaging",
        "mariadb, true,",
        "h2, false, messaging"
    })
    void needsNoMigrationTool(String engine, boolean filled, String schema) {
        try (Database database = switch (engine) {
            case "postgres" -> Servers.postgres().newDatabase();
            case "mariadb" -> Servers.mariadb().newDatabase();
            default -> Database.h2();
        }) {
            JdbcTemplate jdbc = Host.jdbc(database);
            if (filled) {
                jdbc.execute("CREATE TABLE customer (name varchar(100))");
            }
            run(3, () -> host("none", database).with("outbox.schema", schema));
            assertThat(jdbc.queryForList("SELECT 1 FROM " + (schema == null ? "" : schema + ".") + "outbox_message"))
                    .hasSize(3);
        }
    }

    @Test
    void aCurrentSchemaNeedsNoLockOnItsTables() throws SQLException {
        try (Database database = Servers.postgres().newDatabase()) {
            run(1, () -> host("none", database));
            try (Connection writer = database.connect();
                    Statement statement = writer.createStatement()) {
                writer.setAutoCommit(false);
                statement.execute("LOCK TABLE outbox_message, outbox_inbox IN ROW EXCLUSIVE MODE");
                run(3, () -> host("none", database));
            }
        }
    }
}
