package io.rabbitoutbox.sidecar;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.amqp.Inspector;
import io.rabbitoutbox.servers.Fault;
import io.rabbitoutbox.servers.Servers;
import io.rabbitoutbox.servers.TcpProxy;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Statement;
import java.util.List;
import java.util.function.LongSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The built jar as a process: what it relays, what it reports, and how it ends. */
class WorkerIT {
    static final String QUEUE = """
            exchanges:
              $: {type: fanout, delays: [1h]}
            queues:
              $.work:
                bindings: [{exchange: $}]
            """;

    @TempDir
    Path folder;

    @Test
    void sigtermLeavesNothingUnconfirmedSoEachRowIsEitherInTheQueueOrInTheOutbox() throws Exception {
        try (Site site = new Site(Site.Engine.POSTGRES, folder).migrated()) {
            site.configure(QUEUE);
            TcpProxy slow = site.own(
                    TcpProxy.to(Servers.rabbit().host(), Servers.rabbit().port()));
            RunningJar sidecar =
                    site.start("run", "--amqp-uri", Servers.rabbit().uriVia(slow.port()), "--relay-close-timeout=50s");
            sidecar.http().awaitReady();
            Inspector broker = site.service().rabbit.orElseThrow().port(Inspector.class);
            LongSupplier arrived =
                    () -> broker.depth(site.name + ".work").orElseThrow().messages();

            slow.delay(ofMillis(300));
            site.sql(
                    "INSERT INTO outbox_message (exchange, routing_key, payload) SELECT ?, '', 'x' FROM generate_series(1, 500)",
                    site.name);
            Site.eventually().until(() -> arrived.getAsLong() > 0);
            sidecar.process.destroy();

            assertThat(sidecar.process.waitFor()).as(sidecar.log()).isZero();
            assertThat(site.count("outbox_message")).isZero();
            assertThat(site.count("outbox_relay"))
                    .as("it handed its lease over")
                    .isZero();
            assertThat(arrived.getAsLong()).isEqualTo(500);
        }
    }

    @Test
    void theInstalledCommandPassesOnOptionsSignalsAndTheExitStatus() throws Exception {
        try (Site site = Site.withoutBroker(Site.Engine.H2, folder)) {
            Path bin = Files.createDirectory(folder.resolve("my tools"));
            ProcessBuilder install = site.command(List.of("../scripts/install-sidecar", bin.toString()));
            Output.ofProcess(install, "").ok();
            Path link = Files.createSymbolicLink(folder.resolve("a link"), bin.resolve("rabbit-outbox"));
            Path javaHome =
                    Files.createSymbolicLink(folder.resolve("my java"), Path.of(System.getProperty("java.home")));
            site.environment.put("JAVA_HOME", javaHome.toString());
            site.environment.put("JAVA_OPTS", "-Xmx64m -XX:+PrintCommandLineFlags");
            List<String> command = List.of(link.toString());

            RunningJar sidecar = site.start(site.command(command, "run", "--observe-only", "--migrate"));
            Output mistake = Output.ofProcess(site.command(command, "status", "two words"), "");
            assertThat(mistake.status()).isEqualTo(2);
            assertThat(mistake.err()).contains("two words", "See rabbit-outbox status --help");
            assertThat(mistake.out()).contains("MaxHeapSize=67108864", "TieredStopAtLevel=1");

            sidecar.http();
            assertThat(sidecar.log()).contains("MaxHeapSize=67108864").doesNotContain("TieredStopAtLevel");
            sidecar.process.destroy();
            assertThat(sidecar.process.waitFor()).as(sidecar.log()).isZero();
            assertThat(sidecar.log()).contains("Stopped");

            site.environment.put("JAVA_HOME", bin.toString());
            Output withoutJava = Output.ofProcess(site.command(command, "--version"), "");
            assertThat(withoutJava.status()).isEqualTo(127);
            assertThat(withoutJava.err()).contains("my tools/bin/java", "JAVA_HOME");
        }
    }

    @Test
    void aReplayOfManyInASmallHeapSurvivesBeingKilled() throws Exception {
        try (Site site = new Site(Site.Engine.POSTGRES, folder).migrated()) {
            site.sql("""
                    INSERT INTO outbox_parked (attempts, cause, error, exchange, routing_key, message_id, payload)
                    SELECT 1, 'RETURNED', repeat('e', 700), 'x', 'k', n, 'payload' FROM generate_series(1, 100000) n""");
            try (Connection obstacle = site.database.connect();
                    Statement lock = obstacle.createStatement()) {
                obstacle.setAutoCommit(false);
                lock.execute("SELECT 1 FROM outbox_parked WHERE id = 50250 FOR UPDATE");
                RunningJar replay = site.start("parked", "replay", "--all");
                site.awaitCount("outbox_parked", 50_000);
                replay.close();
                assertThat(replay.log()).contains("of 100,000 replayed");
            }

            assertThat(site.jar("parked", "replay", "--all", "--json")
                            .json()
                            .get("replayed")
                            .asInt())
                    .isEqualTo(50_000);
            assertThat(site.count("outbox_message")).isEqualTo(100_000);
            assertThat(site.number("SELECT COUNT(DISTINCT message_id) FROM outbox_message"))
                    .isEqualTo(100_000);
        }
    }

