package io.rabbitoutbox.jdbc.control;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.jdbc.message.HeaderJson;
import io.rabbitoutbox.spi.Layout;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;

/** A subscription's layout as its column has it. It is written like headers, so that a binding's values keep their types. */
final class LayoutJson {
    private LayoutJson() {}

    static String write(Layout layout) {
        return requireNonNull(HeaderJson.encode(Map.of(
                "queue", layout.queue(),
                "ownsQueue", layout.ownsQueue(),
                "ordered", layout.ordered(),
                "circuitBreaker", layout.hasCircuitBreaker(),
                "ladder", layout.ladder().stream().map(Duration::toString).toList(),
                "rungs", layout.rungs().stream().map(Duration::toString).toList(),
                "bindings", layout.bindings().stream().map(LayoutJson::table).toList(),
                "retention", layout.retention().toString())));
    }

    static Layout read(String json) {
        Map<?, ?> table = HeaderJson.decode(json);
        return new Layout(
                get(table, "queue", String.class),
                get(table, "ownsQueue", Boolean.class),
                get(table, "ordered", Boolean.class),
                get(table, "circuitBreaker", Boolean.class),
                list(table, "ladder", delay -> Duration.parse((String) delay)),
                list(table, "rungs", delay -> Duration.parse((String) delay)),
                list(table, "bindings", binding -> binding((Map<?, ?>) binding)),
                Duration.parse(get(table, "retention", String.class)));
    }

    private static Map<String, Object> table(Layout.Bound binding) {
        return Map.of("exchange", binding.exchange(), "key", binding.key(), "arguments", binding.arguments());
    }

    private static Layout.Bound binding(Map<?, ?> table) {
        Map<?, ?> stored = get(table, "arguments", Map.class);
        Map<String, Object> arguments = new TreeMap<>();
        stored.forEach((name, value) -> arguments.put((String) name, value));
        return new Layout.Bound(get(table, "exchange", String.class), get(table, "key", String.class), arguments);
    }

    private static <T> List<T> list(Map<?, ?> table, String name, Function<Object, T> element) {
        List<?> stored = get(table, name, List.class);
        return stored.stream().map(element).toList();
    }

    private static <T> T get(Map<?, ?> table, String name, Class<T> type) {
        return type.cast(requireNonNull(table.get(name), name));
    }
}
