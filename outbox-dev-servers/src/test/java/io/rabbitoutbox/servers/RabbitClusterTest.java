package io.rabbitoutbox.servers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.MessageProperties;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;

class RabbitClusterTest {
    @Test
    void aQuorumQueueOutlivesItsLeader() throws Exception {
        try (RabbitCluster cluster = RabbitCluster.start(3, RabbitOptions.defaults())) {
            RabbitServer leader = cluster.nodes().get(2);
            try (Connection connection = connect(leader)) {
                Channel channel = connection.createChannel();
                channel.queueDeclare("kept", true, false, false, Map.of("x-queue-type", "quorum"));
                channel.confirmSelect();
                channel.basicPublish("", "kept", MessageProperties.PERSISTENT_BASIC, new byte[] {7});
                channel.waitForConfirmsOrDie(30_000);
            }
            assertThat(cluster.leaderOf("kept")).isSameAs(leader);

            leader.kill();

            await().atMost(Duration.ofSeconds(60)).ignoreExceptions().untilAsserted(() -> {
                try (Connection connection = connect(cluster.nodes().get(0))) {
                    assertThat(connection
                                    .createChannel()
                                    .basicGet("kept", false)
                                    .getBody())
                            .containsExactly(7);
                }
            });
        }
    }

    private static Connection connect(RabbitServer node) throws Exception {
        ConnectionFactory factory = new ConnectionFactory();
        factory.setUri(node.uri());
        factory.setAutomaticRecoveryEnabled(false);
        return factory.newConnection();
    }
}
