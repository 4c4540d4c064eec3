package io.rabbitoutbox.example;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import io.rabbitoutbox.example.contract.Order;
import io.rabbitoutbox.example.contract.OrderEvents;
import io.rabbitoutbox.example.contract.OrderRef;
import io.rabbitoutbox.example.contract.OrderStatus;
import io.rabbitoutbox.example.orders.OrderService;
import io.rabbitoutbox.example.stock.Reservation;
import io.rabbitoutbox.example.stock.StockService;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.servers.Servers;
import io.rabbitoutbox.subscription.RetryLater;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.testkit.OutboxTestKit;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import javax.sql.DataSource;
import org.jdbi.v3.core.Jdbi;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** The services' rules and races, with the test kit in place of a broker. */
@ParameterizedClass
@ValueSource(strings = {"H2", "PostgreSQL"})
class BusinessTest {
    private static final Duration TIME_TO_PAY = ofMinutes(30);
    private static final Duration CHECK_AFTER = ofMinutes(45);
    private static final OrderEvents EVENTS = OrderEvents.withPrefix("");
    private static final Order ORDER = new Order("order-1", "tea", 3);

    private static final Deque<AutoCloseable> opened = new ArrayDeque<>();
    private static DataSource ordersPool;
    private static DataSource stockPool;

    @Parameter
    String engine;

    private OutboxTestKit kit;
    private OrderService orders;
    private Relay ordersRelay;
    private Subscription timeouts;
    private Runnable beforeEnqueue = () -> {};
    private Jdbi ordersTables;
    private Jdbi stockTables;
    private boolean ordersAnswer = true;

    @BeforeParameterizedClassInvocation
    static void createDatabases(String engine) throws SQLException {
        ordersPool = newDatabase(engine);
        stockPool = newDatabase(engine);
        new OrderService(Jdbi.create(ordersPool), JdbcStore.of(ordersPool).migrate(), "", TIME_TO_PAY).createTables();
        JdbcStore.of(stockPool).migrate();
        try (Connection connection = stockPool.getConnection()) {
            StockService.createTables(connection, List.of("tea"), 1000);
        }
    }

    @BeforeEach
    void startServices() {
        ordersTables = Jdbi.create(ordersPool);
        stockTables = Jdbi.create(stockPool);
        ordersTables.useHandle(handle -> handle.execute("DELETE FROM orders"));
        stockTables.useHandle(handle -> handle.execute("DELETE FROM reservations"));
        stockTables.useHandle(handle -> handle.execute("UPDATE stock SET available = 1000"));
        orders = new OrderService(ordersTables, JdbcStore.of(hooked(DataSource.class, ordersPool)), "", TIME_TO_PAY);
        StockService stock = new StockService(JdbcStore.of(stockPool), this::askOrders, "", CHECK_AFTER);

        kit = OutboxTestKit.create();
        stock.subscription(kit.broker()).build().start();
        stock.relay(kit.broker()).build().start();
        timeouts = orders.subscription(kit.broker()).build().start();
        ordersRelay = orders.relay(kit.broker()).build().start();
        kit.reset();
    }

    @AfterParameterizedClassInvocation
    static void dropDatabases() throws Exception {
        while (!opened.isEmpty()) {
            opened.pop().close();
        }
    }

    @Test
    void anUnpaidOrderIsCancelledAndItsStockReleased() {
        orders.place(ORDER);
        kit.assertEnqueued(EVENTS.placed(), ORDER);

        kit.advance(ofMinutes(29));
        assertThat(available()).isEqualTo(997);
        kit.assertNotEnqueued(EVENTS.cancelled());

        kit.advance(ofMinutes(1));
        kit.assertEnqueued(EVENTS.cancelled(), new OrderRef(ORDER.id()));
        assertThat(available()).isEqualTo(1000);
        assertThat(orders.pay(ORDER.id())).isFalse();
        assertEndsAs(Reservation.RELEASED_BY_EVENT, 1000);
    }

    @Test
    void aPaidOrderKeepsItsStock() {
        orders.place(ORDER);
        kit.advance(TIME_TO_PAY.minusMillis(1));

        assertThat(orders.pay(ORDER.id())).isTrue();

        assertEndsAs(Reservation.SOLD, 997);
        kit.assertNotEnqueued(EVENTS.cancelled());
    }

    @Test
    void aDuplicateReservesOnceAndAnAbsentOrderIsReleased() {
        kit.deliverTwice("stock", EVENTS.placed().message(ORDER));
        assertThat(available()).isEqualTo(997);
        assertEndsAs(Reservation.RELEASED_BY_CHECK, 1000);
    }

    @Test
    void aCancellationAfterTheCheckReleasesNothingMore() {
        orders.place(ORDER);
        kit.flush();
        ordersRelay.close();

        kit.advance(CHECK_AFTER);
        assertThat(available()).isEqualTo(1000);
        kit.assertEnqueued(EVENTS.cancelled(), new OrderRef(ORDER.id()));
        orders.relay(kit.broker()).build().start();

        assertEndsAs(Reservation.RELEASED_BY_CHECK, 1000);
    }

