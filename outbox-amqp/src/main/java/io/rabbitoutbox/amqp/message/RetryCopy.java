package io.rabbitoutbox.amqp.message;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.enqueue.QueueCopy;
import io.rabbitoutbox.validation.Limits;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads a {@link QueueCopy}, such as that of a failed message in a rung. */
public final class RetryCopy {
    private static final String HEADER = Limits.RETRY_HEADER;

    private RetryCopy() {}

    /** What tells this copy from other publishes with its id, or null if the message is no copy. */
    public static @Nullable String token(@Nullable Map<String, ? extends @Nullable Object> headers) {
        return headers != null && headers.get(HEADER) instanceof Map<?, ?> state
                ? String.valueOf(state.get(QueueCopy.TOKEN))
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
