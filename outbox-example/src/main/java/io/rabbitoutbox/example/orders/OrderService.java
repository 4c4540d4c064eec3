package io.rabbitoutbox.example.orders;

import io.rabbitoutbox.Broker;
import io.rabbitoutbox.Codec;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.example.contract.Order;
import io.rabbitoutbox.example.contract.OrderEvents;
import io.rabbitoutbox.example.contract.OrderLookup;
import io.rabbitoutbox.example.contract.OrderRef;
import io.rabbitoutbox.example.contract.OrderStatus;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.jdbc.JdbiOutbox;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.subscription.Delivery;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.topology.Exchange;
import java.sql.Connection;
import java.time.Duration;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.Jdbi;

/** Takes orders and payments, and cancels an order that is not paid in time. */
public final class OrderService implements OrderLookup {
    private final Jdbi jdbi;
    private final JdbcStore store;
    private final JdbiOutbox outbox;
    private final String name;
    private final OrderEvents events;
    private final Duration timeToPay;
    private final MessageType<OrderRef> paymentDue;

    public OrderService(Jdbi jdbi, JdbcStore store, String prefix, Duration timeToPay) {
        this.jdbi = jdbi;
        this.store = store;
        this.name = prefix + "orders";
        this.events = OrderEvents.withPrefix(prefix);
        this.outbox = JdbiOutbox.of(store).withTypes(events.placed());
        this.timeToPay = timeToPay;
        Exchange timers = Exchange.direct(prefix + "order-timers").withDelays(timeToPay);
        this.paymentDue = MessageType.of(timers, "payment.due", Codec.json(OrderRef.class));
    }

    public void createTables() {
        jdbi.useHandle(handle -> handle.execute("""
                CREATE TABLE orders (
                  id       VARCHAR(64) PRIMARY KEY,
                  product  VARCHAR(64) NOT NULL,
                  quantity INTEGER NOT NULL CHECK (quantity > 0),
                  status   VARCHAR(16) NOT NULL)"""));
    }

    public Relay.Builder relay(Broker broker) {
        return Relay.builder(store, broker).declare(events.exchange(), paymentDue.exchange());
    }

    public Subscription.Builder subscription(Broker broker) {
        return Subscription.builder(name, store, broker).on(paymentDue, this::cancelIfUnpaid);
    }

    /** The order, its announcement and its timeout commit together or not at all. */
    public void place(Order order) {
        jdbi.useTransaction(transaction -> {
            transaction.execute(
                    "INSERT INTO orders VALUES (?, ?, ?, 'UNPAID')", order.id(), order.product(), order.quantity());
            outbox.enqueue(transaction, order);
            outbox.enqueue(
                    transaction, paymentDue.message(new OrderRef(order.id())).withDelay(timeToPay));
        });
    }

    /** Returns false, and takes no payment, if the order is not waiting for one. */
    public boolean pay(String orderId) {
        return jdbi.withHandle(handle -> settle(handle, orderId, OrderStatus.PAID));
    }

    @Override
    public OrderStatus statusOf(String orderId) {
        return jdbi.withHandle(handle -> handle.select("SELECT status FROM orders WHERE id = ?", orderId)
                .mapTo(OrderStatus.class)
                .findOne()
                .orElse(OrderStatus.ABSENT));
    }

    private void cancelIfUnpaid(Delivery<OrderRef> delivery, Connection connection) {
        try (Handle transaction = Jdbi.open(connection)) {
            if (settle(transaction, delivery.payload().id(), OrderStatus.CANCELLED)) {
                outbox.enqueue(transaction, events.cancelled().message(delivery.payload()));
            }
        }
    }

    /** A payment and the timeout both come through this one statement, so exactly one of them wins. */
    private static boolean settle(Handle handle, String orderId, OrderStatus outcome) {
        return handle.execute("UPDATE orders SET status = ? WHERE id = ? AND status = 'UNPAID'", outcome, orderId) == 1;
    }
}
