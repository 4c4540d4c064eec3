package io.rabbitoutbox.example.contract;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.topology.Exchange;

/**
 * The messages that the order service publishes. They could be constants, but for the prefix, which keeps each run of
 * the demo apart from all else on its broker.
 */
public record OrderEvents(Exchange exchange, MessageType<Order> placed, MessageType<OrderRef> cancelled) {
    public static OrderEvents withPrefix(String prefix) {
        Exchange exchange = Exchange.topic(prefix + "order-events");
        MessageType<Order> placed = MessageType.of(exchange, "order.placed", Codec.json(Order.class))
                .withId(order -> "placed-" + order.id());
        MessageType<OrderRef> cancelled = MessageType.of(exchange, "order.cancelled", Codec.json(OrderRef.class));
        return new OrderEvents(exchange, placed, cancelled);
    }
}
