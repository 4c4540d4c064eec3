package io.rabbitoutbox.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.ArgumentMatchers.argThat;
import static org.mockito.Mockito.atLeastOnce;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.verify;

import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.DefaultSaslConfig;
import com.rabbitmq.client.impl.CredentialsProvider;
import com.rabbitmq.client.impl.CredentialsRefreshService;
import com.rabbitmq.client.impl.DefaultCredentialsProvider;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.amqp.Inspector;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.servers.Fault;
import io.rabbitoutbox.servers.RabbitOptions;
import io.rabbitoutbox.servers.RabbitServer;
import io.rabbitoutbox.servers.TcpProxy;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.Unroutable;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.diagnostics.FailureAnalyzer;
import org.springframework.boot.ssl.SslBundleRegistry;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.core.io.support.SpringFactoriesLoader;

/** Against one broker whose certificate is for 127.0.0.1 alone, and whose users may each enter only one virtual host. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class BrokerAddressTest {
    private static final String PASSWORD = "s3cret+%zz";
    private RabbitServer rabbit;

    @BeforeAll
    void start() {
        rabbit = RabbitServer.startPrivate(
                RabbitOptions.defaults().withTls("127.0.0.1").withCertificateLogin());
        rabbit.addVhost("shop");
        rabbit.addUser("clerk", PASSWORD, "shop", ".*", ".*", ".*");
        rabbit.addUser("porter", PASSWORD, "/", ".*", ".*", ".*");
    }

    @AfterAll
    void stop() {
        rabbit.close();
    }

    private Host host(int port) {
        return Host.of(Greeting.Type.class, Greeting.Listener.class)
                .with("spring.rabbitmq.addresses", null)
                .with("spring.rabbitmq.host", rabbit.host())
                .with("spring.rabbitmq.port", port)
                .with("spring.rabbitmq.username", "clerk")
                .with("spring.rabbitmq.password", PASSWORD)
                .with("spring.rabbitmq.virtual-host", "shop");
    }

    private Host trusting() {
        return host(rabbit.tlsPort())
                .with(
                        "spring.ssl.bundle.pem.broker.truststore.certificate",
                        rabbit.caCertificate().toUri())
                .with("spring.rabbitmq.ssl.bundle", "broker");
    }

    private static void assertWorks(Host host) {
        try (Host started = host.start()) {
            Greeting.assertArrives(started);
        }
    }

    private static void assertRefused(Host host, String message) {
        assertThatThrownBy(host::start)
                .hasRootCauseInstanceOf(SetupException.class)
                .hasStackTraceContaining(message)
                .rootCause()
                .hasMessageNotContaining("s3cret");
    }

    @Test
    void takesHostPortLoginAndVirtualHost() {
        assertWorks(host(rabbit.port())
                .with("spring.rabbitmq.requested-heartbeat", 20)
                .with("spring.rabbitmq.connection-timeout", "30s"));
    }

    @Test
    void addressesWinAndAreEachTried() {
        try (TcpProxy dead = TcpProxy.to(rabbit.host(), rabbit.port());
                Fault outage = dead.refuse()) {
            assertWorks(host(dead.port())
                    .with("spring.rabbitmq.password", "wrong")
                    .with("spring.rabbitmq.virtual-host", "wrong")
                    .with(
                            "spring.rabbitmq.addresses",
                            "amqp://clerk:%s@%s:%d/shop,%s:%d"
                                    .formatted(PASSWORD, rabbit.host(), dead.port(), rabbit.host(), rabbit.port())));
        }
    }

    @Test
    void anAddressMaySpellASlashAsAUriDoes() {
        assertWorks(host(rabbit.port())
                .with("spring.rabbitmq.addresses", "amqp://%s:%d/%%2F".formatted(rabbit.host(), rabbit.port()))
                .with("spring.rabbitmq.username", "porter"));
    }

    @Test
    void aServiceConnectionWins() throws ReflectiveOperationException {
        Class<?> type = bootClass("RabbitConnectionDetails");
        Object address = Class.forName(type.getName() + "$Address")
                .getConstructor(String.class, int.class)
                .newInstance(rabbit.host(), rabbit.port());
        Map<String, Object> answers = Map.of(
                "getAddresses",
                List.of(address),
                "getUsername",
                "clerk",
                "getPassword",
                PASSWORD,
                "getVirtualHost",
                "shop",
                "hashCode",
                1);
        Object details = Proxy.newProxyInstance(
                type.getClassLoader(),
                new Class<?>[] {type},
                (proxy, method, arguments) -> answers.get(method.getName()));
        assertWorks(host(rabbit.tlsPort())
                .with("spring.rabbitmq.password", "wrong")
                .with("spring.rabbitmq.virtual-host", "wrong")
                .withBean("serviceConnection", type, details));
    }

    @Test
    void trustsAnSslBundle() {
        assertWorks(trusting());
    }

    @Test
    void trustsATrustStore(@TempDir Path folder) throws IOException, GeneralSecurityException {
        KeyStore store = KeyStore.getInstance("JKS");
        store.load(null, null);
        Path file = folder.resolve("trust.jks");
        try (InputStream in = Files.newInputStream(rabbit.caCertificate());
                var out = Files.newOutputStream(file)) {
            store.setCertificateEntry(
                    "ca", CertificateFactory.getInstance("X.509").generateCertificate(in));
            store.store(out, "changeit".toCharArray());
        }
        assertWorks(host(rabbit.tlsPort())
                .with("spring.rabbitmq.ssl.enabled", true)
                .with("spring.rabbitmq.ssl.trust-store", file.toUri())
                .with("spring.rabbitmq.ssl.trust-store-password", "changeit"));
    }

    @Test
    void refusesAnUntrustedCertificate() {
        assertRefused(
                host(rabbit.tlsPort()).with("spring.rabbitmq.ssl.enabled", true), "certificate that was not accepted");
    }

    @Test
    void refusesACertificateForAnotherName() {
        assertRefused(trusting().with("spring.rabbitmq.host", "localhost"), "certificate that was not accepted");
    }

    @Test
    void aFailedStartIsReportedWithTheRemedyInProperties() {
        rabbit.addUser("reader", PASSWORD, "shop", "^$", ".*", ".*");

        assertThat(report(host(rabbit.port()).with("outbox.migrate", false))).contains("Set outbox.migrate");
        assertThat(report(host(rabbit.port()).with("spring.rabbitmq.virtual-host", "absent")))
                .contains("'absent'", "Check spring.rabbitmq.virtual-host");
        assertThat(report(host(rabbit.port()).with("spring.rabbitmq.username", "reader")))
                .contains("ACCESS_REFUSED", "outbox.amqp.verify-only");
    }

    private static String report(Host host) {
        Throwable failure = catchThrowable(host::start);
        return SpringFactoriesLoader.forDefaultResourceLocation()
                .load(FailureAnalyzer.class, (type, name, needsArguments) -> {})
                .stream()
                .flatMap(analyzer -> Stream.ofNullable(analyzer.analyze(failure)))
                .findFirst()
                .orElseThrow()
                .getDescription();
    }

    @Test
    void takesTheLoginFromACredentialsProviderAndRegistersItForRefreshing() {
        CredentialsProvider expiring = new DefaultCredentialsProvider("clerk", PASSWORD) {
            @Override
            public Duration getTimeBeforeExpiration() {
                return Duration.ofHours(1);
            }
        };
        CredentialsRefreshService service = mock(CredentialsRefreshService.class);
        assertWorks(host(rabbit.port())
                .with("spring.rabbitmq.password", "wrong")
                .withBean("provider", CredentialsProvider.class, expiring)
                .withBean("service", CredentialsRefreshService.class, service));
        verify(service, atLeastOnce()).register(argThat(given -> PASSWORD.equals(given.getPassword())), any());
    }

    @Test
    void customizersComeAfterTheProperties() throws ClassNotFoundException {
        List<Object> seen = new CopyOnWriteArrayList<>();
        assertWorks(customized(
                host(rabbit.port())
                        .with("spring.rabbitmq.password", "wrong")
                        .with("spring.rabbitmq.requested-channel-max", 77)
                        .with("spring.rabbitmq.channel-rpc-timeout", "45s"),
                factory -> {
                    seen.addAll(List.of(factory.getRequestedChannelMax(), factory.getChannelRpcTimeout()));
                    factory.setPassword(PASSWORD);
                }));
        assertThat(seen).containsExactly(77, 45_000);
    }

    @Test
    void aCustomizerThatWouldBreakAGuaranteeIsRefusedByName() throws ClassNotFoundException {
        assertThat(report(customized(host(rabbit.port()), factory -> factory.setAutomaticRecoveryEnabled(true))))
                .contains("ConnectionFactoryCustomizer beans [tuning]", "automatic recovery");
    }

    @Test
    void logsInByTheCertificateOfABundle() throws ClassNotFoundException {
        assertWorks(withClientCertificate().with("outbox.amqp.certificate-login", true));
        assertWorks(customized(withClientCertificate(), factory -> factory.setSaslConfig(DefaultSaslConfig.EXTERNAL)));
    }

    @Test
    void aReloadedBundleComesIntoUse() {
        Host host = trusting()
                .with("spring.rabbitmq.ssl.bundle", "rotating")
                .with(
                        "spring.ssl.bundle.pem.rotating.truststore.certificate",
                        rabbit.clientCertificate().toUri())
                .with("outbox.startup-timeout", "0s");
        try (Host started = host.start()) {
            OutboxRuntime runtime = started.bean(OutboxRuntime.class);
            Host.eventually().until(() -> runtime.health().toString().contains("certificate that was not accepted"));
            started.bean(SslBundleRegistry.class)
                    .updateBundle("rotating", started.bean(SslBundles.class).getBundle("broker"));
            Host.eventually()
                    .until(() -> runtime.health().values().stream()
                            .allMatch(health -> health.problems().isEmpty()));
        }
    }

    @Test
    void keepsToTheCiphersOfABundle() {
        Host host = trusting()
                .with("spring.ssl.bundle.pem.broker.options.ciphers", "TLS_RSA_WITH_AES_128_CBC_SHA")
                .with("outbox.startup-timeout", "0s");
        try (Host started = host.start()) {
            Host.eventually()
                    .untilAsserted(() -> assertThat(started.bean(OutboxRuntime.class)
                                    .health()
                                    .get("relay")
                                    .problems())
                            .anyMatch(problem -> problem.contains("cannot be reached")));
        }
    }

    @Test
    void anUnknownAlgorithmOfAStoreIsRefusedByName() {
        assertRefused(
                host(rabbit.tlsPort())
                        .with("spring.rabbitmq.ssl.enabled", true)
                        .with("spring.rabbitmq.ssl.trust-store-algorithm", "Nonesuch"),
                "trust-store-algorithm");
    }

    private Host withClientCertificate() {
        return trusting()
                .with("spring.rabbitmq.password", "wrong")
                .with("spring.rabbitmq.virtual-host", "/")
                .with(
                        "spring.ssl.bundle.pem.broker.keystore.certificate",
                        rabbit.clientCertificate().toUri())
                .with(
                        "spring.ssl.bundle.pem.broker.keystore.private-key",
                        rabbit.clientKey().toUri());
    }

    private static Host customized(Host host, Consumer<ConnectionFactory> step) throws ClassNotFoundException {
        Class<?> type = bootClass("ConnectionFactoryCustomizer");
        return host.withBean("tuning", type, mock(type, call -> {
            step.accept(call.getArgument(0));
            return null;
        }));
    }

    private static Class<?> bootClass(String name) throws ClassNotFoundException {
        return Class.forName("org.springframework.boot."
                + (SpringBootVersion.getVersion().startsWith("3") ? "autoconfigure.amqp." : "rabbitmq.autoconfigure.")
                + name);
    }

    @Test
    void aStartThatFailsAfterCreatingTheCaptureQueueDoesNotDenyIt() {
        Host host = host(rabbit.port());
        try (Rabbit other = Rabbit.of(rabbit.uri("clerk", PASSWORD, "shop"))) {
            other.ports().declare(Exchange.topic(host.unique).withUnroutable(Unroutable.RETRY));
            assertThat(report(host)).contains("alternate-exchange").doesNotContain("Nothing was changed");
            assertThat(other.port(Inspector.class).depth(host.unique + ".capture"))
                    .isPresent();
        }
    }

    @Test
    void aWrongPasswordFailsTheStart() {
        assertRefused(host(rabbit.port()).with("spring.rabbitmq.password", "s3cret-but-wrong"), "refused the login");
    }
}
