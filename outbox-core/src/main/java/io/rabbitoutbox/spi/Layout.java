package io.rabbitoutbox.spi;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What an instance of a subscription has declared at the broker, and the settings that an operator needs to read it.
 *
 * @param ownsQueue false for a queue that someone else declares
 * @param ladder the delays for an exception that has no rule of its own
 * @param rungs the delays of all its ladders, in rising order
 * @param retention that of its inbox
 */
public record Layout(
        String queue,
        boolean ownsQueue,
        boolean ordered,
        boolean hasCircuitBreaker,
        List<Duration> ladder,
        List<Duration> rungs,
        List<Bound> bindings,
        Duration retention) {
    /** A binding of the queue. Byte arrays among its arguments are compared by their content. */
    public record Bound(String exchange, String key, Map<String, Object> arguments) {
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Bound that
                    && exchange.equals(that.exchange)
                    && key.equals(that.key)
                    && Objects.equals(comparable(arguments), comparable(that.arguments));
        }

        @Override
        public int hashCode() {
            return Objects.hash(exchange, key);
        }

        private static @Nullable Object comparable(@Nullable Object value) {
            if (value instanceof Map<?, ?> table) {
                Map<Object, @Nullable Object> copy = new HashMap<>();
                table.forEach((name, element) -> copy.put(name, comparable(element)));
                return copy;
            } else if (value instanceof List<?> list) {
                return list.stream().map(Bound::comparable).toList();
            }
            return value instanceof byte[] bytes ? ByteBuffer.wrap(bytes) : value;
        }
    }
}
