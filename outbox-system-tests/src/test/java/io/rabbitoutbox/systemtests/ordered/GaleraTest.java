package io.rabbitoutbox.systemtests.ordered;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.servers.GaleraCluster;
import io.rabbitoutbox.servers.Servers;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.util.List;
import java.util.Random;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;

/** A cluster whose nodes all take writes, and whose row locks do not reach from one node to another. */
class GaleraTest {
    @Test
    void writersOnSeveralNodesKeepTheirCommitOrderAndARelayMustStayOnOne() throws Exception {
        try (GaleraCluster cluster = GaleraCluster.start();
                PlainClient client = new PlainClient()) {
            List<Database> nodes = cluster.newDatabase();
            try (Service one = on(nodes.get(0));
                    Service two = on(nodes.get(1));
                    Connection slow = one.begin()) {
                String queue = client.queue();
                List<PlainClient.Got> got = client.listen(queue);
                one.enqueue(Messages.toQueue(queue, "m0").withOrderingKey("k"));
                Service.eventually().until(() -> two.rows("outbox_key") == 1);

                Message last = Messages.toQueue(queue, "m2").withOrderingKey("k");
                one.outbox.enqueue(slow, last);
                two.enqueue(
                        Messages.toQueue(queue, "unordered"),
                        Messages.toQueue(queue, "m1").withOrderingKey("k"));
                assertThat(catchThrowable(slow::commit)).isNotNull().matches(JdbcStore::isRetryable);
                Service.eventually().until(() -> one.rows("outbox_message") == 3);
                one.enqueue(last);
                one.start(one.relay()).close();
                Service.eventually()
                        .untilAsserted(() -> assertThat(PlainClient.texts(got)).containsSubsequence("m0", "m1", "m2"));

                Random random = new Random(1);
                DataSource spread = (DataSource) Proxy.newProxyInstance(
                        getClass().getClassLoader(),
                        new Class<?>[] {DataSource.class},
                        (proxy, method, arguments) -> (random.nextBoolean() ? one : two).pool.getConnection());
                Relay relay = one.own(
                                Relay.builder(JdbcStore.of(spread), one.rabbit).build())
                        .start();
                Service.eventually()
                        .untilAsserted(
                                () -> assertThat(relay.health().toString()).contains("several database servers"));
            }
        }
    }

    private static Service on(Database node) {
        return new Service(Engine.MARIADB, node, Rabbit.of(Servers.rabbit().uri()), pool -> {});
    }
}
