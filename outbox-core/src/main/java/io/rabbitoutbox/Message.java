package io.rabbitoutbox;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.text.Text;
import io.rabbitoutbox.topology.Exchange;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * An AMQP message with its destination. It is immutable: each {@code with} method returns a changed copy. The payload
 * array alone is shared rather than copied, so do not write to it.
 *
 * <p>{@link Outbox#enqueue(Connection, Message)} checks the fields against the broker's limits.
 */
public final class Message {
    private final Fields fields;

    private Message(Fields fields) {
        this.fields = fields;
    }

    /** A persistent message for the named exchange. The default exchange, which routes by queue name, is {@code ""}. */
    public static Message to(String exchange, String routingKey, byte[] payload) {
        return new Message(new Fields(exchange, routingKey, payload, List.of()));
    }

    /** A persistent message for an exchange, which can use the delays that the exchange declares. */
    public static Message to(Exchange exchange, String routingKey, byte[] payload) {
        return new Message(new Fields(exchange.name(), routingKey, payload, exchange.delays()));
    }

    /** Changes where the message goes. */
    public Message withDestination(String exchange, String routingKey) {
        return with(copy -> {
            copy.exchange = requireNonNull(exchange, "exchange");
            copy.routingKey = requireNonNull(routingKey, "routingKey");
            copy.keyIsPattern = false;
            copy.rungs = exchange.equals(fields.exchange) ? fields.rungs : List.of();
        });
    }

    /** Replaces the body. The array is not copied. */
    public Message withPayload(byte[] payload) {
        return with(copy -> {
            copy.payload = requireNonNull(payload, "payload");
            copy.copyId = null;
        });
    }

    /** Sets the id by which consumers drop duplicates. Without one, enqueueing generates a UUID. */
    public Message withId(@Nullable String id) {
        Message message = with(copy -> copy.id = id);
        BiFunction<Message, String, Message> copyId = fields.copyId;
        return id == null || copyId == null
                ? message
                : copyId.apply(message, id).whenGivenId(copyId);
    }

    /**
     * Sets the ordering key. Messages with the same key reach the broker in the order in which their transactions
     * commit. Enqueueing locks the key until commit, and a message that cannot be sent holds back its key.
     */
    public Message withOrderingKey(@Nullable String orderingKey) {
        return with(copy -> copy.orderingKey = orderingKey);
    }

    /**
     * Adds a header. A value is a String, Boolean, Byte, Short, Integer, Long, Float, Double, BigDecimal, Date, byte[]
     * or null, or a List or a Map with String keys of these.
     */
    public Message withHeader(String name, @Nullable Object value) {
        Map<String, @Nullable Object> headers = new LinkedHashMap<>(fields.headers);
        headers.put(requireNonNull(name, "name"), value);
        return with(copy -> copy.headers = Collections.unmodifiableMap(headers));
    }

    /** Replaces all headers. */
    public Message withHeaders(Map<String, ? extends @Nullable Object> headers) {
        Map<String, @Nullable Object> own = new LinkedHashMap<>(headers);
        return with(copy -> copy.headers = Collections.unmodifiableMap(own));
    }

    /** Sets the AMQP {@code content_type}. */
    public Message withContentType(@Nullable String contentType) {
        return with(copy -> copy.contentType = contentType);
    }

    /** Sets the AMQP {@code content_encoding}. */
    public Message withContentEncoding(@Nullable String contentEncoding) {
        return with(copy -> copy.contentEncoding = contentEncoding);
    }

    /** Sets the AMQP {@code type}. */
    public Message withType(@Nullable String type) {
        return with(copy -> copy.type = type);
    }

    /** Sets the AMQP {@code correlation_id}. */
    public Message withCorrelationId(@Nullable String correlationId) {
        return with(copy -> copy.correlationId = correlationId);
    }

    /** Sets the AMQP {@code reply_to}. */
    public Message withReplyTo(@Nullable String replyTo) {
        return with(copy -> copy.replyTo = replyTo);
    }

    /** Sets the AMQP {@code app_id}. */
    public Message withAppId(@Nullable String appId) {
        return with(copy -> copy.appId = appId);
    }

    /** Sets the AMQP {@code user_id}. The broker rejects the message unless this is the relay's login. */
    public Message withUserId(@Nullable String userId) {
        return with(copy -> copy.userId = userId);
    }

    /** Sets the AMQP {@code timestamp}, which holds whole seconds. */
    public Message withTimestamp(@Nullable Instant timestamp) {
        return with(copy -> copy.timestamp = timestamp == null ? null : timestamp.truncatedTo(ChronoUnit.SECONDS));
    }

    /** Sets the priority, from 0 to 255. A queue that honours it lets the message overtake others, of its key too. */
    public Message withPriority(@Nullable Integer priority) {
        return with(copy -> copy.priority = priority);
    }

    /**
     * Sets how long the message may wait in a queue, from the end of any delay. A queue of the library's then parks it.
     * Any other dead-letters or drops it, as it was declared.
     */
    public Message withTimeToLive(@Nullable Duration timeToLive) {
        return with(copy -> copy.timeToLive = timeToLive);
    }

    /** Sets whether the broker writes the message to disk, which is the default. */
    public Message withPersistent(boolean persistent) {
        return with(copy -> copy.persistent = persistent);
    }

    /**
     * Delivers the message no earlier than this long after it is enqueued, in place of any fixed time. A delay that
     * the exchange declares waits in the broker, where it cannot be cancelled. Any other waits in the outbox.
     *
     * @see #withCancellableDelay
     */
    public Message withDelay(Duration delay) {
        return with(copy -> {
            copy.delay = requireNonNull(delay, "delay");
            copy.deliverAt = null;
            copy.cancellable = false;
        });
    }

    /**
     * Like {@link #withDelay}, but the message waits in the outbox whatever delays its exchange declares, so that it can
     * be {@linkplain Outbox#cancel cancelled} until it is due.
     */
    public Message withCancellableDelay(Duration delay) {
        return withDelay(delay).with(copy -> copy.cancellable = true);
    }

    /** Delivers the message no earlier than this time by the database's clock, in place of any delay. */
    public Message withDeliverAt(Instant deliverAt) {
        return with(copy -> {
            copy.deliverAt = requireNonNull(deliverAt, "deliverAt");
            copy.delay = null;
        });
    }

    /** The exchange that the producer named, also after a retry. */
    public String exchange() {
        return fields.exchange;
    }

    /** The routing key that the producer gave, also after a retry. */
    public String routingKey() {
        return fields.routingKey;
    }

    /** The body. The array is not a copy. */
    public byte[] payload() {
        return fields.payload;
    }

    /** The AMQP {@code message_id}. */
    public @Nullable String id() {
        return fields.id;
    }

    /** The ordering key, which travels in the header {@code outbox-ordering-key}. */
    public @Nullable String orderingKey() {
        return fields.orderingKey;
    }

    /** The headers, with text as String. */
    public Map<String, @Nullable Object> headers() {
        return fields.headers;
    }

    /** The AMQP {@code content_type}. */
    public @Nullable String contentType() {
        return fields.contentType;
    }

    /** The AMQP {@code content_encoding}. */
    public @Nullable String contentEncoding() {
        return fields.contentEncoding;
    }

    /** The AMQP {@code type}. */
    public @Nullable String type() {
        return fields.type;
    }

    /** The AMQP {@code correlation_id}. */
    public @Nullable String correlationId() {
        return fields.correlationId;
    }

    /** The AMQP {@code reply_to}. */
    public @Nullable String replyTo() {
        return fields.replyTo;
    }

    /** The AMQP {@code app_id}. */
    public @Nullable String appId() {
        return fields.appId;
    }

    /** The AMQP {@code user_id}. */
    public @Nullable String userId() {
        return fields.userId;
    }

    /** The AMQP {@code timestamp}. */
    public @Nullable Instant timestamp() {
        return fields.timestamp;
    }

    /** The AMQP {@code priority}. */
    public @Nullable Integer priority() {
        return fields.priority;
    }

    /** The AMQP {@code expiration}. */
    public @Nullable Duration timeToLive() {
        return fields.timeToLive;
    }

    /** Whether the broker writes the message to disk. */
    public boolean persistent() {
        return fields.persistent;
    }

    /** The delay to enqueue with. */
    public @Nullable Duration delay() {
        return fields.delay;
    }

    /** The fixed delivery time to enqueue with. */
    public @Nullable Instant deliverAt() {
        return fields.deliverAt;
    }

    /** The delay, if the message will wait for it in the broker rather than in the outbox. It then cannot be cancelled. */
    public @Nullable Duration brokerDelay() {
        // A rung would end the wait when the time to live runs out, and then drop the time to live.
        Duration delay = fields.delay;
        boolean waitsInOutbox = fields.cancellable || fields.timeToLive != null;
        return delay != null && !waitsInOutbox && fields.rungs.contains(delay) ? delay : null;
    }

    /** Names the message without its payload or headers, so that it is safe to log. */
    @Override
    public String toString() {
        return "message " + Text.quote(id()) + " to " + Text.quote(exchange()) + " with routing key "
                + Text.quote(routingKey()) + " (" + payload().length + " bytes)";
    }

    /** Marks a message whose routing key only stands in for the one that {@link #withDestination} must give it. */
    Message withPatternForKey() {
        return with(copy -> copy.keyIsPattern = true);
    }

    /** Has each id that the message is given written to a second place, until its payload is replaced. */
    Message whenGivenId(BiFunction<Message, String, Message> copyId) {
        return with(copy -> copy.copyId = copyId);
    }

    boolean hasPatternForKey() {
        return fields.keyIsPattern;
    }

    private Message with(Consumer<Fields> change) {
        Fields copy = fields.clone();
        change.accept(copy);
        return new Message(copy);
    }

    /** Written only before it is wrapped in a message, whose final field then publishes it safely. */
    private static final class Fields implements Cloneable {
        String exchange;
        String routingKey;
        byte[] payload;
        List<Duration> rungs;
        Map<String, @Nullable Object> headers = Collections.emptyMap();
        boolean persistent = true;
        boolean cancellable;
        boolean keyIsPattern;

        @Nullable
        BiFunction<Message, String, Message> copyId;

        @Nullable
        String id;

        @Nullable
        String orderingKey;

        @Nullable
        String contentType;

        @Nullable
        String contentEncoding;

        @Nullable
        String type;

        @Nullable
        String correlationId;

        @Nullable
        String replyTo;

        @Nullable
        String appId;

        @Nullable
        String userId;

        @Nullable
        Instant timestamp;

        @Nullable
        Integer priority;

        @Nullable
        Duration timeToLive;

        @Nullable
        Duration delay;

        @Nullable
        Instant deliverAt;

        Fields(String exchange, String routingKey, byte[] payload, List<Duration> rungs) {
            this.exchange = requireNonNull(exchange, "exchange");
            this.routingKey = requireNonNull(routingKey, "routingKey");
            this.payload = requireNonNull(payload, "payload");
            this.rungs = rungs;
        }

        @Override
        protected Fields clone() {
            try {
                return (Fields) super.clone();
            } catch (CloneNotSupportedException e) {
                throw new AssertionError(e);
            }
        }
    }
}
