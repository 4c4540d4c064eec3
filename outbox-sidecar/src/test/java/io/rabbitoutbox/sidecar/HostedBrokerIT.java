package io.rabbitoutbox.sidecar;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.amqp.Inspector;
import io.rabbitoutbox.servers.Fault;
import io.rabbitoutbox.servers.RabbitOptions;
import io.rabbitoutbox.servers.RabbitServer;
import io.rabbitoutbox.sidecar.status.Connections;
import io.rabbitoutbox.sidecar.text.Json;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.WorkQueue;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A broker with policies, alarms, the management plugin and client certificates. Each test has its own names on it. */
class HostedBrokerIT {
    private static final String TOPOLOGY = """
            exchanges:
              orders: {delays: [30m]}
              strict: {type: headers, unroutable: retry}
            queues:
              billing:
                needs-consumer: false
                bindings: [{exchange: orders, key: order.*}, {exchange: strict, all-headers: {kind: a}}]
            """;
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private static RabbitServer rabbit;
    private static URI management;

    @TempDir
    Path folder;

    @AutoClose
    Site site;

    @BeforeAll
    static void startBroker() {
        rabbit = RabbitServer.startPrivate(RabbitOptions.defaults()
                .withTls("127.0.0.1")
                .withCertificateLogin()
                .withPlugins("rabbitmq_management")
                .withConfig("collect_statistics_interval = 200")
                .withAdvancedConfig("[{rabbit, [{quorum_tick_interval, 200}]}]."));
        management = URI.create(rabbit.managementUrl());
        Site.eventually().ignoreExceptions().untilAsserted(() -> api("GET", "overview", Map.of()));
    }

    @AfterAll
    static void stopBroker() {
        rabbit.close();
    }

    @BeforeEach
    void createSite() throws Exception {
        site = Site.withoutBroker(Site.Engine.POSTGRES, folder).migrated();
        api("PUT", "vhosts/" + site.name, Map.of());
        setUser("hunter2", "management");
        permit(".*");
        site.environment.put("OUTBOX_AMQP_URI", rabbit.uri(site.name, "hunter2", site.name));
    }

    @Test
    void theDoctorAndTheDashboardNamePoliciesMissingBindingsAndUnacknowledgedMessages() throws Exception {
        site.configure(TOPOLOGY);
        site.environment.put("OUTBOX_AMQP_MANAGEMENT_URL", managementWithoutLogin() + "/#/queues");
        Connections service = site.service();
        declare(service);
        CountDownLatch finish = new CountDownLatch(1);
        site.own(Subscription.builder("audit", service.store, service.rabbit.orElseThrow())
                        .queue(WorkQueue.quorum("audit").boundTo(Exchange.topic("orders"), "#"))
                        .retryDelays(Duration.ofSeconds(45))
                        .onAnyExternal(Codec.bytes(), delivery -> finish.await())
                        .build())
                .start()
                .awaitReady(Duration.ofSeconds(60));
        site.own(finish::countDown);
        site.environment.put("OUTBOX_WATCH_QUEUES", "audit");
        // So that the sidecar does not mend the bindings that are removed below.
        site.environment.put("OUTBOX_AMQP_VERIFY_ONLY", "true");
        RunningJar sidecar = site.start("run");
        Http http = sidecar.http().awaitReady();
        site.insert("orders", "order.placed", "a");
        site.insert("orders", "order.placed", "b");
        policy(
                "policies",
                "harmless",
                "^(audit|orders\\.capture)$",
                Map.of("dead-letter-exchange", "x", "dead-letter-routing-key", "y", "overflow", "reject-publish"));
        awaitDoctor(0, "no policy endangers", "queue 'audit': 2 messages delivered and unacknowledged");

        policy("policies", "tidy", "^audit\\.retry", Map.of("expires", 86_400_000, "message-ttl", 1000));
        policy("operator-policies", "caps", "^(audit\\.retry|billing)", Map.of("max-length", 5000));
        policy(
                "policies",
                "reroute",
                "^orders\\.delay",
                Map.of("dead-letter-routing-key", "lost", "overflow", "drop-head"));
        policy("policies", "poison", "^audit\\.due$", Map.of("delivery-limit", 3));
        policy("policies", "aside", "^strict$", Map.of("alternate-exchange", "elsewhere"));
        api("DELETE", "bindings/" + site.name + "/e/orders/q/billing/order.*", Map.of());
        api("DELETE", "bindings/" + site.name + "/e/orders.delay.30m/q/orders.delay.30m/~", Map.of());
        awaitDoctor(
                1,
                "FAIL  policy 'tidy' or operator policy 'caps': it sets expires to 86400000 on 'audit.retry.45s'",
                "warn  policy 'aside': it applies to exchange 'strict', and this login may not read it");

        setUser("hunter2", "administrator");
        String report = awaitDoctor(
                1,
                "FAIL  policy 'tidy': it sets expires to 86400000 on 'audit.retry.45s'",
                "FAIL  policy 'tidy': it sets message-ttl to 1000 on 'audit.retry.45s'. Retries",
                "warn  operator policy 'caps': it sets max-length to 5000 on 'audit.retry.45s', 'billing'. ",
                "FAIL  operator policy 'caps': it sets max-length to 5000 on 'billing.dead'. Such a queue drops",
                "FAIL  policy 'reroute': it sets dead-letter-routing-key to \"lost\" on 'orders.delay.30m'",
                "FAIL  policy 'reroute': it sets overflow to \"drop-head\" on 'orders.delay.30m'",
                "FAIL  policy 'poison': it sets delivery-limit to 3 on 'audit.due'",
                "FAIL  policy 'aside': it sets alternate-exchange to \"elsewhere\" on exchange 'strict'",
                "FAIL  queue 'billing': it is not bound to exchange 'orders' with the key 'order.*'",
                "FAIL  queue 'orders.delay.30m': it is not bound to exchange 'orders.delay.30m'");
        assertThat(report).doesNotContain("harmless", "the headers", "hunter2");

        Browser browser = site.own(new Browser());
        browser.open(http.url());
        browser.awaitText(
                "#attention",
                "policy 'tidy': it sets expires",
                "operator policy 'caps'",
                "not bound to exchange 'orders'");
        browser.click("#menu a", "Subscriptions");
        browser.awaitTexts("#subscriptions tbody tr:first-child [data-title='With consumers']", "2");
        assertThat(browser.complaints()).isEmpty();
        assertThat(http.get("/health/ready").status()).isEqualTo(200);
        assertThat(sidecar.log() + http.get("/api/state").body()).doesNotContain("hunter2");
    }

