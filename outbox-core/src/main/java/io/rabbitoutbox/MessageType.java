package io.rabbitoutbox;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.text.Text;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.validation.Limits;
import java.io.IOException;

/**
 * Names one kind of message for its producer and its consumers: an exchange, a routing key and a payload type. The
 * name is both the routing key and the AMQP {@code type}; no Java class name is stored or sent.
 *
 * @param <T> the payload's type
 */
public final class MessageType<T> {
    private final Exchange exchange;
    private final String name;
    private final Codec<T> codec;

    private MessageType(Exchange exchange, String name, Codec<T> codec) {
        this.exchange = requireNonNull(exchange, "exchange");
        this.name = requireNonNull(name, "name");
        this.codec = requireNonNull(codec, "codec");
    }

    /** A type on an exchange. To subscribe on a topic exchange, the name may be a pattern such as {@code order.*}. */
    public static <T> MessageType<T> of(Exchange exchange, String name, Codec<T> codec) {
        Limits.checkShortText("The message type's name", name);
        return new MessageType<>(exchange, name, codec);
    }

    /**
     * Encodes a payload into a message of this type.
     *
     * @throws IllegalArgumentException if the codec cannot encode it
     */
    public Message message(T payload) {
        try {
            return Message.to(exchange, name, codec.encode(requireNonNull(payload, "payload")))
                    .withType(name)
                    .withContentType(codec.contentType());
        } catch (IOException e) {
            throw new IllegalArgumentException("The payload of " + Text.quote(name) + " cannot be encoded", e);
        }
    }

    /** The exchange that these messages go to. */
    public Exchange exchange() {
        return exchange;
    }

    /** The routing key and AMQP {@code type} of these messages. */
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
