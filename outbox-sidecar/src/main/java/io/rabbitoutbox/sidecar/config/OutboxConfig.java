package io.rabbitoutbox.sidecar.config;

import com.zaxxer.hikari.HikariDataSource;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.runtime.Loop;
import io.rabbitoutbox.sidecar.text.Parse;
import io.rabbitoutbox.sidecar.url.DatabaseConnector;
import io.rabbitoutbox.sidecar.url.DatabaseUrl;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.WorkQueue;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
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

    private final Optional<Supplier<DatabaseUrl>> jdbcUrl;
    private final Optional<Supplier<String>> jdbcUser;
    private final Optional<Supplier<String>> jdbcPassword;
    private final Optional<String> schema;
    private final Optional<String> tablePrefix;
    private final int poolSize;
    private final Optional<Integer> maxPayloadBytes;
    private final Optional<BrokerConfig> broker;
    private final Optional<List<Duration>> retryDelays;
    private final Optional<Integer> partitions;
    private final Optional<Duration> closeTimeout;

    /** Without a name, it takes the one that the library gives its tables, as an embedded relay's metrics have it. */
    OutboxConfig(@Nullable String given, Layers layers, Config.Need need, Mistakes mistakes) {
        observeOnly = layers.isOn(Setting.OBSERVE_ONLY);
        migrate = layers.isOn(Setting.MIGRATE);
        verifyOnly = layers.isOn(Setting.AMQP_VERIFY_ONLY);
        jdbcUrl = layers.current(Setting.JDBC_URL, DatabaseUrl::parse);
        jdbcUser = layers.text(Setting.JDBC_USER);
        jdbcPassword = layers.text(Setting.JDBC_PASSWORD);
        schema = layers.get(Setting.JDBC_SCHEMA, text -> accepted(text, store -> store.schema(text)));
        tablePrefix = layers.get(Setting.JDBC_TABLE_PREFIX, text -> accepted(text, store -> store.tablePrefix(text)));
        poolSize = layers.get(Setting.JDBC_POOL_SIZE, text -> Parse.number(text, 1, 1000))
                .orElse(8);
        maxPayloadBytes = layers.get(Setting.MAX_PAYLOAD_BYTES, text -> Parse.number(text, 1, 512 << 20));
        broker = BrokerConfig.read(layers, mistakes);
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
        jdbcUrl.ifPresent(url -> pool.setDataSource(new DatabaseConnector(url, jdbcUser, jdbcPassword)));
        pool.setMaximumPoolSize(poolSize);
        pool.setMinimumIdle(1);
        pool.setConnectionTimeout(5000);
        return pool;
    }

    public JdbcStore.Builder store(DataSource pool) {
        return unnamedStore(pool).name(name);
    }

    public Optional<Rabbit.Builder> rabbit() {
        return broker.map(BrokerConfig::rabbit)
                .map(rabbit -> rabbit.connectionName("outbox-sidecar " + name))
                .map(rabbit -> verifyOnly ? rabbit.verifyOnly() : rabbit);
    }

    public Optional<BrokerConfig.Management> management() {
        return broker.flatMap(BrokerConfig::management);
    }

    /** The kind of database that the URL names, as the store's SQL is asked for. */
    public String databaseKind() {
        return jdbcUrl.orElseThrow().get().kind;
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
        return jdbcUrl.isPresent() && tables().equals(other.tables());
    }

    private List<Object> tables() {
        Optional<DatabaseUrl> url = jdbcUrl.map(Supplier::get);
        return List.of(
                url.map(address -> List.of(address.jdbcUrl, address.options)),
                jdbcUser.map(Supplier::get),
                schema,
                tablePrefix);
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
}
