package io.rabbitoutbox.servers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.MessageProperties;
import java.net.ConnectException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RabbitServerTest {
    private static RabbitServer rabbit;

    @BeforeAll
    static void start() {
        rabbit = RabbitServer.startPrivate(
                RabbitOptions.defaults().withConfig("channel_max = 77").withTls("localhost"));
    }

    @AfterAll
    static void close() {
        rabbit.close();
    }

    @Test
    void servesTlsWithTheExtraConfiguration() throws Exception {
        ConnectionFactory factory = new ConnectionFactory();
        factory.useSslProtocol(rabbit.sslContext());
        factory.enableHostnameVerification();
        factory.setUri(rabbit.tlsUri());
        try (Connection connection = factory.newConnection()) {
            assertThat(connection.getPort()).isEqualTo(rabbit.tlsPort());
            assertThat(connection.getChannelMax()).isEqualTo(77);
        }
    }

    @Test
    void keepsAConfirmedMessageThroughKillAndRestart() throws Exception {
        try (Connection connection = connect(rabbit.uri())) {
            connection.createChannel().queueDeclare("kept", true, false, false, null);
        }
        // The broker answers a declaration before it is on disk, so a kill just after it can lose the queue.
        rabbit.restart();
        try (Connection connection = connect(rabbit.uri())) {
            Channel channel = connection.createChannel();
            channel.confirmSelect();
            channel.basicPublish("", "kept", MessageProperties.PERSISTENT_BASIC, new byte[] {7});
            channel.waitForConfirmsOrDie(10_000);
        }

        rabbit.kill();
        assertThatThrownBy(() -> connect(rabbit.uri())).isInstanceOf(ConnectException.class);
        rabbit.restart();

        try (Connection connection = connect(rabbit.uri())) {
            assertThat(connection.createChannel().basicGet("kept", true).getBody())
                    .containsExactly(7);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"memory", "disk"})
    void anAlarmBlocksPublishersWhileItLasts(String resource) throws Exception {
        try (Connection connection = connect(rabbit.uri())) {
            AtomicBoolean blocked = new AtomicBoolean();
            connection.addBlockedListener(reason -> blocked.set(reason.contains(resource)), () -> blocked.set(false));
            Channel channel = connection.createChannel();
            try (Fault alarm = resource.equals("memory") ? rabbit.memoryAlarm() : rabbit.diskAlarm()) {
                channel.basicPublish("", "nowhere", null, new byte[1]);
                await().untilTrue(blocked);
            }
            await().untilFalse(blocked);
        }
    }

    @Test
    void anAddedUserHasOnlyTheGivenPermissions() throws Exception {
        String owner = rabbit.addVhost("a b/c");
        String reader = rabbit.addUser("reader", "p@ss:+ word", "a b/c", "^$", "^$", ".*");

        try (Connection asOwner = connect(owner);
                Connection asReader = connect(reader)) {
            asOwner.createChannel().queueDeclare("q", true, false, false, null);
            Channel channel = asReader.createChannel();
            assertThat(channel.basicGet("q", true)).isNull();
            assertThatThrownBy(() -> channel.queueDelete("q")).hasStackTraceContaining("ACCESS_REFUSED");
        }
    }

    @Test
    void aSharedHandleCannotBreakTheBroker() throws Exception {
        RabbitServer shared = RabbitServer.shared(AmqpAddress.parse(rabbit.uri()));

        assertThatThrownBy(shared::kill).hasMessageContaining("startPrivate");
        shared.close();

        try (TcpProxy proxy = TcpProxy.to(shared.host(), shared.port());
                Connection connection = connect(shared.uriVia(proxy.port()))) {
            assertThat(connection.getPort()).isEqualTo(proxy.port());
        }
    }

    private static Connection connect(String uri) throws Exception {
        ConnectionFactory factory = new ConnectionFactory();
        factory.setUri(uri);
        factory.setAutomaticRecoveryEnabled(false);
        return factory.newConnection();
    }
}
