package io.rabbitoutbox.internal;

import io.rabbitoutbox.Message;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the broker and its client would refuse, checked while the writer can still roll back. */
public final class Limits {
    public static final int SHORT_TEXT_BYTES = 255;
    public static final Duration MAX_TIME_TO_LIVE = Duration.ofDays(3650);

    /** Half of the default frame, which leaves room for the properties and for what retries and the broker add. */
    public static final int HEADER_BYTES = 64 * 1024;

    private static final int HEADER_DEPTH = 16;
    private static final Duration MAX_DELAY = Duration.ofDays(365_000);
    private static final Instant LAST_TIME = Instant.parse("9999-01-01T00:00:00Z");

    /** The headers in which the library carries its own state. */
    public static final String ORDERING_KEY_HEADER = "outbox-ordering-key";

    public static final String RETRY_HEADER = "outbox-retry";

    private Limits() {}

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
            throw invalid("replyTo asks for direct reply-to, which needs a consumer on the publishing channel");
        }
        Integer priority = message.priority();
        if (priority != null && (priority < 0 || priority > 255)) {
            throw invalid("priority is " + priority + "; it must be from 0 to 255");
        }
        checkDuration("timeToLive", message.timeToLive(), MAX_TIME_TO_LIVE);
        checkDuration("delay", message.delay(), MAX_DELAY);
        checkTime("deliverAt", message.deliverAt());
        Instant timestamp = message.timestamp();
        // Some clients write milliseconds there, and a handler may forward their messages.
        if (timestamp != null && Math.abs(timestamp.getEpochSecond()) > Long.MAX_VALUE / 1000) {
            throw invalid("timestamp is " + timestamp + ", which the client cannot send");
        }
        checkPayload(message.payload().length, maxPayloadBytes);
        checkHeaders(message.headers());
    }

    public static void checkPayload(long bytes, int maxPayloadBytes) {
        if (bytes > maxPayloadBytes) {
            throw invalid("payload is " + bytes + " bytes; the limit is " + maxPayloadBytes + " (maxPayloadBytes)");
        }
    }

    public static void checkShortText(String field, @Nullable String value) {
        if (value != null && textBytes(field, value) > SHORT_TEXT_BYTES) {
            throw invalid(
                    field + " is " + Text.utf8Length(value) + " bytes of UTF-8; the limit is " + SHORT_TEXT_BYTES);
        }
    }

    /** Returns about their size on the wire. */
    public static long checkHeaderValues(Map<String, ? extends @Nullable Object> headers) {
        long bytes = 0;
        for (Map.Entry<String, ? extends @Nullable Object> header : headers.entrySet()) {
            bytes += entryBytes(header.getKey(), header.getKey(), header.getValue(), 1);
            checkHeaderBytes(bytes);
        }
        return bytes;
    }

    private static void checkIdentifier(String field, @Nullable String value) {
        if (value != null && value.isEmpty()) {
            throw invalid(field + " is empty; leave it out or give it a value");
        } else if (value != null && Text.isDamaged(value)) {
            throw invalid(field + " holds U+FFFD, the mark of bytes that were not text");
        }
        checkShortText(field, value);
    }

    private static void checkDuration(String field, @Nullable Duration value, Duration max) {
        if (value != null && (value.isNegative() || value.compareTo(max) > 0)) {
            throw invalid(field + " is " + value + "; it must be from 0 to " + max.toDays() + " days");
        }
    }

    private static void checkTime(String field, @Nullable Instant value) {
        if (value != null && (value.isBefore(Instant.EPOCH) || value.isAfter(LAST_TIME))) {
            throw invalid(field + " is " + value + "; it must be from 1970 to 9998");
        }
    }

    private static void checkHeaders(Map<String, @Nullable Object> headers) {
        checkHeaderValues(headers);
        headers.forEach((name, value) -> {
            if (name.equals(ORDERING_KEY_HEADER) || name.equals(RETRY_HEADER)) {
                throw invalid(header(name) + " is reserved for the library");
            } else if ((name.equals("CC") || name.equals("BCC")) && !(value instanceof List)) {
                throw invalid(header(name) + " must be a list, because the broker reads it as more routing keys");
            }
        });
    }

    private static long entryBytes(@Nullable Object header, @Nullable Object name, @Nullable Object value, int depth) {
        if (!(name instanceof String text)) {
            throw invalid(header(header) + " has a name that is not a String");
        }
        int bytes = Text.utf8Length(text);
        if (bytes > SHORT_TEXT_BYTES || !Text.isWellFormed(text)) {
            checkShortText("a name in " + header(header), text);
        }
        return 1 + bytes + valueBytes(header, value, depth);
    }

    /** At least the value's size on the wire. */
    private static long valueBytes(@Nullable Object header, @Nullable Object value, int depth) {
        if (depth > HEADER_DEPTH) {
            throw invalid(header(header) + " is nested more than " + HEADER_DEPTH + " deep");
        }
        long bytes = 5;
        if (value instanceof String text) {
            bytes += Text.isWellFormed(text) ? Text.utf8Length(text) : textBytes(header(header), text);
        } else if (value instanceof byte[] binary) {
            bytes += binary.length;
        } else if (value instanceof List<?> list) {
            for (Object element : list) {
                bytes += valueBytes(header, element, depth + 1);
                checkHeaderBytes(bytes);
            }
        } else if (value instanceof Map<?, ?> table) {
            for (Map.Entry<?, ?> entry : table.entrySet()) {
                bytes += entryBytes(header, entry.getKey(), entry.getValue(), depth + 1);
                checkHeaderBytes(bytes);
            }
        } else {
            checkScalar(header, value);
            bytes += 4;
        }
        return bytes;
    }

    private static void checkScalar(@Nullable Object header, @Nullable Object value) {
        if (value instanceof BigDecimal decimal) {
            if (decimal.scale() < 0
                    || decimal.scale() > 255
                    || decimal.unscaledValue().bitLength() > 31) {
                throw invalid(header(header) + " is a BigDecimal beyond AMQP's 32 bits and scale of 0 to 255");
            }
        } else if (value instanceof Double || value instanceof Float) {
            if (!Double.isFinite(((Number) value).doubleValue())) {
                throw invalid(header(header) + " is not a finite number");
            }
        } else if (!(value == null
                || value instanceof Boolean
                || value instanceof Byte
                || value instanceof Short
                || value instanceof Integer
                || value instanceof Long
                || value instanceof Date)) {
            throw invalid(header(header) + " holds a " + value.getClass().getName()
                    + ", which AMQP cannot carry; send it as a String");
        }
    }

    private static void checkHeaderBytes(long bytes) {
        if (bytes > HEADER_BYTES) {
            throw invalid("headers take more than the limit of " + HEADER_BYTES + " bytes");
        }
    }

    private static int textBytes(String field, String value) {
        if (!Text.isWellFormed(value)) {
            throw invalid(field + " holds half of a surrogate pair, so it is not valid Unicode");
        }
        return Text.utf8Length(value);
    }

    private static String header(@Nullable Object name) {
        return "header " + Text.quote(String.valueOf(name));
    }

    private static IllegalArgumentException invalid(String problem) {
        return new IllegalArgumentException(problem);
    }
}
