package io.rabbitoutbox.sidecar.config;

import java.util.Locale;
import java.util.stream.Stream;

/** The settings that have a key in the file, a variable and a flag, all three made from one name. */
public enum Setting {
    JDBC_URL("jdbc.url", Kind.MAY_BE_SECRET, "URL", "The database: a JDBC URL, postgres://, mysql:// or mariadb://."),
    JDBC_USER("jdbc.user", Kind.MAY_BE_SECRET, "NAME", "The database user."),
    JDBC_PASSWORD("jdbc.password", Kind.SECRET, "", "The database password."),
    JDBC_SCHEMA("jdbc.schema", Kind.TEXT, "NAME", "The schema of the tables."),
    JDBC_TABLE_PREFIX("jdbc.table-prefix", Kind.TEXT, "TEXT", "What the tables' names start with (outbox_)."),
    JDBC_POOL_SIZE("jdbc.pool-size", Kind.TEXT, "N", "The most connections for each outbox (8)."),
    AMQP_URI("amqp.uri", Kind.MAY_BE_SECRET, "URI", "The broker: amqp://user:password@host:5672/vhost."),
    AMQP_USER("amqp.user", Kind.MAY_BE_SECRET, "NAME", "The broker's user, in place of the URI's."),
    AMQP_PASSWORD("amqp.password", Kind.SECRET, "", "That user's password."),
    AMQP_TLS_CA("amqp.tls.ca", Kind.PATH, "FILE", "The certificates to trust, in PEM (the JVM's)."),
    AMQP_TLS_CERTIFICATE("amqp.tls.certificate", Kind.PATH, "FILE", "The client's certificate, in PEM."),
    AMQP_TLS_KEY("amqp.tls.key", Kind.PATH, "FILE", "Its key, in PEM (in the certificate's file)."),
    AMQP_CERTIFICATE_LOGIN("amqp.certificate-login", Kind.SWITCH, "", "Log in by that certificate (EXTERNAL)."),
    AMQP_MANAGEMENT_URL(
            "amqp.management-url", Kind.MAY_BE_SECRET, "URL", "The management API, to check policies and bindings."),
    AMQP_VERIFY_ONLY("amqp.verify-only", Kind.SWITCH, "", "Check the topology instead of declaring it."),
    AMQP_CONFIRM_TIMEOUT("amqp.confirm-timeout", Kind.TEXT, "TIME", "How long a publish may go unconfirmed (10s)."),
    RELAY_RETRY_DELAYS("relay.retry-delays", Kind.LIST, "TIMES", "The waits before parking, such as 1s,10s,1m."),
    RELAY_PARTITIONS("relay.partitions", Kind.TEXT, "N", "How many relays can work at once (1)."),
    RELAY_CLOSE_TIMEOUT("relay.close-timeout", Kind.TEXT, "TIME", "How long SIGTERM waits for confirms (10s)."),
    MAX_PAYLOAD_BYTES("max-payload-bytes", Kind.TEXT, "N", "Larger payloads are parked (16777216)."),
    OBSERVE_ONLY("observe-only", Kind.SWITCH, "", "Run no relay and declare nothing."),
    MIGRATE("migrate", Kind.SWITCH, "", "Let run create or upgrade the tables first."),
    WATCH_QUEUES("watch.queues", Kind.LIST, "NAMES", "Work queues to measure, beside those declared or found."),
    WATCH_EXCHANGES("watch.exchanges", Kind.LIST, "NAMES", "Exchanges whose capture queue and rungs to measure."),
    WATCH_DELAYS("watch.delays", Kind.LIST, "TIMES", "The rungs to look for (1s,10s,1m,10m)."),
    HTTP_HOST("http.host", Kind.TEXT, "ADDRESS", "The address to listen on (127.0.0.1)."),
    HTTP_PORT("http.port", Kind.TEXT, "N", "The port, or 0 for a free one (8080)."),
    HTTP_TOKEN("http.token", Kind.SECRET, "", "The token that opens the dashboard.");

    public enum Kind {
        TEXT,
        PATH,
        LIST,
        SWITCH,
        /** Can also come from a file, and is never quoted. */
        MAY_BE_SECRET,
        /** The same, and has no flag, because other users can read a command line. */
        SECRET
    }

    public static final String FILE_SUFFIX = "-file";

    public final String key;
    public final Kind kind;
    public final String label;
    public final String help;

    Setting(String key, Kind kind, String label, String help) {
        this.key = key;
        this.kind = kind;
        this.label = label;
        this.help = help;
    }

    public static String flag(String key) {
        return "--" + key.replace('.', '-');
    }

    static String variable(String key) {
        return "OUTBOX_" + key.replaceAll("[.-]", "_").toUpperCase(Locale.ROOT);
    }

    public boolean hasFile() {
        return kind == Kind.SECRET || kind == Kind.MAY_BE_SECRET;
    }

    public Stream<String> keys() {
        return hasFile() ? Stream.of(key, key + FILE_SUFFIX) : Stream.of(key);
    }

    static boolean namesFile(String key) {
        return key.endsWith(FILE_SUFFIX)
                || Stream.of(values()).anyMatch(setting -> setting.kind == Kind.PATH && setting.key.equals(key));
    }

    boolean isPerOutbox() {
        return !key.startsWith("http.");
    }
}
