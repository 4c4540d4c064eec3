package io.rabbitoutbox.sidecar.config;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * A value as it was written, with the place to name in a mistake. Single values stay text, so that YAML makes no number
 * of the password 0123 and no boolean of the queue "no".
 */
sealed interface Value {
    String where();

    record Single(String where, String text) implements Value {}

    record Items(String where, List<Value> items) implements Value {}

    record Keys(String where, Map<String, Value> entries) implements Value {}

    /** A key with nothing after it. */
    record Blank(String where) implements Value {}

    default <T> Optional<T> as(Function<String, T> parser, Mistakes mistakes) {
        if (this instanceof Single single) {
            return mistakes.attempt(where(), () -> parser.apply(single.text));
        }
        mistakes.add(where(), this instanceof Blank ? "it has no value" : "it takes a single value");
        return Optional.empty();
    }

    /** A YAML list, or one text with commas. */
    default <T> List<T> asList(Function<String, T> parser, Mistakes mistakes) {
        Stream<? extends Value> items = this instanceof Single single
                ? Stream.of(single.text.split(",", -1)).map(item -> new Single(where(), item.strip()))
                : this instanceof Items list ? list.items.stream() : Stream.of(this);
        return items.flatMap(item -> item.as(parser, mistakes).stream()).toList();
    }

    default List<Value> asItems(Mistakes mistakes) {
        if (this instanceof Items list) {
            return list.items;
        } else if (!(this instanceof Blank)) {
            mistakes.add(where(), "it takes a list, with a dash before each item");
        }
        return List.of();
    }

    default Map<String, Value> asMap(Mistakes mistakes) {
        if (this instanceof Keys keys) {
            return keys.entries;
        } else if (!(this instanceof Blank)) {
            mistakes.add(where(), "it takes indented lines of the form key: value");
        }
        return Map.of();
    }

    /** The entries, of which any with another key is a mistake. */
    default Map<String, Value> asMap(List<String> known, Mistakes mistakes) {
        Map<String, Value> entries = asMap(mistakes);
        entries.forEach((key, value) -> {
            if (!known.contains(key)) {
                mistakes.unknown(value.where(), key, known);
            }
        });
        return entries;
    }
}
