package io.rabbitoutbox.topology;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.validation.Limits;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What a queue takes from an exchange. Made by {@link WorkQueue}'s {@code boundTo} methods. */
public final class Binding {
    private final Exchange exchange;
    private final String key;
    private final Map<String, Object> arguments;

    Binding(Exchange exchange, String key, Map<String, Object> arguments) {
        Limits.checkShortText("The binding key", key);
        Limits.checkHeaderValues(arguments);
        this.exchange = requireNonNull(exchange, "exchange");
        this.key = key;
        this.arguments = Map.copyOf(arguments);
    }

    /** The exchange. */
    public Exchange exchange() {
        return exchange;
    }

    /** The routing key or topic pattern. */
    public String key() {
        return key;
    }

    /** For a headers exchange, the headers to match and {@code x-match}. */
    public Map<String, Object> arguments() {
        return arguments;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Binding that
                && exchange.equals(that.exchange)
                && key.equals(that.key)
                && arguments.equals(that.arguments);
    }

    @Override
    public int hashCode() {
        return Objects.hash(exchange, key, arguments);
    }
}