    @Test
    void aCheckBeforeALateTimeoutLeavesTheOrderPayable() {
        timeouts.close();
        kit.allowFailures(RetryLater.class);
        orders.place(ORDER);
        kit.advance(CHECK_AFTER.multipliedBy(2));
        assertThat(available()).isEqualTo(997);

        assertThat(orders.pay(ORDER.id())).isTrue();
        orders.subscription(kit.broker()).build().start();

        assertEndsAs(Reservation.SOLD, 997);
    }

    @Test
    void aCancellationNamesTheTimeoutAsItsCause() {
        orders.place(ORDER);
        String timeout = kit.enqueued().get(1).id();

        kit.advance(TIME_TO_PAY);

        assertThat(kit.assertEnqueued(EVENTS.cancelled(), new OrderRef(ORDER.id()))
                        .headers())
                .containsEntry("causation-id", timeout);
    }

    @Test
    void aCancellationThatOvertakesItsOrderIsMadeUpForByTheCheck() {
        kit.deliver("stock", EVENTS.cancelled().message(new OrderRef(ORDER.id())));
        kit.deliver("stock", EVENTS.placed().message(ORDER));
        assertThat(available()).isEqualTo(997);

        assertEndsAs(Reservation.RELEASED_BY_CHECK, 1000);
    }

    @Test
    void aCheckWithoutAnAnswerReleasesNothing() {
        ordersAnswer = false;
        kit.allowFailures(IllegalStateException.class);
        kit.deliver("stock", EVENTS.placed().message(ORDER));
        kit.advance(ofDays(1));
        assertThat(kit.parked()).extracting(ParkedMessage::cause).containsExactly(ParkCause.EXHAUSTED);
        assertThat(available()).isEqualTo(997);
    }

    @Test
    void aTimeoutWaitsForAnOpenPaymentAndThenLoses() throws Exception {
        orders.place(ORDER);
        kit.flush();

        FutureTask<Boolean> timeout = new FutureTask<>(() -> kit.advance(TIME_TO_PAY), true);
        ordersTables.useTransaction(payment -> {
            assertThat(orders.pay(ORDER.id())).isTrue();
            startAndAwaitBlocked(timeout);
        });
        timeout.get();

        assertEndsAs(Reservation.SOLD, 997);
        kit.assertNotEnqueued(EVENTS.cancelled());
    }

    @Test
    void aPaymentWaitsForAnOpenTimeoutAndIsThenRefused() throws Exception {
        orders.place(ORDER);
        kit.flush();

        FutureTask<Boolean> payment = new FutureTask<>(() -> orders.pay(ORDER.id()));
        // The timeout's handler enqueues the cancellation after it has changed the order, and before it commits.
        beforeEnqueue = () -> startAndAwaitBlocked(payment);
        kit.advance(TIME_TO_PAY);

        assertThat(payment.get(1, TimeUnit.MINUTES)).isFalse();
        assertEndsAs(Reservation.RELEASED_BY_EVENT, 1000);
    }

    private void startAndAwaitBlocked(Runnable rival) {
        String blocked = engine.equals("H2")
                ? "SELECT COUNT(*) FROM information_schema.sessions WHERE blocker_id IS NOT NULL"
                : "SELECT COUNT(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
        new Thread(rival).start();
        await().pollInterval(ofMillis(5))
                .atMost(ofMinutes(1))
                .until(() -> ordersTables.withHandle(handle ->
                                handle.select(blocked).mapTo(int.class).one())
                        > 0);
    }

    /** Runs {@link #beforeEnqueue} whenever a connection from this object is about to write to the outbox. */
    private <T> T hooked(Class<T> type, T target) {
        return type.cast(Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {type}, (proxy, method, values) -> {
                    if (method.getName().equals("prepareStatement")
                            && values[0].toString().contains("INSERT INTO outbox_message")) {
                        beforeEnqueue.run();
                    }
                    try {
                        Object result = method.invoke(target, values);
                        return result instanceof Connection connection ? hooked(Connection.class, connection) : result;
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                }));
    }

    private void assertEndsAs(Reservation state, long available) {
        kit.advance(ofDays(1));
        assertThat(reservation(ORDER.id())).isEqualTo(state);
        assertThat(available()).isEqualTo(available);
        kit.assertNothingParked();
    }

    private OrderStatus askOrders(String id) {
        if (!ordersAnswer) {
            throw new IllegalStateException("The order service is down");
        }
        return orders.statusOf(id);
    }

    private long available() {
        return stockTables.withHandle(handle ->
                handle.select("SELECT available FROM stock").mapTo(long.class).one());
    }

    private Reservation reservation(String id) {
        return stockTables.withHandle(handle -> handle.select("SELECT state FROM reservations WHERE order_id = ?", id)
                .mapTo(Reservation.class)
                .one());
    }

    private static DataSource newDatabase(String engine) {
        Database database =
                engine.equals("H2") ? Database.h2() : Servers.postgres().newDatabase();
        opened.push(database);
        HikariDataSource pool = Pools.of(database);
        opened.push(pool);
        // The races keep one side waiting for a lock, for which H2 allows only two seconds.
        pool.setConnectionInitSql(engine.equals("H2") ? "SET LOCK_TIMEOUT 60000" : null);
        return pool;
    }
}
