package io.rabbitoutbox.systemtests.setup;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rabbitoutbox.Outbox;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.jdbc.Diagnostics;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.servers.DatabaseServer;
import io.rabbitoutbox.servers.Servers;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** MySQL and MariaDB with the settings that hosted and locked-down servers have. */
class HostedMysqlTest {
    @AutoClose
    private final PlainClient client = new PlainClient();

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "MYSQL"})
    void safeUpdatesAndSpacedIdsChangeNothing(Engine engine) throws Exception {
        try (Service service = new Service(
                engine, pool -> pool.setConnectionInitSql("SET sql_safe_updates = 1, auto_increment_increment = 10"))) {
            String queue = client.queue();
            long before = service.store.port(Diagnostics.class).written();
            service.enqueue(Messages.numbered(
                    100, n -> Messages.toQueue(n < 98 ? queue : "nowhere", "").withOrderingKey("k" + n)));
            assertThat(service.store.port(Diagnostics.class).written() - before).isBetween(99L, 101L);
            service.enqueue(Messages.toQueue(queue, "").withDelay(ofMillis(1)));
            service.start(service.relay().partitions(2).retryDelays(ofMillis(1)));

            service.awaitParked(2);
            assertThat(service.parking.discard(ParkedFilter.all())).isEqualTo(2);
            service.awaitEmptyOutbox();
            assertThat(client.depth(queue)).isEqualTo(99);
            assertThat(service.store.port(Diagnostics.class).refusedStatements())
                    .isEmpty();
            assertThat(service.column("SELECT @@sql_safe_updates")).containsExactly("1");
        }
    }

    /** With the binary log on, MySQL lets only a superuser create triggers. */
    @Test
    void whereTriggersAreForbiddenJavaWorksAndTheAdministratorGetsTheSql() throws Exception {
        try (Service service = new Service(Engine.MYSQL)) {
            JdbcStore store = JdbcStore.builder(service.login("ALL ON *"))
                    .tablePrefix("hosted_")
                    .build()
                    .migrate();
            String queue = client.queue();
            service.commit(tx ->
                    Outbox.of(store).enqueue(tx, Messages.toQueue(queue, "").withOrderingKey("k")));
            service.start(Relay.builder(store, service.rabbit));
            Service.eventually().until(() -> client.depth(queue) == 1);

            String sql = store.port(Diagnostics.class).missingTriggersSql().orElseThrow();
            assertThat(store.port(Diagnostics.class).problems())
                    .singleElement()
                    .asString()
                    .contains("administrator", sql);
            Stream.of(sql.split("//\n"))
                    .filter(part -> !part.startsWith("DELIMITER"))
                    .forEach(service::execute);
            assertThat(store.port(Diagnostics.class).problems()).isEmpty();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "MYSQL"})
    void aStatementBasedBinaryLogIsRefusedAndAReadOnlyServerIsAnOutage(Engine engine) throws Exception {
        try (DatabaseServer server = engine == Engine.MYSQL
                        ? DatabaseServer.startPrivateMysql()
                        : DatabaseServer.startPrivateMariadb("--log-bin");
                Service service = new Service(
                        engine, server.newDatabase(), Rabbit.of(Servers.rabbit().uri()), pool -> {})) {
            assertThatThrownBy(() -> service.twin(
                            Rabbit.of(Servers.rabbit().uri()),
                            pool -> pool.setConnectionInitSql("SET binlog_format = 'STATEMENT'")))
                    .isInstanceOf(SetupException.class)
                    .hasMessageContainingAll("binlog_format=STATEMENT", "ROW");

            Relay relay = service.start(
                    Relay.builder(JdbcStore.of(service.login("SELECT, INSERT, UPDATE, DELETE ON *")), service.rabbit));
            service.execute("SET GLOBAL read_only = ON");
            Service.eventually()
                    .untilAsserted(() -> assertThat(relay.health().toString()).contains("The database failed", "read"));
            service.execute("SET GLOBAL read_only = OFF");
            service.enqueue(Messages.toQueue(client.queue(), ""));
            service.awaitEmptyOutbox();
        }
    }
}
