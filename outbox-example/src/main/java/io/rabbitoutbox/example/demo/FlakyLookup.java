package io.rabbitoutbox.example.demo;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.example.contract.OrderLookup;
import io.rabbitoutbox.example.contract.OrderStatus;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** The line from the stock service to the order service, which the demo can cut for one order. */
final class FlakyLookup implements OrderLookup {
    private final OrderLookup orders;
    private final Map<String, AtomicInteger> failuresLeft = new ConcurrentHashMap<>();

    FlakyLookup(OrderLookup orders) {
        this.orders = orders;
    }

    void fail(String orderId, int times) {
        failuresLeft.put(orderId, new AtomicInteger(times));
    }

    /** Whether the order was asked about again after its last failure. */
    boolean hasRecovered(String orderId) {
        return requireNonNull(failuresLeft.get(orderId)).get() < 0;
    }

    @Override
    public OrderStatus statusOf(String orderId) {
        AtomicInteger left = failuresLeft.get(orderId);
        if (left != null && left.getAndDecrement() > 0) {
            throw new IllegalStateException("The order service did not answer");
        }
        return orders.statusOf(orderId);
    }
}
