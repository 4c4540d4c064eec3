package io.rabbitoutbox.benchmarks;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Names and values that describe a run or its result. They travel between the JVMs as one line. */
record Settings(Map<String, String> values) {
    /** Reads {@code name=value} pairs with white space between them. A later pair wins. */
    static Settings parse(String line) {
        Map<String, String> values = new LinkedHashMap<>();
        Pattern.compile("([^\\s=]+)=(\\S*)")
                .matcher(line)
                .results()
                .forEach(pair -> values.put(pair.group(1), pair.group(2)));
        return new Settings(values);
    }

    Settings with(String name, Object value) {
        Map<String, String> more = new LinkedHashMap<>(values);
        more.put(name, value.toString());
        return new Settings(more);
    }

    String text(String name) {
        return Objects.requireNonNull(values.get(name), name);
    }

    String text(String name, String otherwise) {
        return values.getOrDefault(name, otherwise);
    }

    int number(String name, int otherwise) {
        return Integer.parseInt(text(name, Integer.toString(otherwise)));
    }

    boolean is(String name) {
        return Boolean.parseBoolean(values.get(name));
    }

    String line() {
        return values.entrySet().stream()
                .map(pair -> pair.getKey() + "=" + pair.getValue())
                .collect(Collectors.joining(" "));
    }
}
