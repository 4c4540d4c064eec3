package io.rabbitoutbox.sidecar.config;

import com.zaxxer.hikari.HikariDataSource;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.sidecar.url.DatabaseConnector;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** Checks the settings of one outbox against each other, and hands them to the library's builders. */
public final class OutboxConfig {
    public final String name;
    public final Settings settings;
    public final Topology topology;

    /** Nothing if no broker is configured. */
    public final Optional<BrokerConfig> broker;

    /** Without a name, it takes the one that the library gives its tables, as an embedded relay's metrics have it. */
    OutboxConfig(@Nullable String given, Map<String, Value> values, Config.Need need, Mistakes mistakes) {
        settings = new Settings(values);
        topology = Topology.read(values);
        broker = BrokerConfig.of(settings, mistakes);
        name = given != null
                ? given
                : unnamedStore(new HikariDataSource()).build().ports().name();

        BiConsumer<String, String> require = (key, reason) -> {
            if (!settings.has(key)) {
                mistakes.add(
                        given == null ? key : "outboxes." + given + "." + key,
                        "it is missing" + reason + "; set " + Settings.variable(key) + " or put it in the YAML file");
            }
        };
        if (need != Config.Need.NOTHING) {
            require.accept("jdbc.url", "");
        }
        if (need == Config.Need.BROKER || (need == Config.Need.BROKER_TO_RELAY && !settings.observeOnly)) {
            require.accept("amqp.uri", "");
        }
        if (settings.has("amqp.user") != settings.has("amqp.password")) {
            Stream.of("amqp.user", "amqp.password")
                    .forEach(key -> require.accept(key, ", and the broker's user and password go together"));
        }
    }

    /** A pool that connects at its first use, and until then fails at once with the driver's reason. */
    public HikariDataSource pool() {
        HikariDataSource pool = new HikariDataSource();
        pool.setPoolName(name + "-pool");
        settings.jdbcUrl.ifPresent(
                url -> pool.setDataSource(new DatabaseConnector(url, settings.jdbcUser, settings.jdbcPassword)));
        pool.setMaximumPoolSize(settings.poolSize);
        pool.setMinimumIdle(1);
        pool.setConnectionTimeout(5000);
        return pool;
    }

    public JdbcStore.Builder store(DataSource pool) {
        return unnamedStore(pool).name(name);
    }

    public Optional<Rabbit.Builder> rabbit() {
        return broker.map(config -> config.rabbit().connectionName("outbox-sidecar " + name));
    }

    public Relay.Builder relay(JdbcStore store, Rabbit rabbit) {
        Relay.Builder relay = Relay.builder(store, rabbit);
        topology.exchanges().forEach(relay::declare);
        topology.queues().forEach(queue -> relay.declare(queue.bound()));
        settings.retryDelays.ifPresent(delays -> relay.retryDelays(delays.toArray(Duration[]::new)));
        settings.partitions.ifPresent(relay::partitions);
        settings.closeTimeout.ifPresent(relay::closeTimeout);
        return relay;
    }

    public boolean hasManagementApi() {
        return broker.isPresent() && settings.managementUrl.isPresent();
    }

    boolean hasSameTables(OutboxConfig other) {
        return settings.jdbcUrl.isPresent() && tables().equals(other.tables());
    }

    private List<Object> tables() {
        return List.of(
                settings.jdbcUrl.map(Supplier::get).map(url -> List.of(url.jdbcUrl, url.options)),
                settings.jdbcUser.map(Supplier::get),
                settings.schema,
                settings.tablePrefix);
    }

    private JdbcStore.Builder unnamedStore(DataSource pool) {
        JdbcStore.Builder store = JdbcStore.builder(pool);
        settings.schema.ifPresent(store::schema);
        settings.tablePrefix.ifPresent(store::tablePrefix);
        settings.maxPayloadBytes.ifPresent(store::maxPayloadBytes);
        settings.keepSent.ifPresent(store::keepSent);
        settings.failureRetention.ifPresent(store::failureRetention);
        settings.actionRetention.ifPresent(store::actionRetention);
        return store;
    }
}
