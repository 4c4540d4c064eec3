package io.rabbitoutbox.systemtests.setup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import io.rabbitoutbox.Outbox;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.monitor.Monitor;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** Migrations, names, and the refusals of a wrong set-up. */
class SchemaTest {
    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#DATABASES")
    void instancesMigrateTogetherBesideTheHostsTablesAndLeaveEachOutboxApart(Engine engine) throws Exception {
        try (Service service = new Service(engine);
                PlainClient client = new PlainClient()) {
            service.execute("CREATE TABLE flyway_schema_history (version int)");
            String schema = Service.unique("tenant");
            Supplier<JdbcStore> prefixed =
                    () -> JdbcStore.builder(service.pool).tablePrefix("shop_").build();
            Stream.generate(() -> CompletableFuture.runAsync(
                            () -> prefixed.get().migrate(), task -> new Thread(task).start()))
                    .limit(3)
                    .toList()
                    .forEach(CompletableFuture::join);
            JdbcStore tenant =
                    JdbcStore.builder(service.pool).schema(schema).build().migrate();

            String queue = client.queue();
            List<PlainClient.Got> got = client.listen(queue);
            service.enqueue(Messages.toQueue(queue, "has no relay"));
            for (JdbcStore store : List.of(prefixed.get(), tenant)) {
                service.commit(tx -> Outbox.of(store)
                        .enqueue(tx, Messages.toQueue(queue, "sent").withOrderingKey("k")));
                service.start(Relay.builder(store, service.rabbit));
            }

            Service.eventually()
                    .untilAsserted(() -> assertThat(PlainClient.texts(got)).containsExactly("sent", "sent"));
            assertThat(service.rows("outbox_message")).isOne();
            assertThat(service.rows("flyway_schema_history")).isZero();
        }
    }

    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#DATABASES")
    void thePlainSqlMakesTablesThatNeedNoMigration(Engine engine) {
        try (Service service = new Service(engine)) {
            JdbcStore store =
                    JdbcStore.builder(service.pool).tablePrefix("plain_").build();
            assertThatThrownBy(
                            () -> Relay.builder(store, service.rabbit).build().start())
                    .isInstanceOf(SetupException.class)
                    .hasMessageContainingAll("plain_*", "migrate()");
            assertThatThrownBy(() -> service.commit(tx -> Outbox.of(store).enqueue(tx, Messages.toQueue("q", ""))))
                    .hasMessageContaining("migrate()");

            Stream.of(store.schemaSql(engine.url(service.database)).split(";\n"))
                    .forEach(service::execute);
            store.migrate();

            service.commit(tx -> Outbox.of(store).enqueue(tx, Messages.toQueue("q", "")));
            assertThat(Monitor.of(store).backlog().pending()).isOne();
            assertThatThrownBy(() -> service.rows("plain_schema_history")).hasCauseInstanceOf(SQLException.class);
        }
    }

    @Test
    void tablesOfALaterFormatAreRefused() {
        try (Service service = new Service(Engine.H2)) {
            service.execute("INSERT INTO outbox_format (version) VALUES (99)");
            assertThatThrownBy(() -> JdbcStore.of(service.pool).migrate())
                    .hasMessageContainingAll("format 99", "Upgrade");
            assertThatThrownBy(() -> Monitor.of(JdbcStore.of(service.pool)).backlog())
                    .isInstanceOf(SetupException.class);
        }
    }

    @Test
    void anH2FileThatCanForgetCommitsIsRefused(@TempDir Path folder) {
        try (HikariDataSource lazy = new HikariDataSource();
                HikariDataSource durable = new HikariDataSource()) {
            lazy.setJdbcUrl("jdbc:h2:" + folder.resolve("lazy"));
            durable.setJdbcUrl("jdbc:h2:" + folder.resolve("durable") + ";WRITE_DELAY=0");
            assertThatThrownBy(() -> JdbcStore.of(lazy).migrate()).hasMessageContaining("WRITE_DELAY=0");
            assertThat(Monitor.of(JdbcStore.of(durable).migrate()).backlog().pending())
                    .isZero();
        }
    }

    @Test
    void anUnknownDatabaseIsRefusedByName() throws SQLException {
        DatabaseMetaData metaData = answering(DatabaseMetaData.class, "getDatabaseProductName", "Oracle");
        Connection foreign = answering(Connection.class, "getMetaData", metaData);
        Outbox outbox = Outbox.of(JdbcStore.of(answering(DataSource.class, "getConnection", foreign)));
        assertThatThrownBy(() -> outbox.enqueue(foreign, Messages.toQueue("q", "")))
                .isInstanceOf(SetupException.class)
                .hasMessageContainingAll("'oracle' is not supported", "postgresql");
    }

    private static <T> T answering(Class<T> type, String method, Object answer) {
        return type.cast(Proxy.newProxyInstance(
                SchemaTest.class.getClassLoader(),
                new Class<?>[] {type},
                (proxy, called, arguments) -> called.getName().equals(method) ? answer : false));
    }
}
