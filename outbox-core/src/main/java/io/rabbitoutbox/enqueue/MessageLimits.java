package io.rabbitoutbox.enqueue;

import static io.rabbitoutbox.validation.Limits.MAX_TIME_TO_LIVE;
import static io.rabbitoutbox.validation.Limits.ORDERING_KEY_HEADER;
import static io.rabbitoutbox.validation.Limits.RETRY_HEADER;
import static io.rabbitoutbox.validation.Limits.checkHeaderValues;
import static io.rabbitoutbox.validation.Limits.checkShortText;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.text.Text;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Checks a whole message against the limits, while its writer can still roll back. */
public final class MessageLimits {
    private static final Duration MAX_DELAY = Duration.ofDays(365_000);
    private static final Instant LAST_TIME = Instant.parse("9999-01-01T00:00:00Z");

    private MessageLimits() {}

    /** Throws IllegalArgumentException, naming the field but not its value, unless the message can be published. */
    public static void check(Message message, int maxPayloadBytes) {
        checkShortText("exchange", message.exchange());
        checkShortText("routingKey", message.routingKey());
        checkIdentifier("id", message.id());
        checkIdentifier("orderingKey", message.orderingKey());
        checkShortText("contentType", message.contentType());
        checkShortText("contentEncoding", message.contentEncoding());
        checkShortText("type", message.type());
        checkShortText("correlationId", message.correlationId());
        checkShortText("replyTo", message.replyTo());
        checkShortText("appId", message.appId());
        checkShortText("userId", message.userId());
        if ("amq.rabbitmq.reply-to".equals(message.replyTo())) {
            throw new IllegalArgumentException(
                    "replyTo asks for direct reply-to, which needs a consumer on the publishing channel");
        }
        Integer priority = message.priority();
        if (priority != null && (priority < 0 || priority > 255)) {
            throw new IllegalArgumentException("priority is " + priority + "; it must be from 0 to 255");
        }
        checkDuration("timeToLive", message.timeToLive(), MAX_TIME_TO_LIVE);
        checkDuration("delay", message.delay(), MAX_DELAY);
        checkTime("deliverAt", message.deliverAt());
        Instant timestamp = message.timestamp();
        // Some clients write milliseconds there, and a handler may forward their messages.
        if (timestamp != null && Math.abs(timestamp.getEpochSecond()) > Long.MAX_VALUE / 1000) {
            throw new IllegalArgumentException("timestamp is " + timestamp + ", which the client cannot send");
        }
        checkPayload(message.payload().length, maxPayloadBytes);
        checkHeaders(message.headers());
    }

    private static void checkPayload(long bytes, int maxPayloadBytes) {
        if (bytes > maxPayloadBytes) {
            throw new IllegalArgumentException(
                    "payload is " + bytes + " bytes; the limit is " + maxPayloadBytes + " (maxPayloadBytes)");
        }
    }

    private static void checkIdentifier(String field, @Nullable String value) {
        if (value != null && value.isEmpty()) {
            throw new IllegalArgumentException(field + " is empty; leave it out or give it a value");
        } else if (value != null && Text.isDamaged(value)) {
            throw new IllegalArgumentException(field + " holds U+FFFD, the mark of bytes that were not text");
        }
        checkShortText(field, value);
    }

    private static void checkDuration(String field, @Nullable Duration value, Duration max) {
        if (value != null && (value.isNegative() || value.compareTo(max) > 0)) {
            throw new IllegalArgumentException(
                    field + " is " + value + "; it must be from 0 to " + max.toDays() + " days");
        }
    }

    private static void checkTime(String field, @Nullable Instant value) {
        if (value != null && (value.isBefore(Instant.EPOCH) || value.isAfter(LAST_TIME))) {
            throw new IllegalArgumentException(field + " is " + value + "; it must be from 1970 to 9998");
        }
    }

    private static void checkHeaders(Map<String, @Nullable Object> headers) {
        checkHeaderValues(headers);
        headers.forEach((name, value) -> {
            if (name.equals(ORDERING_KEY_HEADER) || name.equals(RETRY_HEADER)) {
                throw new IllegalArgumentException("header " + Text.quote(name) + " is reserved for the library");
            } else if ((name.equals("CC") || name.equals("BCC")) && !(value instanceof List)) {
                throw new IllegalArgumentException("header " + Text.quote(name)
                        + " must be a list, because the broker reads it as more routing keys");
            }
        });
    }
}
