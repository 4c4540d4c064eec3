package io.rabbitoutbox;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.text.Text;
import io.rabbitoutbox.text.TopicPattern;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.validation.Limits;
import java.io.IOException;
import java.net.URI;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Names one kind of message for its producer and its consumers: an exchange, a routing key and a payload type. The
 * name is both the routing key and the AMQP {@code type}. It is immutable.
 *
 * @param <T> the payload's type
 */
public final class MessageType<T> {
    private static final byte[] NOTHING = {};

    private final Exchange exchange;
    private final String name;
    private final boolean isPattern;
    private final Codec<T> codec;
    private final BiFunction<Message, T, Message> fromPayload;
    private final @Nullable Function<? super T, String> routingKey;

    private MessageType(
            Exchange exchange,
            String name,
            Codec<T> codec,
            BiFunction<Message, T, Message> fromPayload,
            @Nullable Function<? super T, String> routingKey) {
        this.exchange = requireNonNull(exchange, "exchange");
        this.name = requireNonNull(name, "name");
        this.isPattern = (exchange.kind() == Exchange.Kind.TOPIC || exchange.kind() == Exchange.Kind.EXISTING)
                && TopicPattern.hasWildcard(name);
        this.codec = requireNonNull(codec, "codec");
        this.fromPayload = fromPayload;
        this.routingKey = routingKey;
    }

    /**
     * A type on an exchange. On a topic exchange, the name may be a pattern such as {@code order.*}. Messages of such a
     * type can be enqueued only with a {@linkplain #withRoutingKey routing key} of their own.
     */
    public static <T> MessageType<T> of(Exchange exchange, String name, Codec<T> codec) {
        Limits.checkShortText("The message type's name", name);
        return new MessageType<>(exchange, name, codec, (message, payload) -> message, null);
    }

    /** Takes each message's {@linkplain Message#withOrderingKey ordering key} from its payload. Null is no key. */
    public MessageType<T> withOrderingKey(Function<? super T, @Nullable String> key) {
        return with(Message::withOrderingKey, requireNonNull(key, "key"));
    }

    /** Takes each message's {@linkplain Message#withId id} from its payload. For null, one is generated. */
    public MessageType<T> withId(Function<? super T, @Nullable String> id) {
        return with(Message::withId, requireNonNull(id, "id"));
    }

    /**
     * Takes each message's routing key from its payload. If the name is a pattern, the key must match it, and is the AMQP
     * {@code type} too. Otherwise the name remains the AMQP {@code type}, and subscribers bind their queues to the keys
     * that they want.
     */
    public MessageType<T> withRoutingKey(Function<? super T, String> key) {
        return new MessageType<>(exchange, name, codec, fromPayload, requireNonNull(key, "key"));
    }

    /**
     * Writes its messages as {@link CloudEvent}s in binary mode, with the attributes in headers. An event has the message's
     * id and AMQP {@code type}. Of a structured event that is received, the codec then always gets only the data.
     *
     * @param source the events' {@code source}, which is a URI reference such as {@code /orders}
     */
    public MessageType<T> asCloudEvent(String source) {
        return asCloudEvent(source, false);
    }

    /** Like {@link #asCloudEvent}, in structured mode, where the payload is the whole event in JSON. */
    public MessageType<T> asStructuredCloudEvent(String source) {
        return asCloudEvent(source, true);
    }

    private MessageType<T> asCloudEvent(String source, boolean structured) {
        if (URI.create(source).toString().isEmpty()) {
            throw new IllegalArgumentException("The source of the CloudEvents of " + this + " is empty");
        }
        Codec<T> data = codec instanceof CloudEventCodec<T> event ? event.data() : codec;
        return new MessageType<>(
                exchange, name, new CloudEventCodec<>(data, source, structured), fromPayload, routingKey);
    }

    /** Whether its messages are written as CloudEvents. */
    public boolean isCloudEvent() {
        return codec instanceof CloudEventCodec;
    }

    /**
     * Encodes a payload into a message of this type.
     *
     * @throws IllegalArgumentException if the codec cannot encode it, or its routing key does not fit the type's pattern
     */
    public Message message(T payload) {
        String key = routingKeyOf(requireNonNull(payload, "payload"));
        try {
            Message message =
                    codec.write(payload, Message.to(exchange, key, NOTHING).withType(isPattern ? key : name));
            return fromPayload.apply(lacksRoutingKey() ? message.withPatternForKey() : message, payload);
        } catch (IOException e) {
            throw new IllegalArgumentException("The payload of " + Text.quote(name) + " cannot be encoded", e);
        }
    }

    /** Whether it is only good for subscribing. */
    boolean lacksRoutingKey() {
        return isPattern && routingKey == null;
    }

    private MessageType<T> with(
            BiFunction<Message, @Nullable String, Message> field, Function<? super T, @Nullable String> value) {
        return new MessageType<>(
                exchange,
                name,
                codec,
                (message, payload) -> field.apply(fromPayload.apply(message, payload), value.apply(payload)),
                routingKey);
    }

    private String routingKeyOf(T payload) {
        if (routingKey == null) {
            return name;
        }
        String key = requireNonNull(routingKey.apply(payload), "routingKey");
        if (isPattern && (TopicPattern.hasWildcard(key) || !TopicPattern.matches(name, key))) {
            throw new IllegalArgumentException(
                    "The routing key " + Text.quote(key) + " must match " + this + ", and have no wildcard itself");
        }
        return key;
    }

    /** The exchange that these messages go to. */
    public Exchange exchange() {
        return exchange;
    }

    /** What subscriptions bind to, which is the routing key unless the payload gives one. */
    public String name() {
        return name;
    }

    /** The codec of the payload. */
    public Codec<T> codec() {
        return codec;
    }

    @Override
    public String toString() {
        return Text.quote(name) + " on " + exchange;
    }
}
