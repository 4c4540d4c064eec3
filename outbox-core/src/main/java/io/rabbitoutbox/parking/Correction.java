package io.rabbitoutbox.parking;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.text.Text;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What to change in parked messages as they are {@linkplain Parking#replay(ParkedFilter, Correction) replayed}. It is
 * immutable, applies its changes in order, and cannot change an id or an ordering key.
 */
public final class Correction {
    private static final Correction NONE = new Correction(List.of());

    private record Change(String description, UnaryOperator<Message> apply) {}

    private final List<Change> changes;

    private Correction(List<Change> changes) {
        this.changes = changes;
    }

    /** No change yet. */
    public static Correction none() {
        return NONE;
    }

    /** Replaces the payload. Every message that the filter matches gets this one. */
    public Correction withPayload(byte[] payload) {
        byte[] own = payload.clone();
        return withPayloadFrom(original -> own);
    }

    /** Replaces each message's payload with what the function makes of it. The function runs outside any transaction. */
    public Correction withPayloadFrom(UnaryOperator<byte[]> change) {
        requireNonNull(change, "change");
        return with("payload", message -> message.withPayload(change.apply(message.payload())));
    }

    /** Sets the AMQP {@code content_type}. */
    public Correction withContentType(String contentType) {
        requireNonNull(contentType, "contentType");
        return with("content type to " + Text.quote(contentType), message -> message.withContentType(contentType));
    }

    /** Adds or replaces a header, with a value that {@link Message#withHeader} takes. */
    public Correction withHeader(String name, @Nullable Object value) {
        requireNonNull(name, "name");
        return with("header " + Text.quote(name), message -> message.withHeader(name, value));
    }

    /** Removes a header from the messages that have it. */
    public Correction withoutHeader(String name) {
        requireNonNull(name, "name");
        return with("no header " + Text.quote(name), message -> {
            Map<String, @Nullable Object> headers = new LinkedHashMap<>(message.headers());
            headers.remove(name);
            return message.withHeaders(headers);
        });
    }

    /** Sets the exchange. A subscription's message still goes to that subscription alone, which chooses its handler by this. */
    public Correction withExchange(String exchange) {
        requireNonNull(exchange, "exchange");
        return with(
                "exchange to " + Text.quote(exchange),
                message -> message.withDestination(exchange, message.routingKey()));
    }

    /** Sets the routing key, with the same meaning for a subscription's message as {@link #withExchange}. */
    public Correction withRoutingKey(String routingKey) {
        requireNonNull(routingKey, "routingKey");
        return with(
                "routing key to " + Text.quote(routingKey),
                message -> message.withDestination(message.exchange(), routingKey));
    }

    /** Whether it has no change. */
    public boolean isEmpty() {
        return changes.isEmpty();
    }

    /** The message as a replay would make it, for a preview. This does not check it. */
    public Message apply(Message original) {
        Message message = original;
        for (Change change : changes) {
            message = change.apply.apply(message);
        }
        return message;
    }

    /** Names what changes, without payloads and headers' values, as the log of actions does. */
    @Override
    public String toString() {
        return changes.stream().map(Change::description).distinct().collect(Collectors.joining(", "));
    }

    private Correction with(String description, UnaryOperator<Message> change) {
        return new Correction(Stream.concat(changes.stream(), Stream.of(new Change(description, change)))
                .toList());
    }
}