    @Test
    void aManagementApiThatRefusesIsNamedWithoutThePassword() {
        site.environment.put(
                "OUTBOX_AMQP_MANAGEMENT_URL", managementWithoutLogin().replace("//", "//me:hunter2@"));
        assertThat(awaitDoctor(1, "FAIL  management", "give the user the tag management"))
                .doesNotContain("hunter2");

        site.environment.put("OUTBOX_AMQP_URI", rabbit.tlsUri());
        site.environment.put("OUTBOX_AMQP_MANAGEMENT_URL", managementWithoutLogin());
        assertThat(site.cli("doctor").err()).contains("password without TLS");
    }

    @Test
    void aQueueNamedLikeAnErrorCodeIsJudgedByWhatHappened() throws Exception {
        site.configure("queues: {NOT_FOUND: {}}");
        awaitDoctor(0, "The run command declares it.");
        declare(site.service());
        awaitDoctor(0, "it exists as described");
        permit("^$");
        assertThat(awaitDoctor(1, "ACCESS_REFUSED")).doesNotContain("The run command declares it.");
    }

    @Test
    void aRotatedPasswordIsReadWhenTheBrokerIsReachedAgain() throws Exception {
        site.configure(TOPOLOGY);
        Path file = Files.writeString(folder.resolve("uri"), site.environment.remove("OUTBOX_AMQP_URI"));
        site.environment.put("OUTBOX_AMQP_URI_FILE", file.toString());
        Http http = site.start("run").http().awaitReady();

        setUser("second", "management");
        rabbit.ctl("close_all_user_connections", site.name, "rotated");
        http.awaitNotReady("refused the login");
        site.insert("orders", "order.placed", "a");
        Files.writeString(file, rabbit.uri(site.name, "second", site.name) + "\n");
        site.awaitCount("outbox_message", 0);
        http.awaitReady();
        assertThat(site.count("outbox_parked")).isZero();
    }

    @Test
    void logsInByACertificateThatIsReadForEachConnection() throws Exception {
        Path certificate = folder.resolve("client.pem");
        Path key = folder.resolve("client.key");
        openssl(
                "req",
                "-x509",
                "-newkey",
                "rsa:2048",
                "-nodes",
                "-subj",
                "/CN=stranger",
                "-keyout",
                key,
                "-out",
                certificate);
        openssl("rsa", "-in", key, "-traditional", "-out", key);
        site.environment.put("OUTBOX_AMQP_URI", "amqps://127.0.0.1:" + rabbit.tlsPort());
        site.configure("amqp: {certificate-login: true, tls: {certificate: client.pem, key: client.key, ca: '%s'}}"
                .formatted(rabbit.caCertificate()));
        Http http = site.start("run").http();
        http.awaitNotReady("The broker at");

        Files.writeString(
                certificate,
                "\uFEFF" + Files.readString(rabbit.clientCertificate()).replace("\n", "\r\n"));
        Files.writeString(key, Files.readString(rabbit.clientKey()));
        http.awaitReady();

        openssl("ec", "-in", rabbit.clientKey(), "-out", key);
        assertThat(key).content().contains("BEGIN EC PRIVATE KEY");
        awaitDoctor(0, "broker: connected");
        Files.writeString(key, "hunter2");
        assertThat(site.cli("doctor").err())
                .contains("amqp.tls.key: the file holds no private key")
                .doesNotContain("hunter2");
    }

