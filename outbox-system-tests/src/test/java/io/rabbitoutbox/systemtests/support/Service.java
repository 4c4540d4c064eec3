package io.rabbitoutbox.systemtests.support;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.Outbox;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.jdbc.HandlerTransactions;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.monitor.Monitor;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.parking.Parking;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.servers.Servers;
import io.rabbitoutbox.subscription.Subscription;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.awaitility.core.ConditionFactory;

/** One instance of a service as a user would wire it. Closing it closes all that was started through it. */
public final class Service implements AutoCloseable {
    public static final Duration TIMEOUT = ofSeconds(40);

    /** Work in a transaction. */
    public interface Work {
        void run(Connection connection) throws Exception;
    }

    public final Engine engine;
    public final Database database;
    public final HikariDataSource pool;
    public final MeterRegistry meters = new SimpleMeterRegistry();
    public final JdbcStore store;
    public final Rabbit rabbit;
    public final Outbox outbox;
    public final Parking parking;
    public final Monitor monitor;
    private final Deque<AutoCloseable> owned = new ConcurrentLinkedDeque<>();

    /** On a new database and the shared broker. */
    public Service(Engine engine) {
        this(engine, pool -> {});
    }

    public Service(Engine engine, Consumer<HikariConfig> settings) {
        this(engine, engine.newDatabase(), Rabbit.of(Servers.rabbit().uri()), settings);
        owned.addLast(database);
    }

    /** On a new database and a broker of the caller's choice. */
    public Service(Engine engine, Rabbit rabbit) {
        this(engine, engine.newDatabase(), rabbit, pool -> {});
        owned.addLast(database);
    }

    /** On a database that the caller closes. */
    public Service(Engine engine, Database database, Rabbit rabbit, Consumer<HikariConfig> settings) {
        this.engine = engine;
        this.database = database;
        HikariConfig config = new HikariConfig();
        config.setJdbcUrl(engine.url(database));
        config.setUsername(database.user());
        config.setPassword(database.password());
        config.setMinimumIdle(1);
        config.setConnectionTimeout(5000);
        settings.accept(config);
        pool = own(new HikariDataSource(config));
        store = JdbcStore.builder(pool).meterRegistry(meters).build().migrate();
        this.rabbit = own(rabbit);
        outbox = Outbox.of(store);
        parking = Parking.of(store);
        monitor = Monitor.of(store);
    }

    /** A name that no other test uses on the shared broker. */
    public static String unique(String stem) {
        return stem + "-" + UUID.randomUUID().toString().substring(0, 8);
    }

    public static ConditionFactory eventually() {
        return await().atMost(TIMEOUT).pollDelay(Duration.ZERO).pollInterval(ofMillis(20));
    }

    /** Another instance of this service, with its own pool and connections. It is closed with this one. */
    public Service twin() {
        return twin(Rabbit.of(Servers.rabbit().uri()), config -> {});
    }

    public Service twin(Rabbit other, Consumer<HikariConfig> settings) {
        return own(new Service(engine, database, other, settings));
    }

    public <T extends AutoCloseable> T own(T resource) {
        owned.addFirst(resource);
        return resource;
    }

    /** A pool for a new login that has only these privileges, each written as after GRANT. */
    public DataSource login(String... grants) {
        String user = unique("user").replace('-', '_');
        execute("CREATE USER " + user + (engine == Engine.POSTGRES ? " PASSWORD" : " IDENTIFIED BY") + " 'secret'");
        for (String grant : grants) {
            execute("GRANT " + grant + " TO " + user);
        }
        HikariDataSource limited = own(new HikariDataSource());
        limited.setJdbcUrl(engine.url(database));
        limited.setUsername(user);
        limited.setPassword("secret");
        limited.setMinimumIdle(1);
        return limited;
    }

    public Relay.Builder relay() {
        return Relay.builder(store, rabbit);
    }

    public Subscription.Builder subscription(String name) {
        return Subscription.builder(name, store, rabbit)
                .retryDelays(ofMillis(50))
                .closeTimeout(ofSeconds(5));
    }

    /** A store on the same tables. With a framework's transactions, the library does not see a handler's SQL. */
    public JdbcStore storeWithManagedTransactions() {
        return JdbcStore.builder(pool)
                .meterRegistry(meters)
                .handlerTransactions(managedOn(pool))
                .build();
    }

    /** Transactions as a framework runs them. */
    public static HandlerTransactions managedOn(DataSource pool) {
        return work -> {
            try (Connection connection = pool.getConnection()) {
                connection.setAutoCommit(false);
                work.run(connection);
                connection.commit();
            }
        };
    }

    public Relay start(Relay.Builder relay) {
        return own(relay.build()).start().awaitReady(TIMEOUT);
    }

    public Subscription start(Subscription.Builder subscription) {
        return own(subscription.build()).start().awaitReady(TIMEOUT);
    }

    /** A connection with an open transaction, which the caller ends and closes. */
    public Connection begin() throws SQLException {
        Connection connection = pool.getConnection();
        connection.setAutoCommit(false);
        return connection;
    }

    public void commit(Work work) {
        try (Connection connection = begin()) {
            work.run(connection);
            connection.commit();
        } catch (Exception e) {
            throw e instanceof RuntimeException unchecked ? unchecked : new IllegalStateException(e);
        }
    }

    public void enqueue(Message... messages) {
        enqueue(List.of(messages));
    }

    public void enqueue(List<Message> messages) {
        commit(connection -> outbox.enqueue(connection, messages));
    }

    public void execute(String sql, Object... parameters) {
        commit(connection -> execute(connection, sql, parameters));
    }

    public static void execute(Connection connection, String sql, Object... parameters) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            for (int i = 0; i < parameters.length; i++) {
                statement.setObject(i + 1, parameters[i]);
            }
            statement.execute();
        }
    }

    /** The first column of a query. */
    public List<String> column(String sql) {
        List<String> values = new ArrayList<>();
        commit(connection -> {
            try (Statement statement = connection.createStatement();
                    ResultSet rows = statement.executeQuery(sql)) {
                while (rows.next()) {
                    values.add(rows.getString(1));
                }
            }
        });
        return values;
    }

    public long rows(String tableAndCondition) {
        return Long.parseLong(
                column("SELECT COUNT(*) FROM " + tableAndCondition).get(0));
    }

    /** The sum of a counter over its tags. */
    public long count(String counter) {
        return (long) meters.find("outbox." + counter).counters().stream()
                .mapToDouble(Counter::count)
                .sum();
    }

    public List<ParkedMessage> parked() {
        return parking.list(ParkedFilter.all(), 10_000);
    }

    public List<ParkedMessage> awaitParked(int messages) {
        eventually().untilAsserted(() -> assertThat(parked()).hasSize(messages));
        return parked();
    }

    public void awaitEmptyOutbox() {
        eventually().untilAsserted(() -> assertThat(rows("outbox_message")).isZero());
    }

    @Override
    public void close() {
        for (AutoCloseable resource = owned.poll(); resource != null; resource = owned.poll()) {
            try {
                resource.close();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        }
    }
}
