package io.rabbitoutbox.example.contract;

/** The question that the stock service may ask the order service. Between two processes it would be an HTTP call. */
@FunctionalInterface
public interface OrderLookup {
    /** The order's committed status. It throws if the order service cannot answer. */
    OrderStatus statusOf(String orderId);
}
