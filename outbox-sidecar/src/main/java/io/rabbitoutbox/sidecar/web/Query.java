package io.rabbitoutbox.sidecar.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.rabbitoutbox.logging.Printable;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.sidecar.status.Condition;
import java.net.URI;
import java.net.URLDecoder;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The parameters of an API request. A misspelt one is refused, because a lost filter would widen a discard. */
final class Query {
    private static final Set<String> OWN = Set.of("outbox", "id", "pattern", "after", "upTo", "force");

    private final Map<String, String> values = new HashMap<>();

    Query(URI uri) {
        for (String pair : requireNonNullElse(uri.getRawQuery(), "").split("&", -1)) {
            String[] parts = pair.split("=", 2);
            if (OWN.contains(parts[0])
                    || Condition.ALL.stream().map(Condition::name).anyMatch(parts[0]::equals)) {
                values.put(parts[0], parts.length < 2 ? "" : URLDecoder.decode(parts[1], UTF_8));
            } else if (!pair.isEmpty()) {
                throw new IllegalArgumentException("There is no parameter " + Printable.quote(parts[0]));
            }
        }
    }

    Optional<String> find(String name) {
        return Optional.ofNullable(values.get(name));
    }

    String text(String name) {
        return find(name).orElseThrow(() -> new IllegalArgumentException("The parameter " + name + " is missing"));
    }

    long number(String name) {
        if (!text(name).matches("\\d{1,18}")) {
            throw new IllegalArgumentException("The parameter " + name + " must be a whole number");
        }
        return Long.parseLong(text(name));
    }

    ParkedFilter filter() {
        ParkedFilter filter = values.containsKey("id") ? ParkedFilter.ids(number("id")) : ParkedFilter.all();
        for (Condition condition : Condition.ALL) {
            String value = values.get(condition.name());
            filter = value == null ? filter : condition.add().apply(filter, value);
        }
        return filter;
    }

    ParkedFilter group() {
        return filter().withErrorPattern(text("pattern"));
    }
}
