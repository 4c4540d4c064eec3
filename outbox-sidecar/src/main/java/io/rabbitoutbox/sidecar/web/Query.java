package io.rabbitoutbox.sidecar.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.sun.net.httpserver.HttpExchange;
import io.rabbitoutbox.logging.Printable;
import java.io.IOException;
import java.net.URLDecoder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The parameters of an API request, from its address and its form-encoded body. A misspelt one is refused, because a lost
 * filter would widen a discard.
 */
final class Query {
    private static final int MAX_BODY_BYTES = 1 << 20;

    private final Map<String, String> values = new HashMap<>();

    Query(HttpExchange exchange, Set<String> names) throws IOException {
        byte[] body = exchange.getRequestBody().readNBytes(MAX_BODY_BYTES + 1);
        if (body.length > MAX_BODY_BYTES) {
            throw new Refusal(413, "The request is larger than 1 MiB.");
        }
        String pairs = requireNonNullElse(exchange.getRequestURI().getRawQuery(), "") + "&" + new String(body, UTF_8);
        for (String pair : pairs.split("&", -1)) {
            String[] parts = pair.split("=", 2);
            if (names.contains(parts[0])) {
                values.put(parts[0], parts.length < 2 ? "" : URLDecoder.decode(parts[1], UTF_8));
            } else if (!pair.isEmpty()) {
                throw new IllegalArgumentException("There is no parameter " + Printable.quote(parts[0]));
            }
        }
    }

    Optional<String> find(String name) {
        return Optional.ofNullable(values.get(name));
    }

    boolean has(String name) {
        return values.containsKey(name);
    }

    boolean isTrue(String name) {
        return "true".equals(values.get(name));
    }

    /** The items of a list with commas, of which an absent parameter has none. */
    List<String> list(String name) {
        return Stream.of(find(name).orElse("").split(",", -1))
                .map(String::strip)
                .filter(item -> !item.isEmpty())
                .toList();
    }

    String text(String name) {
        return find(name).orElseThrow(() -> new IllegalArgumentException("The parameter " + name + " is missing"));
    }

    long number(String name) {
        return parse(name, text(name));
    }

    long number(String name, long otherwise) {
        return has(name) ? number(name) : otherwise;
    }

    /** One number, or several with commas. */
    long[] numbers(String name) {
        return Stream.of(text(name).split(",", -1))
                .mapToLong(item -> parse(name, item))
                .toArray();
    }

    private static long parse(String name, String text) {
        try {
            return Long.parseLong(text);
        } catch (NumberFormatException e) {
            throw new IllegalArgumentException("The parameter " + name + " must be a whole number", e);
        }
    }
}