    @Test
    void oneProcessServesOutboxesOnEachDatabaseAndParksOnlyTheRowsThatCannotBeSent() throws Exception {
        try (Site site = new Site(Site.Engine.MYSQL, folder)) {
            site.configure(QUEUE + """
                    migrate: true
                    max-payload-bytes: 10
                    outboxes:
                      shop:
                      audit:
                        jdbc: {table-prefix: audit_}
                      local:
                        jdbc: {url: "jdbc:h2:mem:local", user: sa}
                    """);
            Http http = site.start("run").http();
            site.insert(site.name, "", "far too large");
            site.sql(
                    "INSERT INTO outbox_message (exchange, routing_key, payload, headers) VALUES (?, '', 'x', '{oops')",
                    site.name);
            site.insert(site.name, "k".repeat(256), "x");
            site.insert(site.name, "", "fine");
            site.sql("INSERT INTO audit_message (exchange, routing_key, payload) VALUES (?, '', 'x')", site.name);

            http.awaitMetrics(
                    "outbox_confirmed_total{outbox=\"shop\"} 1.0",
                    "outbox_confirmed_total{outbox=\"audit\"} 1.0",
                    "outbox_relays{outbox=\"local\"} 1.0",
                    "outbox_parked_messages{cause=\"invalid\",outbox=\"shop\"} 3.0",
                    "outbox_parked_messages{cause=\"invalid\",outbox=\"audit\"} 0.0");
            assertThat(site.cli("parked", "list", "--outbox", "shop").ok())
                    .contains("payload", "headers", "routingKey is 256 bytes");
            assertThat(site.cli("parked", "list").err()).contains("--outbox: shop, audit, local");
            assertThat(http.json("/api/groups?outbox=audit").get("groups")).isEmpty();
        }
    }

    @Test
    void readinessNamesItsCauseAndGaugesGoStaleRatherThanToZero() throws Exception {
        try (Site site = new Site(Site.Engine.POSTGRES, folder).migrated()) {
            site.configure(QUEUE);
            TcpProxy database = site.own(TcpProxy.to(site.database.host(), site.database.port()));
            TcpProxy broker = site.own(
                    TcpProxy.to(Servers.rabbit().host(), Servers.rabbit().port()));
            RunningJar sidecar;
            Http http;
            try (Fault notYetUp = database.refuse()) {
                sidecar = site.start(
                        "run",
                        "--jdbc-url",
                        site.database.jdbcUrlVia(database.port()),
                        "--amqp-uri",
                        Servers.rabbit().uriVia(broker.port()));
                http = sidecar.http();
                http.awaitNotReady("The database failed");
            }
            http.awaitReady();
            String depth = "outbox_queue_messages{outbox=\"outbox\",queue=\"" + site.name + "%s\",role=\"%s\"} %s";
            site.insert(site.name, "", "x");
            http.awaitNotReady("has no consumer");
            http.awaitMetrics(
                    depth.formatted(".work", "work", "1.0"),
                    depth.formatted(".work.dead", "dead", "0.0"),
                    depth.formatted(".delay.1h", "rung", "0.0"),
                    depth.formatted(".capture", "capture", "0.0"),
                    "outbox_ready{outbox=\"outbox\"} 0.0");
            site.cli("pause", "stock", "--force").ok();
            http.awaitMetrics("outbox_subscription_paused{outbox=\"outbox\",subscription=\"stock\"} 1.0");
            MonitoringFiles.assertAllMetricsAreIn(http.get("/metrics").body());

            try (Fault noDatabase = database.refuse();
                    Fault noBroker = broker.refuse()) {
                http.awaitNotReady("The broker at");
                http.awaitNotReady("The database");
                http.awaitMetrics(
                        depth.formatted(".work", "work", "NaN"),
                        "outbox_parked_messages{cause=\"invalid\",outbox=\"outbox\"} NaN",
                        "outbox_stale{outbox=\"outbox\",source=\"database\"} 1.0",
                        "outbox_stale{outbox=\"outbox\",source=\"broker\"} 1.0");
                assertThat(http.get("/health/live").status()).isEqualTo(200);
                assertThat(http.get("/api/state").body() + sidecar.log())
                        .doesNotContain(
                                site.database.password(),
                                URI.create(Servers.rabbit().uri()).getUserInfo());
            }
            http.awaitMetrics(depth.formatted(".work", "work", "1.0"));
        }
    }

    @Test
    void whatWaitingWillNotCureEndsTheStartWithOneLine() throws Exception {
        try (Site site = new Site(Site.Engine.POSTGRES, folder);
                ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            Output unmigrated = site.jar("run");
            assertThat(unmigrated.status()).isOne();
            assertThat(unmigrated.err()).contains("Run the migrate command").hasLineCount(1);

            Output busy = site.jar("run", "--http-port", String.valueOf(taken.getLocalPort()));
            assertThat(busy.status()).isOne();
            assertThat(busy.err()).contains("OUTBOX_HTTP_PORT").hasLineCount(1);

            Output malformed = site.jar("status", "--jdbc-url", "jdbc:postgresql://127.0.0.1:port/db?password=hunter2");
            assertThat(malformed.status()).isEqualTo(2);
            assertThat(malformed.err()).contains("--jdbc-url").doesNotContain("hunter2");
        }
    }
}
