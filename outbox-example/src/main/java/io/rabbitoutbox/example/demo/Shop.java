package io.rabbitoutbox.example.demo;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.example.contract.OrderEvents;
import io.rabbitoutbox.example.orders.OrderService;
import io.rabbitoutbox.example.stock.StockService;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.jdbc.JdbiOutbox;
import io.rabbitoutbox.monitor.Backlog;
import io.rabbitoutbox.monitor.Monitor;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.subscription.Subscription;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jdbi.v3.core.Jdbi;

/** The two services, wired as each would be in its own process, with seconds for what would take minutes. */
final class Shop implements AutoCloseable {
    static final Duration TIME_TO_PAY = ofSeconds(1);
    static final Duration CHECK_AFTER = ofSeconds(2);
    static final List<String> PRODUCTS =
            IntStream.rangeClosed(1, 20).mapToObj(i -> "product-" + i).toList();
    static final long UNITS_OF_EACH = 1_000_000;
    static final Duration START_LIMIT = ofSeconds(60);

    /** One service's database. */
    record Site(Jdbi jdbi, JdbcStore store) {
        static Site open(Databases databases, String service, MeterRegistry meters) {
            DataSource pool = databases.create(service);
            JdbcStore store = JdbcStore.builder(pool)
                    .name(service)
                    .meterRegistry(meters)
                    .keepSent(Duration.ofMinutes(30))
                    .build();
            return new Site(Jdbi.create(pool), store.migrate());
        }

        long count(String sql, Object... values) {
            return jdbi.withHandle(
                    handle -> handle.select(sql, values).mapTo(long.class).one());
        }

        void send(Message message) {
            jdbi.useTransaction(handle -> JdbiOutbox.of(store).enqueue(handle, message));
        }

        Backlog backlog() {
            return Monitor.of(store).backlog();
        }
    }

    final Site ordersSite;
    final Site stockSite;
    final OrderService orders;
    final OrderEvents events;
    final FlakyLookup lookup;
    final Latecomer latecomer;

    private final MeterRegistry meters = new SimpleMeterRegistry();
    private final Rabbit rabbit;
    private final List<Subscription> subscriptions;
    private final Relay stockRelay;
    private Relay ordersRelay;

    Shop(Databases databases, String amqpUri, String run) throws SQLException {
        ordersSite = Site.open(databases, "orders", meters);
        stockSite = Site.open(databases, "stock", meters);
        events = OrderEvents.withPrefix(run);
        orders = new OrderService(ordersSite.jdbi(), ordersSite.store(), run, TIME_TO_PAY);
        orders.createTables();
        lookup = new FlakyLookup(orders);
        StockService stock = new StockService(stockSite.store(), lookup, run, CHECK_AFTER);
        stockSite
                .jdbi()
                .useHandle(handle -> StockService.createTables(handle.getConnection(), PRODUCTS, UNITS_OF_EACH));

        rabbit = Rabbit.of(amqpUri);
        latecomer = new Latecomer(stockSite, rabbit, events, run);
        subscriptions = Stream.of(orders.subscription(rabbit), stock.subscription(rabbit))
                .map(Shop::impatient)
                .toList();
        stockRelay = stock.relay(rabbit).build();
        ordersRelay = newOrdersRelay();
    }

    /** The waits between a handler's attempts. */
    static Stream<Duration> ladder() {
        return Stream.of(ofMillis(100), ofMillis(400));
    }

    static Subscription impatient(Subscription.Builder subscription) {
        return subscription.retryDelays(ladder().toArray(Duration[]::new)).build();
    }

    /** Subscriptions go first, so that their queues are bound before anything is published. */
    void start() {
        subscriptions.forEach(Subscription::start);
        subscriptions.forEach(subscription -> subscription.awaitReady(START_LIMIT));
        stockRelay.start().awaitReady(START_LIMIT);
        ordersRelay.start().awaitReady(START_LIMIT);
    }

    void stopOrdersRelay() {
        ordersRelay.close();
    }

    void startNewOrdersRelay() {
        ordersRelay = newOrdersRelay();
        ordersRelay.start().awaitReady(START_LIMIT);
    }

    /** Sends a message from the order service's outbox, as if some other part of that service had. */
    void send(Message message) {
        ordersSite.send(message);
    }

    /** The total of one of the library's counters over both services. */
    long counted(String name) {
        return (long) meters.find("outbox." + name).counters().stream()
                .mapToDouble(Counter::count)
                .sum();
    }

    /** What keeps the services from working, if anything. */
    List<String> problems() {
        return Stream.concat(
                        Stream.of(ordersRelay.health(), stockRelay.health()),
                        subscriptions.stream().map(Subscription::health))
                .flatMap(health -> health.problems().stream())
                .toList();
    }

    @Override
    public void close() {
        latecomer.close();
        subscriptions.forEach(Subscription::close);
        ordersRelay.close();
        stockRelay.close();
        rabbit.close();
    }

    private Relay newOrdersRelay() {
        return orders.relay(rabbit)
                .declare(latecomer.returned.exchange())
                .retryDelays(Collections.nCopies(120, ofMillis(500)).toArray(Duration[]::new))
                .build();
    }
}
