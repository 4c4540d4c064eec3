package io.rabbitoutbox.systemtests.neverlost;

import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.servers.DatabaseServer;
import io.rabbitoutbox.servers.Fault;
import io.rabbitoutbox.servers.RabbitServer;
import io.rabbitoutbox.servers.Servers;
import io.rabbitoutbox.servers.TcpProxy;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** A replica that lags is promoted, and gives out ids again that the relay has seen. */
class FailoverTest {
    @AutoClose
    private final PlainClient client = new PlainClient();

    private volatile CompletableFuture<Boolean> databaseAnswers = CompletableFuture.completedFuture(true);

    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#SERVERS")
    void allThatTheNewPrimaryCommitsIsSentInOrder(Engine engine) throws Exception {
        RabbitServer broker = Servers.rabbit();
        try (DatabaseServer server = switch (engine) {
                    case POSTGRES -> DatabaseServer.startPostgresForFailover();
                    case MARIADB -> DatabaseServer.startMariadbForFailover();
                    default -> DatabaseServer.startMysqlForFailover();
                };
                TcpProxy toBroker = TcpProxy.to(broker.host(), broker.port());
                Service service = new Service(
                        engine, server.newDatabase(), Rabbit.of(broker.uriVia(toBroker.port())), pool -> {})) {
            String queue = client.queue();
            List<PlainClient.Got> got = client.listen(queue);
            TcpProxy toReplica = server.startReplica();
            service.start(Relay.builder(JdbcStore.of(pausable(service.pool)), service.rabbit));
            server.awaitReplica();

            // The relay gets the confirms of rows that the replica lacks, and then waits for a connection to delete
            // them.
            Fault lag = toReplica.silence();
            try (Fault noConfirms = toBroker.silence()) {
                service.enqueue(Messages.numbered(100, n -> Messages.toQueue(queue, "old" + n)));
                Thread.sleep(700);
                databaseAnswers = new CompletableFuture<>();
            }
            Service.eventually().until(() -> got.size() == 100);
            server.failOver();
            lag.close();
            service.pool.getHikariPoolMXBean().softEvictConnections();
            assertThat(service.rows("outbox_message")).isZero();
            service.enqueue(Messages.numbered(
                    150, n -> Messages.toQueue(queue, "new" + n).withOrderingKey("k")));
            databaseAnswers.complete(true);

            service.awaitEmptyOutbox();
            Service.eventually()
                    .untilAsserted(() -> assertThat(Messages.firstArrivals(PlainClient.texts(got), "new"))
                            .isEqualTo(Messages.labels("new", 150)));
        } finally {
            databaseAnswers.complete(true);
        }
    }

    /** Like a pool during a failover, it makes its callers wait and shows them no error. */
    private DataSource pausable(DataSource pool) {
        return (DataSource) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {DataSource.class}, (proxy, method, arguments) -> {
                    databaseAnswers.join();
                    return pool.getConnection();
                });
    }
}
