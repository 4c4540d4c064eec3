package io.rabbitoutbox.sidecar.config;

import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;

import com.zaxxer.hikari.HikariDataSource;
import io.rabbitoutbox.amqp.Inspector;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.sidecar.text.Parse;
import io.rabbitoutbox.sidecar.url.DatabaseUrl;
import io.rabbitoutbox.sidecar.url.ManagementUrl;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.WorkQueue;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;

/** Declares every setting. A field here gives it a key in the file, a variable, a flag and a line in the help. */
public final class Settings extends SettingReader {
    public static final List<Key> KEYS = List.copyOf(new Settings(Map.of()).keys);

    public final Optional<Supplier<DatabaseUrl>> jdbcUrl = secret(
            "jdbc.url", "URL", DatabaseUrl::parse, "The database: a JDBC URL, postgres://, mysql:// or mariadb://.");
    final Optional<Supplier<String>> jdbcUser = secret("jdbc.user", "NAME", text -> text, "The database user.");
    final Optional<Supplier<String>> jdbcPassword = secret("jdbc.password", "", text -> text, "The database password.");
    final Optional<String> schema =
            single("jdbc.schema", "NAME", checkedBy(JdbcStore.Builder::schema), "The schema of the tables.");
    final Optional<String> tablePrefix = single(
            "jdbc.table-prefix",
            "TEXT",
            checkedBy(JdbcStore.Builder::tablePrefix),
            "What the tables' names start with (outbox_).");
    final int poolSize = number("jdbc.pool-size", 1, 1000, "The most connections for each outbox (8).")
            .orElse(8);

    final Optional<Supplier<Inspector.Uri>> amqpUri =
            secret("amqp.uri", "URI", Inspector.Uri::parse, "The broker: amqp://user:password@host:5672/vhost.");
    final Optional<Supplier<String>> amqpUser =
            secret("amqp.user", "NAME", text -> text, "The broker's user, in place of the URI's.");
    final Optional<Supplier<String>> amqpPassword = secret("amqp.password", "", text -> text, "That user's password.");
    final Optional<Path> tlsCa = path("amqp.tls.ca", "The certificates to trust, in PEM (the JVM's).");
    final Optional<Path> tlsCertificate = path("amqp.tls.certificate", "The client's certificate, in PEM.");
    final Optional<Path> tlsKey = path("amqp.tls.key", "Its key, in PEM (in the certificate's file).");
    final boolean certificateLogin = onOrOff("amqp.certificate-login", "Log in by that certificate (EXTERNAL).");
    public final Optional<Supplier<ManagementUrl>> managementUrl = secret(
            "amqp.management-url", "URL", ManagementUrl::new, "The management API, to check policies and bindings.");
    public final boolean verifyOnly = onOrOff("amqp.verify-only", "Check the topology instead of declaring it.");
    final Optional<Duration> confirmTimeout =
            single("amqp.confirm-timeout", "TIME", Parse::delay, "How long a publish may go unconfirmed (10s).");

    final Optional<List<Duration>> retryDelays =
            list("relay.retry-delays", "TIMES", Parse::delay, "The waits before parking, such as 1s,10s,1m.");
    final Optional<Integer> partitions = number("relay.partitions", 1, 256, "How many relays can work at once (1).");
    final Optional<Duration> closeTimeout =
            single("relay.close-timeout", "TIME", Parse::duration, "How long SIGTERM waits for confirms (10s).");
    final Optional<Integer> maxPayloadBytes =
            number("max-payload-bytes", 1, 512 << 20, "Larger payloads are parked (16777216).");
    final Optional<Duration> keepSent = retention(
            "keep-sent", JdbcStore.Builder::keepSent, "How long the relay keeps sent messages (0s, not at all).");
    final Optional<Duration> failureRetention = retention(
            "failure-retention", JdbcStore.Builder::failureRetention, "How long failed attempts are kept (7d).");
    final Optional<Duration> actionRetention = retention(
            "action-retention", JdbcStore.Builder::actionRetention, "How long operators' actions are kept (30d).");
    public final boolean observeOnly = onOrOff("observe-only", "Run no relay and declare nothing.");
    public final boolean migrate = onOrOff("migrate", "Let run create or upgrade the tables first.");

    public final List<String> watchedQueues = list(
                    "watch.queues", "NAMES", Settings::queue, "Other programs' work queues to measure.")
            .orElse(List.of());
    public final List<String> watchedExchanges = list(
                    "watch.exchanges",
                    "NAMES",
                    Settings::exchange,
                    "Exchanges whose capture queue and rungs to measure.")
            .orElse(List.of());
    public final List<Duration> watchedDelays = list(
                    "watch.delays", "TIMES", Parse::delay, "The rungs to look for (1s,10s,1m,10m).")
            .orElse(List.of(ofSeconds(1), ofSeconds(10), ofMinutes(1), ofMinutes(10)));

    final InetAddress host = single("http.host", "ADDRESS", Parse::host, "The address to listen on (127.0.0.1).")
            .orElse(InetAddress.getLoopbackAddress());
    final int port = number("http.port", 0, 65_535, "The port, or 0 for a free one (8080).")
            .orElse(8080);
    final Optional<Supplier<String>> token =
            secret("http.token", "", Settings::token, "The token that opens the dashboard.");

    Settings(Map<String, Value> given) {
        super(given);
    }

    /** Lets the store's builder judge one value alone, so that its refusal is reported under the right key. */
    static Function<String, String> checkedBy(BiFunction<JdbcStore.Builder, String, JdbcStore.Builder> option) {
        return text -> {
            option.apply(JdbcStore.builder(new HikariDataSource()), text).build();
            return text;
        };
    }

    private Optional<Duration> retention(
            String key, BiFunction<JdbcStore.Builder, Duration, JdbcStore.Builder> option, String help) {
        return single(
                key,
                "TIME",
                checkedBy((store, text) -> option.apply(store, Parse.duration(text)))
                        .andThen(Parse::duration),
                help);
    }

    private static String queue(String name) {
        return WorkQueue.existing(name).name();
    }

    private static String exchange(String name) {
        return Exchange.topic(name).name();
    }

    private static String token(String text) {
        if (!text.matches("[!-~]{16,}")) {
            throw new IllegalArgumentException(
                    "it needs 16 or more ASCII characters and no space; openssl rand -hex 24 makes one");
        }
        return text;
    }
}
