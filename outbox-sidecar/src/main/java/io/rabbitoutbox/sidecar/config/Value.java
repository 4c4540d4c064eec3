package io.rabbitoutbox.sidecar.config;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * A value as it was written. A method that finds a mistake records it and returns nothing, so that reading can go on.
 *
 * @param origin the flag, the variable, or the key and line to name in a mistake
 * @param content a String, {@link Items} or {@link Keys}; a key with nothing after it has empty Keys
 * @param folder where a relative path starts
 */
record Value(String origin, Object content, Path folder, Mistakes mistakes) {
    record Items(List<Value> list) {}

    record Keys(Map<String, Value> map) {}

    Value with(Object other) {
        return new Value(origin, other, folder, mistakes);
    }

    void refuse(String what) {
        mistakes.add(origin, what);
    }

    /** Runs a step that may throw IllegalArgumentException, as the library's builders do. */
    <T> Optional<T> attempt(Supplier<T> step) {
        return mistakes.attempt(origin, step);
    }

    <T> Optional<T> as(Function<String, T> parser) {
        if (content instanceof String text) {
            return attempt(() -> parser.apply(text));
        }
        refuse(isBlank() ? "it has no value" : "it takes a single value");
        return Optional.empty();
    }

    /** Reads a YAML list, or one text with commas. */
    <T> List<T> asList(Function<String, T> parser) {
        Stream<Value> items = content instanceof String text
                ? Stream.of(text.split(",", -1)).map(item -> with(item.strip()))
                : content instanceof Items many ? many.list.stream() : Stream.of(this);
        return items.flatMap(item -> item.as(parser).stream()).toList();
    }

    List<Value> items() {
        if (content instanceof Items items) {
            return items.list;
        } else if (!isBlank()) {
            refuse("it takes a list, with a dash before each item");
        }
        return List.of();
    }

    Map<String, Value> entries() {
        if (content instanceof Keys keys) {
            return keys.map;
        }
        refuse("it takes indented lines of the form key: value");
        return Map.of();
    }

    void allowOnly(String... known) {
        entries().forEach((key, value) -> {
            if (!List.of(known).contains(key)) {
                value.refuse(Mistakes.unknown(key, List.of(known)));
            }
        });
    }

    Optional<Value> find(String key) {
        return Optional.ofNullable(entries().get(key));
    }

    <T> Optional<T> get(String key, Function<String, T> parser) {
        return find(key).flatMap(value -> value.as(parser));
    }

    private boolean isBlank() {
        return content instanceof Keys keys && keys.map.isEmpty();
    }
}
