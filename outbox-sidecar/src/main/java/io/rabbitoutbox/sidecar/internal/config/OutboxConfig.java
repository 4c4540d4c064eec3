package io.rabbitoutbox.sidecar.internal.config;

import com.zaxxer.hikari.HikariDataSource;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.internal.Loop;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.WorkQueue;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** The checked settings of one outbox. It is no record, whose text would show the passwords. */
public final class OutboxConfig {
    private static final List<Duration> SUBSCRIPTION_LADDER =
            Stream.of(1, 10, 60, 600).map(Duration::ofSeconds).toList();

    public final String name;
    public final boolean observeOnly;
    public final boolean migrate;
    public final boolean verifyOnly;
    public final Topology topology;
    public final List<String> watchedQueues;
    public final List<String> watchedExchanges;
    public final List<Duration> watchedDelays;
    public final Optional<String> jdbcUrl;

    private final Optional<String> jdbcUser;
    private final Optional<String> jdbcPassword;
    private final Optional<String> schema;
    private final Optional<String> tablePrefix;
    private final int poolSize;
    private final Optional<Integer> maxPayloadBytes;
    private final Optional<String> amqpUri;
    private final Optional<String> amqpUser;
    private final Optional<String> amqpPassword;
    private final Optional<Duration> confirmTimeout;
    private final Optional<List<Duration>> retryDelays;
    private final Optional<Integer> partitions;
    private final Optional<Duration> closeTimeout;

    /** Without a name, it takes the one that the library gives its tables, as an embedded relay's metrics have it. */
    OutboxConfig(@Nullable String given, Layers layers, Config.Need need, Mistakes mistakes) {
        observeOnly = layers.isOn(Setting.OBSERVE_ONLY);
        migrate = layers.isOn(Setting.MIGRATE);
        verifyOnly = layers.isOn(Setting.AMQP_VERIFY_ONLY);
        jdbcUrl = layers.get(Setting.JDBC_URL, OutboxConfig::jdbcUrl);
        jdbcUser = layers.text(Setting.JDBC_USER);
        jdbcPassword = layers.text(Setting.JDBC_PASSWORD);
        schema = layers.get(Setting.JDBC_SCHEMA, text -> accepted(text, store -> store.schema(text)));
        tablePrefix = layers.get(Setting.JDBC_TABLE_PREFIX, text -> accepted(text, store -> store.tablePrefix(text)));
        poolSize = layers.get(Setting.JDBC_POOL_SIZE, text -> Parse.number(text, 1, 1000))
                .orElse(8);
        maxPayloadBytes = layers.get(Setting.MAX_PAYLOAD_BYTES, text -> Parse.number(text, 1, 512 << 20));
        amqpUri = layers.get(Setting.AMQP_URI, text -> {
            Rabbit.builder(text);
            return text;
        });
        amqpUser = layers.text(Setting.AMQP_USER);
        amqpPassword = layers.text(Setting.AMQP_PASSWORD);
        confirmTimeout = layers.get(Setting.AMQP_CONFIRM_TIMEOUT, Parse::delay);
        retryDelays = layers.list(Setting.RELAY_RETRY_DELAYS, Parse::delay);
        partitions = layers.get(Setting.RELAY_PARTITIONS, text -> Parse.number(text, 1, 256));
        closeTimeout = layers.get(Setting.RELAY_CLOSE_TIMEOUT, Parse::duration);
        watchedQueues = layers.list(
                        Setting.WATCH_QUEUES, text -> WorkQueue.existing(text).name())
                .orElse(List.of());
        watchedExchanges = layers.list(
                        Setting.WATCH_EXCHANGES, text -> Exchange.topic(text).name())
                .orElse(List.of());
        watchedDelays = layers.list(Setting.WATCH_DELAYS, Parse::delay).orElse(SUBSCRIPTION_LADDER);
        topology = Topology.read(layers, mistakes);
        name = given != null
                ? given
                : unnamedStore(new HikariDataSource()).build().ports().name();

        String prefix = given == null ? "" : "outboxes." + given + ".";
        BiConsumer<Setting, String> require = (setting, reason) -> {
            if (!layers.has(setting)) {
                mistakes.add(
                        prefix + setting.key,
                        "it is missing" + reason + "; set " + Setting.variable(setting.key)
                                + " or put it in the YAML file");
            }
        };
        if (need != Config.Need.NOTHING) {
            require.accept(Setting.JDBC_URL, "");
        }
        if (need == Config.Need.BROKER || (need == Config.Need.BROKER_TO_RELAY && !observeOnly)) {
            require.accept(Setting.AMQP_URI, "");
        }
        if (layers.has(Setting.AMQP_USER) || layers.has(Setting.AMQP_PASSWORD)) {
            Stream.of(Setting.AMQP_USER, Setting.AMQP_PASSWORD)
                    .forEach(setting -> require.accept(setting, ", and the broker's user and password go together"));
        }
    }

