package io.rabbitoutbox.sidecar;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.zaxxer.hikari.HikariDataSource;
import io.rabbitoutbox.sidecar.config.Config;
import io.rabbitoutbox.sidecar.config.OutboxConfig;
import io.rabbitoutbox.sidecar.config.Settings;
import io.rabbitoutbox.topology.Binding;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.WorkQueue;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Configuration and usage. Nothing here connects to a server. */
class ConfigTest {
    private static final Map<String, String> DATABASE = Map.of("OUTBOX_JDBC_URL", "jdbc:h2:mem:unused");

    @TempDir
    Path folder;

    @Test
    void everyMistakeIsReportedAtOnceByKeyAndWithoutSecrets() throws IOException {
        Path file = write("""
                jdbc:
                  pasword: hunter2
                  table-prefix: Bad-
                  password-file: hunter2
                amqp: {uri: "amqp://me:hunter2/x@host", password:hunter2}
                http:
                  token: hunter2
                  port: 1
                  port: 2
                exchanges:
                  orders: {type: topical, durable: true}
                queues:
                  billing:
                    max-priority: 5
                    bindings: [{exchange: order, key: a}, {exchange: orders}]
                relay: 5
                """);
        Output run = Output.ofCli(
                Map.of("OUTBOX_RELAY_RETRY_DELAYS", "1s,10,0s", "OUTBOX_JBDC_USER", "me"),
                "run",
                "--config",
                file.toString(),
                "--relay-partitions",
                "0");

        assertThat(run.status()).isEqualTo(2);
        assertThat(run.err())
                .contains(
                        "jdbc.pasword (outbox.yml, line 2): there is no such setting; did you mean jdbc.password?",
                        "jdbc.table-prefix (outbox.yml, line 3)",
                        "jdbc.password-file (outbox.yml, line 4): there is no such file",
                        "amqp.uri (outbox.yml, line 5): The AMQP URI is not valid",
                        "http.token (outbox.yml, line 7): it needs 16",
                        "http.port (outbox.yml, line 9): it is given twice",
                        "exchanges.orders.type (outbox.yml, line 11): 'topical' is not one of direct, topic",
                        "exchanges.orders.durable",
                        "queues.billing.max-priority",
                        "queues.billing.bindings[0].exchange",
                        "queues.billing.bindings[1] (outbox.yml, line 15): it needs one of key",
                        "relay (outbox.yml, line 16)",
                        "OUTBOX_RELAY_RETRY_DELAYS: '10' is not a time",
                        "OUTBOX_RELAY_RETRY_DELAYS: '0s' is not from 1ms",
                        "did you mean OUTBOX_JDBC_USER?",
                        "--relay-partitions: '0' is not",
                        "jdbc.url: it is missing; set OUTBOX_JDBC_URL")
                .doesNotContain("hunter2", "\tat ");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "jdbc:\n  password: *hunter2",
                "jdbc:\n\tpassword: hunter2",
                "jdbc:\n  password: \"hunter2",
                "jdbc: hunter2",
                "jdbc:\n  password: !hunter2",
                "jdbc:\n  password: #hunter2",
                "jdbc:\n  password: [hunter2]",
                "jdbc: &a {url: *a}",
                "jdbc.url: jdbc:postgresql://me:hunter2@host/db",
                "jdbc.url: sqlite://host/db?password=hunter2",
                "- hunter2",
                "outboxes: {a: , b: }",
                "outboxes: {a: {http: {port: 1}}}"
            })
    void aFileThatCannotMeanWhatItSaysIsRefusedByLine(String yaml) throws IOException {
        Map<String, String> environment = yaml.startsWith("outboxes") ? DATABASE : Map.of();
        Output status =
                Output.ofCli(environment, "status", "--config", write(yaml).toString());
        assertThat(status.status()).isEqualTo(2);
        assertThat(status.err()).contains("outbox.yml, line").doesNotContain("hunter2");
    }

    @Test
    void anOutboxsOwnKeyBeatsAFlagWhichBeatsAVariableWhichBeatsTheFile() throws IOException, SQLException {
        Files.writeString(folder.resolve("secret"), " pass word\r\n");
        Path file = write("""
                jdbc: {url: "jdbc:h2:mem:file", user: file, password: 0123, pool-size: 1}
                outboxes:
                  first:
                  second: {jdbc: {user: own, password-file: secret}}
                """);
        Map<String, String> environment = Map.of(
                "OUTBOX_JDBC_URL", "jdbc:h2:mem:variable",
                "OUTBOX_JDBC_USER", "variable",
                "OUTBOX_JDBC_POOL_SIZE", "",
                "OUTBOX_RELAY_SERVICE_HOST", "set by Kubernetes",
                "OUTBOX_TEST_AMQP_URI", "for the tests");

        List<OutboxConfig> outboxes =
                Config.load(file, Map.of("jdbc.user", "flag"), environment, Config.Need.DATABASE).outboxes;

        assertLogsIn(outboxes.get(0), "flag", "0123");
        assertLogsIn(outboxes.get(1), "own", " pass word");
    }

    /** An H2 database in memory lasts while it is open, and knows only the login that opened it. */
    private static void assertLogsIn(OutboxConfig outbox, String user, String password) throws SQLException {
        try (Connection first = DriverManager.getConnection("jdbc:h2:mem:variable", user, password);
                HikariDataSource pool = outbox.pool();
                Connection pooled = pool.getConnection()) {
            assertThat(pooled.getCatalog()).isEqualTo(first.getCatalog());
            assertThat(pool.getMaximumPoolSize()).isOne();
        }
    }

    @Test
    void anExchangeCanHaveARelaxedOrder() throws IOException {
        Path file = Files.writeString(folder.resolve("outbox.yml"), "exchanges: {ticks: {relaxed-order: true}}");

        Config config = Config.load(file, Map.of(), Map.of(), Config.Need.NOTHING);

        assertThat(config.outboxes.get(0).topology.exchanges())
                .containsExactly(Exchange.topic("ticks").withRelaxedOrder());
    }

    @Test
    void theManualsFileMeansTheSameHoweverAnEditorSavesIt() throws IOException {
        String manual = Files.readString(Path.of("../docs/sidecar.md"));
        String yaml =
                MonitoringFiles.find("(?s)(?<=```yaml\n).*?(?=```)", manual).get(0);
        Files.writeString(folder.resolve("db-password"), "x");
        for (byte[] saved : List.of(
                yaml.getBytes(UTF_8), ("\uFEFF" + yaml.replace("\n", "\r\n")).getBytes(UTF_8), yaml.getBytes(UTF_16))) {
            Config config = Config.load(
                    Files.write(folder.resolve("outbox.yml"), saved), Map.of(), Map.of(), Config.Need.BROKER);
            WorkQueue billing = config.outboxes.get(0).topology.queues().get(0).bound();
            assertThat(billing.maxLength()).isEqualTo(100_000);
            assertThat(billing.bindings())
                    .extracting(Binding::exchange, Binding::key)
                    .containsExactly(tuple(Exchange.topic("orders").withDelays(ofMinutes(30)), "order.*"));
        }
        assertThat(manual)
                .contains(Settings.KEYS.stream()
                        .map(key -> "`" + key.name().replace("-file", "") + "`")
                        .toList());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            parked discard                          | Say which messages
            parked discard --error=                 | --error is empty
            parked replay --all --cause invalid     | either --all or a filter
            parked list --cause lost                | is not one of returned
            parked list --older-than 3              | is not a time
            parked list --limit 0                   | --limit must be
            parked show one                         | is not a long
            status --jdbc-password hunter2          | --jdbc-password-file
            status --password=hunter2               | Unknown argument
            status amqp://me:hunter2@host           | Unknown argument
            status --outbox other                   | Choose an outbox
            stauts                                  | did you mean status
            parked                                  | Usage:
            run                                     | set OUTBOX_AMQP_URI
            """)
    void wrongUsageIsExplained(String arguments, String explanation) {
        Output output = Output.ofCli(DATABASE, arguments.split(" "));
        assertThat(output.status()).isEqualTo(2);
        assertThat(output.err()).contains(explanation).doesNotContain("hunter2", "\tat ");
    }

    @Test
    void helpAndTheSchemaNeedNoSettings() {
        assertThat(Output.ofCli(Map.of(), "parked", "replay", "--help").ok()).contains("--dry-run");
        assertThat(Output.ofCli(Map.of(), "migrate", "--print", "mysql", "--jdbc-table-prefix", "shop_")
                        .ok())
                .contains("shop_message", "InnoDB");
    }

    private Path write(String yaml) throws IOException {
        return Files.writeString(folder.resolve("outbox.yml"), yaml);
    }
}
