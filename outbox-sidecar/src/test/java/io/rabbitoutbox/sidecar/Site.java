package io.rabbitoutbox.sidecar;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.servers.Servers;
import io.rabbitoutbox.sidecar.config.Config;
import io.rabbitoutbox.sidecar.status.Connections;
import io.rabbitoutbox.sidecar.web.Access;
import io.rabbitoutbox.sidecar.web.WebServer;
import io.rabbitoutbox.sidecar.worker.Worker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;

/** A database, the shared broker and the environment that points a sidecar at them. */
final class Site implements AutoCloseable {
    enum Engine {
        H2,
        POSTGRES,
        MYSQL
    }

    final Database database;
    final Map<String, String> environment = new HashMap<>();

    /** A name that no other test uses on the broker. */
    final String name = "t" + UUID.randomUUID().toString().substring(0, 8);

    private final Path folder;
    private final Deque<AutoCloseable> owned = new ArrayDeque<>();

    Site(Engine engine, Path folder) {
        this(engine, folder, Servers.rabbit().uri());
    }

    private Site(Engine engine, Path folder, String brokerUri) {
        this.folder = folder;
        database = own(
                switch (engine) {
                    case H2 -> Database.h2();
                    case POSTGRES -> Servers.postgres().newDatabase();
                    case MYSQL -> Servers.mysql().newDatabase();
                });
        environment.put("OUTBOX_JDBC_URL", database.jdbcUrl());
        environment.put("OUTBOX_JDBC_USER", database.user());
        environment.put("OUTBOX_JDBC_PASSWORD", database.password());
        environment.put("OUTBOX_AMQP_URI", brokerUri);
        environment.put("OUTBOX_HTTP_PORT", "0");
        environment.put("OUTBOX_RELAY_RETRY_DELAYS", "10ms,20ms");
    }

    /** A site that does not start the shared broker. */
    static Site withoutBroker(Engine engine, Path folder) {
        return new Site(engine, folder, "");
    }

    static ConditionFactory eventually() {
        return await().atMost(ofSeconds(60)).pollDelay(Duration.ZERO).pollInterval(ofMillis(50));
    }

    <T extends AutoCloseable> T own(T resource) {
        owned.push(resource);
        return resource;
    }

    Site migrated() {
        cli("migrate").ok();
        return this;
    }

    /** Writes the YAML file, with this site's name for each $. */
    void configure(String yaml) throws IOException {
        environment.put(
                "OUTBOX_CONFIG",
                Files.writeString(folder.resolve("outbox.yml"), yaml.replace("$", name))
                        .toString());
    }

    Output cli(String... arguments) {
        return Output.ofCli(environment, arguments);
    }

    Output jar(String... arguments) throws Exception {
        return Output.ofProcess(java(arguments), "");
    }

    RunningJar start(String... arguments) throws IOException {
        return start(java(arguments));
    }

    RunningJar start(ProcessBuilder command) throws IOException {
        return own(new RunningJar(command, Files.createTempFile(folder, "sidecar", ".log")));
    }

    /** An observer and its web server, in this process. */
    Http serve(Access access) {
        Config config = Config.load(null, Map.of("observe-only", "true"), environment, Config.Need.BROKER_TO_RELAY);
        PrometheusMeterRegistry meters = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        Worker worker = own(new Worker(config.outboxes.get(0), meters));
        WebServer server = own(new WebServer(config.address, access, List.of(worker), meters));
        worker.start();
        server.start();
        assertThat(server.url()).startsWith("http://127.0.0.1:");
        return new Http(server.url());
    }

    /** Debian's own Python, which is the one that sees Debian's pika and psycopg2. */
    List<String> python(String input, String... arguments) throws Exception {
        return Output.ofProcess(command(List.of("/usr/bin/python3", "src/test/python/client.py"), arguments), input)
                .ok()
                .lines()
                .toList();
    }

    /** The library on this site, as a service beside the sidecar has it. */
    Connections service() {
        return own(new Connections(Config.load(null, Map.of(), environment, Config.Need.DATABASE)
                .outboxes
                .get(0)));
    }

    void sql(String statement, Object... parameters) throws SQLException {
        try (Connection connection = database.connect();
                PreparedStatement prepared = connection.prepareStatement(statement)) {
            for (int i = 0; i < parameters.length; i++) {
                prepared.setObject(i + 1, parameters[i]);
            }
            prepared.execute();
        }
    }

    void insert(String exchange, String routingKey, String payload) throws SQLException {
        sql(
                "INSERT INTO outbox_message (exchange, routing_key, payload) VALUES (?, ?, ?)",
                exchange,
                routingKey,
                payload.getBytes(UTF_8));
    }

    /** Writes a parked row as a relay would. */
    void park(String cause, String exchange, String error, String payload) throws SQLException {
        sql(
                "INSERT INTO outbox_parked (attempts, cause, error, exchange, routing_key, payload) VALUES (3, ?, ?, ?, 'key', ?)",
                cause,
                error,
                exchange,
                payload.getBytes(UTF_8));
    }

    long count(String rows) throws SQLException {
        return number("SELECT COUNT(*) FROM " + rows);
    }

    long number(String query) throws SQLException {
        try (Connection connection = database.connect();
                Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery(query)) {
            row.next();
            return row.getLong(1);
        }
    }

    void awaitCount(String rows, long expected) {
        eventually().untilAsserted(() -> assertThat(count(rows)).isEqualTo(expected));
    }

    @Override
    public void close() {
        while (!owned.isEmpty()) {
            try {
                owned.pop().close();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        }
    }

    /** The small heap is part of every test. */
    private ProcessBuilder java(String... arguments) {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        return command(
                List.of(java, "-Xmx64m", "-XX:TieredStopAtLevel=1", "-jar", "target/outbox-sidecar.jar"), arguments);
    }

    ProcessBuilder command(List<String> start, String... arguments) {
        ProcessBuilder builder = new ProcessBuilder(
                Stream.concat(start.stream(), Stream.of(arguments)).toList());
        builder.environment().keySet().removeIf(variable -> variable.startsWith("OUTBOX_"));
        builder.environment().putAll(environment);
        return builder;
    }
}
