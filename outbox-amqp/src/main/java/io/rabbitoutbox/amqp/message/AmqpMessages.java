package io.rabbitoutbox.amqp.message;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Envelope;
import com.rabbitmq.client.LongString;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.validation.Limits;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Date;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Converts a message to and from plain AMQP properties and headers, with no envelope. */
public final class AmqpMessages {
    private static final String ORDERING_KEY = Limits.ORDERING_KEY_HEADER;

    private static final int PERSISTENT = 2;

    /** The broker adds these headers. If they are sent again, RabbitMQ 3 can take the message for a cycle and drop it. */
    private static final Pattern ADDED_BY_BROKER =
            Pattern.compile("x-(death|(first|last)-death-(exchange|queue|reason)|delivery-count|acquired-count)");

    private AmqpMessages() {}

    @SuppressWarnings("JavaUtilDate") // The client's type.
    public static AMQP.BasicProperties properties(Message message) {
        Map<String, @Nullable Object> headers = new HashMap<>(message.headers());
        headers.keySet().removeIf(AmqpMessages::isAddedByBroker);
        if (message.orderingKey() != null) {
            headers.put(ORDERING_KEY, message.orderingKey());
        }
        Map<String, ?> table = headers;
        Duration timeToLive = message.timeToLive();
        Instant timestamp = message.timestamp();
        return new AMQP.BasicProperties(
                message.contentType(),
                message.contentEncoding(),
                table.isEmpty() ? null : Collections.unmodifiableMap(table),
                message.persistent() ? PERSISTENT : 1,
                message.priority(),
                message.correlationId(),
                message.replyTo(),
                timeToLive == null ? null : Long.toString(timeToLive.toMillis()),
                message.id(),
                timestamp == null ? null : Date.from(timestamp),
                message.type(),
                message.userId(),
                message.appId(),
                null);
    }

    /** This never throws, whatever another client has sent. */
    public static Message message(Envelope envelope, AMQP.BasicProperties properties, byte[] body) {
        Map<String, @Nullable Object> headers = table(requireNonNullElse(properties.getHeaders(), Map.of()));
        if (headers.get(ORDERING_KEY) instanceof byte[] bytes) {
            // Some clients send all text as byte arrays.
            headers.put(ORDERING_KEY, textOrBytes(bytes));
        }
        String key = headers.get(ORDERING_KEY) instanceof String || headers.get(ORDERING_KEY) instanceof Number
                ? String.valueOf(headers.remove(ORDERING_KEY))
                : "";
        Date timestamp = properties.getTimestamp();
        return Message.to(envelope.getExchange(), envelope.getRoutingKey(), body)
                .withId(properties.getMessageId())
                .withOrderingKey(key.isEmpty() ? null : key)
                .withHeaders(headers)
                .withContentType(properties.getContentType())
                .withContentEncoding(properties.getContentEncoding())
                .withType(properties.getType())
                .withCorrelationId(properties.getCorrelationId())
                .withReplyTo(properties.getReplyTo())
                .withAppId(properties.getAppId())
                .withUserId(properties.getUserId())
                .withTimestamp(timestamp == null ? null : wholeSeconds(timestamp))
                .withPriority(properties.getPriority())
                .withTimeToLive(millis(properties.getExpiration()))
                .withPersistent(Objects.equals(properties.getDeliveryMode(), PERSISTENT));
    }

    static boolean isAddedByBroker(String header) {
        return header.startsWith("x-") && ADDED_BY_BROKER.matcher(header).matches();
    }

    static @Nullable Duration millis(@Nullable Object expiration) {
        return expiration instanceof String text && text.matches("\\+?\\d{1,15}")
                ? Duration.ofMillis(Long.parseLong(text))
                : null;
    }

    /** It rounds towards zero, so that a time which overflowed in the client still fits a Date. */
    private static Instant wholeSeconds(Date time) {
        return Instant.ofEpochSecond(time.toInstant().toEpochMilli() / 1000);
    }

    private static Map<String, @Nullable Object> table(Map<?, ?> table) {
        Map<String, @Nullable Object> plain = new LinkedHashMap<>();
        table.forEach((name, value) -> plain.put(String.valueOf(name), value(value)));
        return plain;
    }

    private static Object textOrBytes(byte[] bytes) {
        try {
            return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
        } catch (CharacterCodingException e) {
            return bytes;
        }
    }

    private static @Nullable Object value(@Nullable Object value) {
        if (value instanceof LongString text) {
            return textOrBytes(text.getBytes());
        } else if (value instanceof List<?> list) {
            List<@Nullable Object> plain = new ArrayList<>();
            list.forEach(element -> plain.add(value(element)));
            return plain;
        }
        return value instanceof Map<?, ?> table ? table(table) : value;
    }
}
