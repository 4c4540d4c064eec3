package io.rabbitoutbox.amqp.publish;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Envelope;
import io.rabbitoutbox.amqp.declare.Names;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/**
 * Finds a policy that replaces the routing key of what leaves an exchange's delay rungs. AMQP cannot read policies, so it
 * dead-letters one message from a short-lived queue that is named like a rung, back into that queue. One thread uses it.
 */
final class RungProbe {
    private static final String KEY = "outbox-probe";
    private static final int LEFTOVER_MILLIS = 60_000;
    private static final int WAIT_SECONDS = 5;

    /** Kept while it works, because the broker remembers the name of every quorum queue until it restarts. */
    private String id = newId();

    Optional<String> imposedRoutingKey(Channel channel, String exchange) throws IOException {
        String name = Names.delays(exchange) + "probe-" + id;
        channel.queueDeclare(
                name,
                true,
                false,
                false,
                Map.of("x-queue-type", "quorum", "x-dead-letter-exchange", name, "x-expires", LEFTOVER_MILLIS));
        // A probe that fails from here on can leave its queue behind with a message, or without a leader.
        String usedId = id;
        id = newId();
        channel.exchangeDeclare(name, "fanout", true, true, Map.of());
        channel.queueBind(name, name, "");
        BlockingQueue<Envelope> deliveries = new LinkedBlockingQueue<>();
        channel.basicConsume(name, false, (tag, delivery) -> deliveries.add(delivery.getEnvelope()), tag -> {});
        channel.basicPublish(name, KEY, null, new byte[0]);
        channel.basicReject(next(deliveries).getDeliveryTag(), false);
        String key = next(deliveries).getRoutingKey();
        // The exchange goes with its last binding.
        channel.queueDelete(name);
        id = usedId;
        return key.equals(KEY) ? Optional.empty() : Optional.of(key);
    }

    private static Envelope next(BlockingQueue<Envelope> deliveries) throws IOException {
        try {
            Envelope delivery = deliveries.poll(WAIT_SECONDS, TimeUnit.SECONDS);
            if (delivery == null) {
                throw new IOException("the probe did not arrive");
            }
            return delivery;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        }
    }

    private static String newId() {
        return UUID.randomUUID().toString().substring(0, 8);
    }
}
