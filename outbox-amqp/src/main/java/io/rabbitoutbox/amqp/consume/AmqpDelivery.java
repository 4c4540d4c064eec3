package io.rabbitoutbox.amqp.consume;

import com.rabbitmq.client.Envelope;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.amqp.message.RetryCopy;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.spi.Source;
import io.rabbitoutbox.spi.broker.Incoming;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A delivery, with what the broker and our own retries did to the message undone. */
final class AmqpDelivery implements Incoming {
    private static final String DELIVERY_COUNT = "x-delivery-count";
    private static final String ACQUIRED_COUNT = "x-acquired-count";

    private final QueueReceiver receiver;
    private final long tag;
    private final Message message;
    private final int failures;
    private final boolean redelivered;
    private final boolean suspect;
    private final ParkCause deathCause;
    private Runnable whenAcked = () -> {};

    AmqpDelivery(QueueReceiver receiver, Source.Kind source, Envelope envelope, Message delivered) {
        this.receiver = receiver;
        this.tag = envelope.getDeliveryTag();
        // A copy that someone moved to the work queue by hand starts a fresh ladder.
        this.failures = source == Source.Kind.DUE || source == Source.Kind.RETRY ? RetryCopy.failures(delivered) : 0;
        this.redelivered = envelope.isRedeliver();
        this.suspect = redelivered && mayHaveFailedTwice(delivered.headers());
        boolean dead = source == Source.Kind.DEAD || source == Source.Kind.CAPTURE_DEAD;
        Map<?, ?> death = dead
                        && delivered.headers().get("x-death") instanceof List<?> deaths
                        && !deaths.isEmpty()
                        && deaths.get(0) instanceof Map<?, ?> last
                ? last
                : Map.of();
        this.deathCause = cause(death.get("reason"));
        this.message = RetryCopy.restore(withoutCounters(beforeDeath(delivered, death)));
    }

    @Override
    public Message message() {
        return message;
    }

    @Override
    public int failures() {
        return failures;
    }

    @Override
    public boolean redelivered() {
        return redelivered;
    }

    @Override
    public boolean suspect() {
        return suspect;
    }

    @Override
    public ParkCause deathCause() {
        return deathCause;
    }

    @Override
    public boolean isLive() {
        return receiver.isOpen();
    }

    @Override
    public void ack() {
        receiver.ack(tag);
        whenAcked.run();
    }

    @Override
    public void reject() {
        boolean hasComeBack = message.headers().get("x-death") instanceof List<?> deaths
                && deaths.stream()
                        .anyMatch(death -> death instanceof Map<?, ?> entry
                                && "rejected".equals(entry.get("reason"))
                                && receiver.owner().equals(entry.get("queue")));
        if (hasComeBack) {
            ack();
        } else {
            receiver.reject(tag);
            whenAcked.run();
        }
    }

    @Override
    public void whenAcked(Runnable action) {
        whenAcked = action;
    }

    /**
     * One redelivery is what any restart causes. A classic queue does not count them. RabbitMQ 4.3 has only the acquired
     * count on a delivery that it took back without blaming the consumer, as after its timeout.
     */
    private static boolean mayHaveFailedTwice(Map<String, ? extends @Nullable Object> headers) {
        return headers.get(DELIVERY_COUNT) instanceof Number count
                ? count.longValue() >= 2
                : !headers.containsKey(ACQUIRED_COUNT);
    }

    private static Message beforeDeath(Message message, Map<?, ?> death) {
        return death.get("exchange") instanceof String exchange
                        && death.get("routing-keys") instanceof List<?> keys
                        && !keys.isEmpty()
                        && keys.get(0) instanceof String routingKey
                ? message.withDestination(exchange, routingKey)
                : message;
    }

    /** The broker's counters differ between deliveries of one message. */
    private static Message withoutCounters(Message message) {
        if (message.headers().isEmpty()) {
            return message;
        }
        Map<String, @Nullable Object> headers = new LinkedHashMap<>(message.headers());
        headers.remove(DELIVERY_COUNT);
        headers.remove(ACQUIRED_COUNT);
        return message.withHeaders(headers);
    }

    private static ParkCause cause(@Nullable Object reason) {
        return switch (String.valueOf(reason)) {
            case "expired" -> ParkCause.EXPIRED;
            case "maxlen" -> ParkCause.OVERFLOW;
            case "delivery_limit" -> ParkCause.DELIVERY_LIMIT;
            default -> ParkCause.DEAD_LETTERED;
        };
    }
}
