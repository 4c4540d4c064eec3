package io.rabbitoutbox.sidecar.status;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.sidecar.text.Parse;
import java.io.IOException;
import java.util.Arrays;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * A message in full, with the fields of its row.
 *
 * @param payloadText null unless the payload is UTF-8
 */
public record MessageDetail(
        @JsonUnwrapped Object row,
        Map<String, @Nullable Object> properties,
        Map<String, @Nullable Object> headers,
        @Nullable String payloadText,
        String payloadBase64) {
    /** Text and bytes of the payload are cut at the limit. */
    public static MessageDetail of(Object row, Message message, int limit) {
        byte[] payload = message.payload();
        byte[] start = Arrays.copyOf(payload, Math.min(limit, payload.length));
        return new MessageDetail(
                row,
                propertiesOf(message),
                message.headers(),
                text(payload, limit),
                Base64.getEncoder().encodeToString(start));
    }

    public static Map<String, @Nullable Object> propertiesOf(Message message) {
        Map<String, @Nullable Object> set = new LinkedHashMap<>();
        set.put("contentType", message.contentType());
        set.put("contentEncoding", message.contentEncoding());
        set.put("type", message.type());
        set.put("correlationId", message.correlationId());
        set.put("replyTo", message.replyTo());
        set.put("appId", message.appId());
        set.put("userId", message.userId());
        set.put("timestamp", message.timestamp());
        set.put("priority", message.priority());
        Optional.ofNullable(message.timeToLive()).ifPresent(time -> set.put("timeToLive", Parse.text(time)));
        set.values().removeIf(Objects::isNull);
        return set;
    }

    private static @Nullable String text(byte[] payload, int limit) {
        try {
            return StringUtils.left(Codec.text().decode(payload), limit);
        } catch (IOException e) {
            return null;
        }
    }
}
