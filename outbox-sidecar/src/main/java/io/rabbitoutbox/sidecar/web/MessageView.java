package io.rabbitoutbox.sidecar.web;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.sidecar.status.MessageDetail;
import io.rabbitoutbox.sidecar.text.Json;
import java.util.Arrays;
import java.util.Base64;
import java.util.Date;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The content of a message for the page. Values are sent as text, so that the browser rounds none.
 *
 * @param payloadBase64 the first 64 KiB
 */
record MessageView(List<Field> properties, List<Field> headers, String payloadBase64, int payloadBytes) {
    private static final int PREVIEW_BYTES = 64 << 10;

    record Field(String name, String type, String value) {}

    static MessageView of(Message message) {
        byte[] payload = message.payload();
        return new MessageView(
                fields(MessageDetail.propertiesOf(message)),
                fields(message.headers()),
                Base64.getEncoder().encodeToString(Arrays.copyOf(payload, Math.min(PREVIEW_BYTES, payload.length))),
                payload.length);
    }

    private static List<Field> fields(Map<String, @Nullable Object> values) {
        return values.entrySet().stream()
                .map(entry -> field(entry.getKey(), entry.getValue()))
                .toList();
    }

    private static Field field(String name, @Nullable Object value) {
        if (value instanceof byte[] bytes) {
            return new Field(name, "bytes", HexFormat.ofDelimiter(" ").formatHex(bytes));
        } else if (value instanceof Date time) {
            return new Field(name, "time", time.toInstant().toString());
        } else if (value instanceof Map || value instanceof List) {
            return new Field(name, value instanceof Map ? "table" : "list", Json.write(value));
        } else if (value instanceof Number || value instanceof Boolean) {
            return new Field(name, value instanceof Number ? "number" : "boolean", value.toString());
        }
        return new Field(name, value == null ? "null" : "text", value == null ? "" : value.toString());
    }
}