    @Test
    void anObserverRelaysNothingAndBothItAndARelayNameABrokerAlarm() throws Exception {
        site.environment.put("OUTBOX_AMQP_URI", rabbit.uri());
        site.configure(WorkerIT.QUEUE.replace("bindings:", "needs-consumer: false\n    bindings:"));
        site.sql(
                "INSERT INTO outbox_message (exchange, routing_key, payload, created_at) VALUES (?, '', 'x', now() - interval '1 minute')",
                site.name);
        Http relay;
        try (Fault alarm = rabbit.memoryAlarm()) {
            Http observer = site.start("run", "--observe-only").http();
            observer.awaitNotReady("No relay is connected");
            observer.awaitNotReady("has blocked publishing");
            observer.awaitMetrics(
                    "outbox_pending_messages{outbox=\"outbox\"} 1.0", "outbox_relays{outbox=\"outbox\"} 0.0");
            assertThat(site.service().rabbit.orElseThrow().port(Inspector.class).hasExchange(site.name))
                    .isFalse();

            relay = site.start("run").http();
            relay.awaitNotReady("has blocked publishing");
        }
        relay.awaitReady();

        site.environment.put(
                "OUTBOX_AMQP_URI",
                rabbit.addUser("mute", "mute-secret", "/", ".*", "\\.capture$|\\.delay\\.|\\.dead$|^amq", ".*"));
        Output doctor = site.cli("doctor");
        assertThat(doctor.out())
                .contains("refused publishing to exchange '" + site.name + "'", "Grant the login the write");
        assertThat(doctor.status()).isOne();
    }

    private static void declare(Connections service) {
        service.config.topology.exchanges().forEach(service.rabbit.orElseThrow().ports()::declare);
        service.config
                .topology
                .queues()
                .forEach(queue -> service.rabbit.orElseThrow().ports().declare(queue.bound(), false));
    }

    private String awaitDoctor(int status, String... lines) {
        Site.eventually().pollInterval(Duration.ofMillis(500)).untilAsserted(() -> {
            Output doctor = site.cli("doctor");
            assertThat(doctor.out() + doctor.err()).contains(lines);
            assertThat(doctor.status()).as(doctor.out()).isEqualTo(status);
        });
        return site.cli("doctor").out();
    }

    private void setUser(String password, String tag) throws Exception {
        api("PUT", "users/" + site.name, Map.of("password", password, "tags", tag));
    }

    private void permit(String names) throws Exception {
        api(
                "PUT",
                "permissions/" + site.name + "/" + site.name,
                Map.of("configure", names, "write", names, "read", names));
    }

    private void policy(String kind, String name, String pattern, Map<String, Object> definition) throws Exception {
        String target = definition.containsKey("alternate-exchange") ? "exchanges" : "queues";
        api(
                "PUT",
                kind + "/" + site.name + "/" + name,
                Map.of("pattern", pattern, "definition", definition, "apply-to", target));
    }

    private static String managementWithoutLogin() {
        return "http://" + management.getHost() + ":" + management.getPort();
    }

    private static void api(String method, String path, Map<String, Object> body)
            throws IOException, InterruptedException {
        HttpResponse<String> answer = HTTP.send(
                HttpRequest.newBuilder(URI.create(managementWithoutLogin() + "/api/" + path))
                        .header(
                                "Authorization",
                                "Basic "
                                        + Base64.getEncoder()
                                                .encodeToString(
                                                        management.getUserInfo().getBytes(UTF_8)))
                        .header("Content-Type", "application/json")
                        .method(
                                method,
                                method.equals("PUT")
                                        ? HttpRequest.BodyPublishers.ofString(Json.write(body))
                                        : HttpRequest.BodyPublishers.noBody())
                        .build(),
                HttpResponse.BodyHandlers.ofString());
        assertThat(answer.statusCode()).as(answer.body()).isBetween(200, 299);
    }

    private static void openssl(Object... arguments) throws Exception {
        ProcessBuilder command = new ProcessBuilder("openssl");
        List.of(arguments).forEach(argument -> command.command().add(argument.toString()));
        Output.ofProcess(command, "").ok();
    }
}
