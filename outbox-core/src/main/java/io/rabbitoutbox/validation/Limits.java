package io.rabbitoutbox.validation;

import io.rabbitoutbox.text.Text;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Date;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The limits that the broker and its client put on names and headers. */
public final class Limits {
    public static final int SHORT_TEXT_BYTES = 255;
    public static final int DEFAULT_PAYLOAD_BYTES = 16 * 1024 * 1024;
    public static final Duration MAX_TIME_TO_LIVE = Duration.ofDays(3650);

    /** Half of the default frame, which leaves room for the properties and for what retries and the broker add. */
    public static final int HEADER_BYTES = 64 * 1024;

    private static final int HEADER_DEPTH = 16;

    /** The headers in which the library carries its own state. */
    public static final String ORDERING_KEY_HEADER = "outbox-ordering-key";

    public static final String RETRY_HEADER = "outbox-retry";

    /** The id of the message whose handler enqueued this one. */
    public static final String CAUSATION_HEADER = "causation-id";

    private Limits() {}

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
