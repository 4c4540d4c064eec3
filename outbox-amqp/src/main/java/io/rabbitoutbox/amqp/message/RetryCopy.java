package io.rabbitoutbox.amqp.message;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.enqueue.MessageIds;
import io.rabbitoutbox.validation.Limits;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The copy of a failed message that waits in a rung. What would make the broker reject, expire, lose or misroute a
 * faithful copy moves into one header, from which the original is restored.
 */
public final class RetryCopy {
    private static final String HEADER = Limits.RETRY_HEADER;
    private static final String TOKEN = "token";

    private RetryCopy() {}

    public static Message of(Message original, String rung, int failures) {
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
        headers.put(HEADER, state);
        return original.withDestination("", rung)
                .withHeaders(headers)
                .withUserId(null)
                .withTimeToLive(null)
                .withPersistent(true);
    }

    /** What tells this copy from other publishes with its id, or null if the message is no copy. */
    public static @Nullable String token(@Nullable Map<String, ? extends @Nullable Object> headers) {
        return headers != null && headers.get(HEADER) instanceof Map<?, ?> state
                ? String.valueOf(state.get(TOKEN))
                : null;
    }

    public static int failures(Message copy) {
        return copy.headers().get(HEADER) instanceof Map<?, ?> state
                        && state.get("failures") instanceof Integer failures
                ? Math.max(0, Math.min(failures, Integer.MAX_VALUE - 1))
                : 0;
    }

    /** Returns the original of a copy. Any other message only loses a header that has the reserved name. */
    public static Message restore(Message copy) {
        if (!copy.headers().containsKey(HEADER)) {
            return copy;
        }
        Map<String, @Nullable Object> headers = new LinkedHashMap<>(copy.headers());
        if (!(headers.remove(HEADER) instanceof Map<?, ?> state
                && state.get("exchange") instanceof String exchange
                && state.get("routingKey") instanceof String routingKey)) {
            return copy.withHeaders(headers);
        }
        headers.keySet().removeIf(AmqpMessages::isAddedByBroker);
        if (state.get("CC") instanceof List<?> keys) {
            headers.put("CC", keys);
        }
        return copy.withDestination(exchange, routingKey)
                .withHeaders(headers)
                .withUserId(state.get("userId") instanceof String user ? user : null)
                .withTimeToLive(AmqpMessages.millis(state.get("expiration")))
                .withPersistent(!Boolean.FALSE.equals(state.get("persistent")));
    }
}
