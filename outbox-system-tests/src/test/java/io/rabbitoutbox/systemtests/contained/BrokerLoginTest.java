package io.rabbitoutbox.systemtests.contained;

import static io.rabbitoutbox.systemtests.support.HostedBroker.SERVER;
import static io.rabbitoutbox.systemtests.support.Service.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.impl.CredentialsProvider;
import com.rabbitmq.client.impl.DefaultCredentialsRefreshService;
import io.rabbitoutbox.Codec;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.SetupException.Code;
import io.rabbitoutbox.amqp.Inspector;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.servers.RabbitServer;
import io.rabbitoutbox.servers.Servers;
import io.rabbitoutbox.servers.TcpProxy;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.HostedBroker;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.Stream;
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

    /** RabbitMQ 4 closes the connection. RabbitMQ 3 leaves it open, and refuses each message as if it were forbidden. */
    @Test
    void anExpiredTokenIsAnOutageThatSpendsNoAttempts() throws Exception {
        try (PlainClient client = new PlainClient(SERVER.uri());
                Service admin = new Service(Engine.H2, Rabbit.of(SERVER.uri()))) {
            String queue = client.queue();
            // Declared beforehand, so that the token lasts through the start.
            admin.start(admin.subscription(name).onAny(Codec.text(), (delivery, transaction) -> {}))
                    .close();
            Instant expiry = Instant.now().plusSeconds(5);
            AtomicReference<String> token = new AtomicReference<>(HostedBroker.token(expiry));
            Service relaying = admin.twin(
                    Rabbit.builder(SERVER.uri())
                            .credentials(() -> "", token::get)
                            .build(),
                    pool -> {});
            // On RabbitMQ 3 a login that only verifies meets no refusal before it publishes its retry copy.
            Service handling = admin.twin(
                    Rabbit.builder(SERVER.uri())
                            .credentials(() -> "", token::get)
                            .verifyOnly()
                            .build(),
                    pool -> {});
            Relay relay = relaying.start(relaying.relay().retryDelays());
            Subscription subscription =
                    handling.start(handling.subscription(name).onAny(Codec.text(), (delivery, transaction) -> {
                        if (delivery.attempt() == 1) {
                            throw new IOException();
                        }
                    }));

            eventually().until(() -> Instant.now().isAfter(expiry));
            client.publish("", name, PlainClient.withId("fails once"), "");
            admin.enqueue(Messages.numbered(5, n -> Messages.toQueue(queue, "")));
            eventually()
                    .until(() -> !admin.parked().isEmpty()
                            || Stream.of(relay.health(), subscription.health())
                                    .allMatch(health -> health.toString().contains("has not expired")));
            assertThat(admin.parked()).isEmpty();
            token.set(HostedBroker.token(expiry.plusSeconds(600)));

            admin.awaitEmptyOutbox();
            eventually().until(() -> handling.count("handled") == 1);
            assertThat(client.depth(queue)).isEqualTo(5);
            assertThat(admin.parked()).isEmpty();
        }
    }

    @Test
    void aProvidersTokenIsRenewedAfterARefusalAndThenOnTheOpenConnection() throws Exception {
        AtomicReference<Instant> expiry = new AtomicReference<>(Instant.now().minusSeconds(1));
        CredentialsProvider provider = new CredentialsProvider() {
            @Override
            public String getUsername() {
                return "";
            }

            @Override
            public String getPassword() {
                return HostedBroker.token(expiry.get());
            }

            @Override
            public Duration getTimeBeforeExpiration() {
                return Duration.between(Instant.now(), expiry.get());
            }

            @Override
            public void refresh() {
                expiry.set(Instant.now().plusSeconds(3));
            }
        };
        DefaultCredentialsRefreshService refresher =
                new DefaultCredentialsRefreshService.DefaultCredentialsRefreshServiceBuilder()
                        .refreshDelayStrategy(left -> Duration.ofSeconds(1))
                        .build();
        AtomicInteger sockets = new AtomicInteger();
        try (PlainClient client = new PlainClient(SERVER.uri());
                Service service = new Service(
                        Engine.H2,
                        Rabbit.builder(SERVER.uri())
                                .credentialsProvider(provider)
                                .credentialsRefreshService(refresher)
                                .customizeConnectionFactory(
                                        factory -> factory.setSocketConfigurator(socket -> sockets.incrementAndGet()))
                                .build())) {
            String queue = client.queue();
            Relay relay = service.own(service.relay().retryDelays().build()).start();
            eventually().until(() -> relay.health().isUp());
            Instant firstExpiry = expiry.get();
            int opened = sockets.get();

            eventually().until(() -> Instant.now().isAfter(firstExpiry));
            service.enqueue(Messages.toQueue(queue, ""));

            service.awaitEmptyOutbox();
            assertThat(client.depth(queue)).isOne();
            assertThat(sockets).hasValue(opened);
        } finally {
            refresher.close();
        }
    }

    @Test
    void aVirtualHostWithLimitInItsNameIsStillRefusedAtOnce() {
        assertRefused(
                Rabbit.builder(SERVER.uri()).virtualHost("limit"),
                "refused the virtual host 'limit'",
                Code.VIRTUAL_HOST);
    }

    @Test
    void hostsAreTriedInRandomOrder() {
        RabbitServer shared = Servers.rabbit();
        try (TcpProxy first = TcpProxy.to(shared.host(), shared.port());
                TcpProxy second = TcpProxy.to(shared.host(), shared.port())) {
            String uri = shared.uriVia(first.port())
                    .replace(":" + first.port(), ":" + first.port() + ",127.0.0.1:" + second.port());
            Set<Integer> ports = new HashSet<>();
            eventually().until(() -> {
                List<Socket> sockets = new CopyOnWriteArrayList<>();
                try (Rabbit rabbit = Rabbit.builder(uri)
                        .customizeConnectionFactory(factory -> factory.setSocketConfigurator(sockets::add))
                        .build()) {
                    rabbit.port(Inspector.class).ping();
                    ports.add(sockets.get(0).getPort());
                }
                return ports.equals(Set.of(first.port(), second.port()));
            });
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
        assertRefused(rabbit.tls(SERVER.sslContext()), "refused the login by certificate", Code.BROKER_LOGIN);
    }

    @Test
    void aReplacedSocketConfiguratorRunsAndHostNamesAreStillVerified() {
        AtomicReference<String> ran = new AtomicReference<>("no");
        assertRefused(
                Rabbit.builder(SERVER.tlsUri().replace("localhost", "127.0.0.1"))
                        .tls(SERVER.sslContext())
                        .customizeConnectionFactory(factory -> factory.setSocketConfigurator(socket -> ran.set("yes"))),
                "subject alternative name",
                Code.BROKER_LOGIN);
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

    private static void assertRefused(Rabbit.Builder rabbit, String cause, Code code) {
        try (Service service = new Service(Engine.H2, rabbit.build())) {
            assertThatThrownBy(() -> service.start(service.relay()))
                    .hasMessageContaining(cause)
                    .isInstanceOfSatisfying(
                            SetupException.class,
                            refusal -> assertThat(refusal.code()).isEqualTo(code));
        }
    }
}
