package io.rabbitoutbox.example.stock;

import io.rabbitoutbox.Broker;
import io.rabbitoutbox.Codec;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.Outbox;
import io.rabbitoutbox.example.contract.Order;
import io.rabbitoutbox.example.contract.OrderEvents;
import io.rabbitoutbox.example.contract.OrderLookup;
import io.rabbitoutbox.example.contract.OrderRef;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.subscription.Delivery;
import io.rabbitoutbox.subscription.RetryLater;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.topology.Exchange;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;

/**
 * Reserves stock for each order. It releases the stock when it hears that the order is cancelled, or when its own later
 * check finds the order cancelled or absent. A product whose available stock is negative is on back order.
 */
public final class StockService {
    private final JdbcStore store;
    private final Outbox outbox;
    private final OrderLookup orders;
    private final String name;
    private final OrderEvents events;
    private final Duration checkAfter;
    private final MessageType<OrderRef> checkDue;

    public StockService(JdbcStore store, OrderLookup orders, String prefix, Duration checkAfter) {
        this.store = store;
        this.outbox = Outbox.of(store);
        this.orders = orders;
        this.name = prefix + "stock";
        this.events = OrderEvents.withPrefix(prefix);
        this.checkAfter = checkAfter;
        Exchange timers = Exchange.direct(prefix + "stock-timers").withDelays(checkAfter);
        this.checkDue = MessageType.of(timers, "check.due", Codec.json(OrderRef.class));
    }

    /** Creates the tables, with so many units of each product. */
    public static void createTables(Connection connection, List<String> products, long units) throws SQLException {
        update(connection, "CREATE TABLE stock (product VARCHAR(64) PRIMARY KEY, available BIGINT NOT NULL)");
        update(connection, """
                CREATE TABLE reservations (
                  order_id VARCHAR(64) PRIMARY KEY,
                  product  VARCHAR(64) NOT NULL REFERENCES stock,
                  quantity INTEGER NOT NULL,
                  state    VARCHAR(32) NOT NULL)""");
        for (String product : products) {
            update(connection, "INSERT INTO stock VALUES (?, ?)", product, units);
        }
    }

    public Relay.Builder relay(Broker broker) {
        return Relay.builder(store, broker).declare(checkDue.exchange());
    }

    public Subscription.Builder subscription(Broker broker) {
        return Subscription.builder(name, store, broker)
                .on(events.placed(), this::reserve)
                .on(events.cancelled(), this::cancelled)
                .on(checkDue, this::check);
    }

    private void reserve(Delivery<Order> delivery, Connection transaction) throws SQLException {
        Order order = delivery.payload();
        update(
                transaction,
                "UPDATE stock SET available = available - ? WHERE product = ?",
                order.quantity(),
                order.product());
        update(
                transaction,
                "INSERT INTO reservations VALUES (?, ?, ?, 'HELD')",
                order.id(),
                order.product(),
                order.quantity());
        outbox.enqueue(transaction, checkDue.message(new OrderRef(order.id())).withDelay(checkAfter));
    }

    /** A cancellation that overtakes its order finds nothing to release. The check makes up for that. */
    private void cancelled(Delivery<OrderRef> delivery, Connection transaction) throws SQLException {
        release(transaction, delivery.payload().id(), Reservation.RELEASED_BY_EVENT);
    }

    private void check(Delivery<OrderRef> delivery, Connection transaction) throws SQLException {
        OrderRef order = delivery.payload();
        switch (orders.statusOf(order.id())) {
            case UNPAID -> throw new RetryLater(checkAfter, "The order is neither paid nor cancelled yet");
            case PAID -> end(transaction, order.id(), Reservation.SOLD);
            case CANCELLED, ABSENT -> release(transaction, order.id(), Reservation.RELEASED_BY_CHECK);
        }
    }

    private static void release(Connection transaction, String orderId, Reservation how) throws SQLException {
        if (end(transaction, orderId, how)) {
            update(transaction, """
                    UPDATE stock SET available = available + (SELECT quantity FROM reservations WHERE order_id = ?)
                    WHERE product = (SELECT product FROM reservations WHERE order_id = ?)""", orderId, orderId);
        }
    }

    /** The event and the check are different messages, so the inbox lets both in. This lets only one of them act. */
    private static boolean end(Connection transaction, String orderId, Reservation how) throws SQLException {
        String sql = "UPDATE reservations SET state = ? WHERE order_id = ? AND state = 'HELD'";
        return update(transaction, sql, how.name(), orderId) == 1;
    }

    private static int update(Connection connection, String sql, Object... values) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            for (int i = 0; i < values.length; i++) {
                statement.setObject(i + 1, values[i]);
            }
            return statement.executeUpdate();
        }
    }
}
