package io.rabbitoutbox.enqueue;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.validation.Limits;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A copy of a message that goes to one queue, for a retry or a resend. What would make the broker reject, expire, lose or
 * misroute a faithful copy moves into one header, from which the subscription restores the original.
 */
public final class QueueCopy {
    public static final String TOKEN = "token";

    private QueueCopy() {}

    public static Message of(Message original, String queue, int failures) {
        Map<String, @Nullable Object> headers = new LinkedHashMap<>(original.headers());
        Map<String, @Nullable Object> state = new LinkedHashMap<>();
        state.put(TOKEN, MessageIds.next());
        state.put("failures", failures);
        state.put("exchange", original.exchange());
        state.put("routingKey", original.routingKey());
        state.put("persistent", original.persistent());
        state.put("userId", original.userId());
        Duration timeToLive = original.timeToLive();
        state.put("expiration", timeToLive == null ? null : Long.toString(timeToLive.toMillis()));
        state.put("CC", headers.remove("CC"));
        headers.remove("BCC");
        headers.put(Limits.RETRY_HEADER, state);
        return original.withDestination("", queue)
                .withHeaders(headers)
                .withUserId(null)
                .withTimeToLive(null)
                .withPersistent(true);
    }
}
