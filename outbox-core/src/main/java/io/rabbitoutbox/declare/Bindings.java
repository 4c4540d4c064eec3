package io.rabbitoutbox.declare;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.text.TopicPattern;
import io.rabbitoutbox.topology.Binding;
import io.rabbitoutbox.topology.Exchange;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Matches as the broker does. An exchange that someone else declares is taken for a topic or headers exchange. */
public final class Bindings {
    private Bindings() {}

    public static boolean matches(Binding binding, Exchange.Kind kind, Message message) {
        if (!binding.exchange().name().equals(message.exchange())) {
            return false;
        }
        return switch (kind) {
            case DIRECT -> binding.key().equals(message.routingKey());
            case FANOUT -> true;
            case HEADERS -> matchesHeaders(binding, message);
            case TOPIC, EXISTING ->
                binding.arguments().isEmpty()
                        ? TopicPattern.matches(binding.key(), message.routingKey())
                        : matchesHeaders(binding, message);
        };
    }

    private static boolean matchesHeaders(Binding binding, Message message) {
        Stream<Boolean> results = binding.arguments().entrySet().stream()
                .filter(wanted -> !wanted.getKey().equals("x-match"))
                .map(wanted -> isSame(wanted.getValue(), message.headers().get(wanted.getKey())));
        return String.valueOf(binding.arguments().get("x-match")).startsWith("any")
                ? results.anyMatch(same -> same)
                : results.allMatch(same -> same);
    }

    /** The broker compares numbers by value, whatever their width. */
    private static boolean isSame(Object wanted, @Nullable Object found) {
        return (wanted instanceof Number && found instanceof Number)
                ? wanted.toString().equals(found.toString())
                : Objects.deepEquals(wanted, found);
    }
}
