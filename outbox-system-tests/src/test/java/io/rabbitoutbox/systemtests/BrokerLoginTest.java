package io.rabbitoutbox.systemtests;

import static io.rabbitoutbox.systemtests.HostedBroker.SERVER;
import static io.rabbitoutbox.systemtests.Service.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.rabbitmq.client.ConnectionFactory;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.servers.TcpProxy;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import javax.net.SocketFactory;
import org.junit.jupiter.api.Test;

/** Logins that change or expire, client certificates, and changes to the client's factory. */
class BrokerLoginTest {
    private final String name = Service.unique("login");

    @Test
    void aRotatedPasswordIsReadAtTheNextConnect() throws Exception {
        String uri = HostedBroker.addTenant(name);
        AtomicReference<Optional<String>> password = new AtomicReference<>(Optional.of("secret"));
        try (TcpProxy proxy = TcpProxy.to(SERVER.host(), SERVER.port());
                PlainClient client = new PlainClient(uri);
                Service service = new Service(
                        Engine.H2,
                        Rabbit.builder(SERVER.uriVia(proxy.port()))
                                .virtualHost(name)
                                .credentials(() -> name, () -> password.get().orElseThrow())
                                .build())) {
            String queue = client.queue();
            Relay relay = service.start(service.relay());

            HostedBroker.setPassword(name, "rotated");
            proxy.cut();
            service.enqueue(Messages.toQueue(queue, ""));
            eventually().until(() -> relay.health().toString().contains("refused the login"));
            password.set(Optional.empty());
            eventually().until(() -> relay.health().toString().contains("cannot be had"));
            password.set(Optional.of("rotated"));

            service.awaitEmptyOutbox();
            assertThat(client.depth(queue)).isOne();
        }
    }

    @Test
    void aClientCertificateLogsInWithoutAPassword() throws Exception {
        Rabbit.Builder rabbit = Rabbit.builder("amqps://localhost:" + SERVER.tlsPort())
                .credentials("nobody", "")
                .certificateLogin();
        try (PlainClient client = new PlainClient(SERVER.uri());
                Service service = new Service(
                        Engine.H2,
                        rabbit.tls(SERVER.sslContextWithClientCertificate()).build())) {
            String queue = client.queue();
            service.start(service.relay());
            service.enqueue(Messages.toQueue(queue, ""));
            service.awaitEmptyOutbox();
            assertThat(client.depth(queue)).isOne();
        }
        assertRefused(rabbit.tls(SERVER.sslContext()), "refused the login by certificate");
    }

    @Test
    void aReplacedSocketConfiguratorRunsAndHostNamesAreStillVerified() {
        AtomicReference<String> ran = new AtomicReference<>("no");
        assertRefused(
                Rabbit.builder(SERVER.tlsUri().replace("localhost", "127.0.0.1"))
                        .tls(SERVER.sslContext())
                        .customizeConnectionFactory(factory -> factory.setSocketConfigurator(socket -> ran.set("yes"))),
                "subject alternative name");
        assertThat(ran).hasValue("yes");
    }

    @Test
    @SuppressWarnings("deprecation") // Programs still turn on NIO.
    void changesThatWouldBreakAGuaranteeAreRefusedByName() {
        Map<String, Consumer<ConnectionFactory>> changes = Map.of(
                "automatic recovery", factory -> factory.setAutomaticRecoveryEnabled(true),
                "NIO", ConnectionFactory::useNio,
                "Netty", ConnectionFactory::netty,
                "TLS", factory -> factory.setSocketFactory(SocketFactory.getDefault()),
                "host", factory -> factory.setHost("127.0.0.1"),
                "virtual host", factory -> factory.setVirtualHost("other"));
        changes.forEach((named, change) -> assertThatThrownBy(() -> Rabbit.builder(SERVER.tlsUri())
                        .customizeConnectionFactory(change)
                        .build())
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(named));
    }

    private static void assertRefused(Rabbit.Builder rabbit, String cause) {
        try (Service service = new Service(Engine.H2, rabbit.build())) {
            assertThatThrownBy(() -> service.start(service.relay())).hasMessageContaining(cause);
        }
    }
}