    /** A pool that connects at its first use, and until then fails at once with the driver's reason. */
    public HikariDataSource pool() {
        HikariDataSource pool = new HikariDataSource();
        pool.setPoolName(Loop.name(name, "pool"));
        jdbcUrl.ifPresent(pool::setJdbcUrl);
        jdbcUser.ifPresent(pool::setUsername);
        jdbcPassword.ifPresent(pool::setPassword);
        pool.setMaximumPoolSize(poolSize);
        pool.setMinimumIdle(1);
        pool.setConnectionTimeout(5000);
        return pool;
    }

    public JdbcStore.Builder store(DataSource pool) {
        return unnamedStore(pool).name(name);
    }

    public Optional<Rabbit.Builder> rabbit() {
        return amqpUri.map(uri -> {
            Rabbit.Builder rabbit = Rabbit.builder(uri).connectionName("outbox-sidecar " + name);
            amqpUser.ifPresent(user -> rabbit.credentials(user, amqpPassword.orElseThrow()));
            confirmTimeout.ifPresent(rabbit::confirmTimeout);
            return verifyOnly ? rabbit.verifyOnly() : rabbit;
        });
    }

    public Relay.Builder relay(JdbcStore store, Rabbit rabbit) {
        Relay.Builder relay = Relay.builder(store, rabbit);
        topology.exchanges().forEach(relay::declare);
        topology.queues().forEach(queue -> relay.declare(queue.bound()));
        retryDelays.ifPresent(delays -> relay.retryDelays(delays.toArray(Duration[]::new)));
        partitions.ifPresent(relay::partitions);
        closeTimeout.ifPresent(relay::closeTimeout);
        return relay;
    }

    boolean hasSameTables(OutboxConfig other) {
        return jdbcUrl.isPresent()
                && jdbcUrl.equals(other.jdbcUrl)
                && jdbcUser.equals(other.jdbcUser)
                && schema.equals(other.schema)
                && tablePrefix.equals(other.tablePrefix);
    }

    /** Lets the store's builder judge a value alone, so that its refusal is reported under the right key. */
    static String accepted(String text, UnaryOperator<JdbcStore.Builder> setting) {
        setting.apply(JdbcStore.builder(new HikariDataSource())).build();
        return text;
    }

    private JdbcStore.Builder unnamedStore(DataSource pool) {
        JdbcStore.Builder store = JdbcStore.builder(pool);
        schema.ifPresent(store::schema);
        tablePrefix.ifPresent(store::tablePrefix);
        maxPayloadBytes.ifPresent(store::maxPayloadBytes);
        return store;
    }

    private static String jdbcUrl(String text) {
        // MariaDB's driver speaks to MySQL as well, and knows Connector/J's words for sslMode.
        String url = text.strip().replaceFirst("^jdbc:mysql:", "jdbc:mariadb:");
        if (url.matches("(?s)[^/]*//[^=]*@.*")) {
            throw new IllegalArgumentException(
                    "a JDBC URL takes no user:password@ before the host; set jdbc.user and jdbc.password");
        }
        try {
            DriverManager.getDriver(url);
            return url;
        } catch (SQLException e) {
            throw new IllegalArgumentException(
                    "it must look like jdbc:postgresql://host:5432/database, or start with jdbc:mariadb:, jdbc:mysql: or jdbc:h2:");
        }
    }
}
