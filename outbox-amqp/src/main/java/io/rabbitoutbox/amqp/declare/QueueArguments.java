package io.rabbitoutbox.amqp.declare;

import io.rabbitoutbox.topology.WorkQueue;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/** The arguments of each kind of queue. The broker refuses to declare an existing queue with different ones. */
final class QueueArguments {
    private static final int DELIVERY_LIMIT = 100;

    /** This is in effect no limit. RabbitMQ 4 has one by default, and 3.x takes -1 for one that is always exceeded. */
    private static final int NO_DELIVERY_LIMIT = 1_000_000_000;

    private QueueArguments() {}

    /** A quorum queue that keeps its messages however often they are redelivered. */
    static Map<String, Object> plain() {
        return new HashMap<>(Map.of("x-queue-type", "quorum", "x-delivery-limit", NO_DELIVERY_LIMIT));
    }

    static Map<String, Object> deadLetteringTo(String queue) {
        Map<String, Object> arguments = deadLetteringToExchange("");
        arguments.put("x-dead-letter-routing-key", queue);
        return arguments;
    }

    static Map<String, Object> retryRung(String dueQueue, Duration delay) {
        return withTimeToLive(deadLetteringTo(dueQueue), delay);
    }

    /** It has no routing key of its own, so a message keeps the one that it was sent with. */
    static Map<String, Object> delayRung(String exchange, Duration delay) {
        return withTimeToLive(deadLetteringToExchange(exchange), delay);
    }

    static Map<String, Object> work(WorkQueue queue, boolean ordered) {
        Map<String, Object> arguments = deadLetteringTo(Names.dead(queue.name()));
        if (ordered) {
            arguments.put("x-single-active-consumer", true);
        } else {
            arguments.put("x-delivery-limit", queue.deliveryLimit() > 0 ? queue.deliveryLimit() : DELIVERY_LIMIT);
        }
        if (queue.kind() == WorkQueue.Kind.CLASSIC) {
            arguments.put("x-queue-type", "classic");
            arguments.remove("x-delivery-limit");
            arguments.remove("x-dead-letter-strategy");
        }
        if (queue.dropsHead()) {
            arguments.put("x-overflow", "drop-head");
            arguments.remove("x-dead-letter-strategy");
        }
        if (queue.maxLength() > 0) {
            arguments.put("x-max-length", queue.maxLength());
        }
        if (queue.maxPriority() > 0) {
            arguments.put("x-max-priority", queue.maxPriority());
        }
        return queue.timeToLive().isZero() ? arguments : withTimeToLive(arguments, queue.timeToLive());
    }

    private static Map<String, Object> deadLetteringToExchange(String exchange) {
        Map<String, Object> arguments = plain();
        arguments.put("x-dead-letter-exchange", exchange);
        arguments.put("x-dead-letter-strategy", "at-least-once");
        // Without this, the broker silently falls back to dead-lettering at most once.
        arguments.put("x-overflow", "reject-publish");
        return arguments;
    }

    private static Map<String, Object> withTimeToLive(Map<String, Object> arguments, Duration time) {
        arguments.put("x-message-ttl", time.toMillis());
        return arguments;
    }
}
