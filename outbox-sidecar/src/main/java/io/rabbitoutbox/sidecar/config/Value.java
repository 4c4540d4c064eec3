package io.rabbitoutbox.sidecar.config;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.DumperOptions.ScalarStyle;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/**
 * A value as it was written, so the password 0123 is not a number. A method that finds a mistake records it and returns
 * nothing, so that reading can go on.
 *
 * @param name the flag, the variable, or the keys that lead to it in the file
 * @param file null for a flag or a variable
 */
record Value(String name, Node node, @Nullable Path file, int line, Mistakes mistakes) {
    /** The value of a flag or a variable. */
    Value(String name, String text, Mistakes mistakes) {
        this(name, new ScalarNode(Tag.STR, text, null, null, ScalarStyle.PLAIN), null, 0, mistakes);
    }

    /** What a mistake calls this value. */
    String origin() {
        return file == null
                ? name
                : (name.isEmpty() ? "the top level" : name) + " (" + file.getFileName() + ", line " + line + ")";
    }

    void refuse(String what) {
        mistakes.add(origin(), what);
    }

    /** Runs a step that may throw IllegalArgumentException, as the library's builders do. */
    <T> Optional<T> attempt(Supplier<T> step) {
        return mistakes.attempt(origin(), step);
    }

    <T> Optional<T> as(Function<String, T> parser) {
        if (node instanceof ScalarNode scalar && !isBlank()) {
            return attempt(() -> parser.apply(scalar.getValue()));
        }
        refuse(isBlank() ? "it has no value" : "it takes a single value");
        return Optional.empty();
    }

    /** A relative path in the file starts from the file's folder. */
    Optional<Path> asPath() {
        return as(text -> file == null ? Path.of(text) : file.toAbsolutePath().resolveSibling(text));
    }

    /** Reads a YAML list, or one text with commas. */
    <T> List<T> asList(Function<String, T> parser) {
        Stream<Value> items = node instanceof SequenceNode
                ? items().stream()
                : as(text -> text).stream()
                        .flatMap(text -> Stream.of(text.split(",", -1)))
                        .map(item -> new Value(origin(), item.strip(), mistakes));
        return items.flatMap(item -> item.as(parser).stream()).toList();
    }

    List<Value> items() {
        List<Value> items = new ArrayList<>();
        if (node instanceof SequenceNode sequence) {
            sequence.getValue().forEach(item -> items.add(child(name + "[" + items.size() + "]", item, item)));
        } else if (!isBlank()) {
            refuse("it takes a list, with a dash before each item");
        }
        return items;
    }

    Map<String, Value> entries() {
        Map<String, Value> entries = new LinkedHashMap<>();
        if (node instanceof MappingNode mapping) {
            for (NodeTuple entry : mapping.getValue()) {
                String key = ((ScalarNode) entry.getKeyNode()).getValue();
                // In {password:secret}, which lacks a space, the secret is part of the key.
                String shown = key.replaceFirst("(?s)([:=]).+", "$1...");
                Value value =
                        child(name.isEmpty() ? shown : name + "." + shown, entry.getKeyNode(), entry.getValueNode());
                if (entries.put(key, value) != null) {
                    value.refuse("it is given twice");
                }
            }
        } else if (!isBlank()) {
            refuse("it takes indented lines of the form key: value");
        }
        return entries;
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

    private Value child(String path, Node start, Node content) {
        Value child = new Value(path, content, file, start.getStartMark().getLine() + 1, mistakes);
        if (!content.getTag().startsWith(Tag.PREFIX)) {
            child.refuse("put quotes around a value that starts with !");
        }
        return child;
    }

    private boolean isBlank() {
        return node.getTag().equals(Tag.NULL);
    }
}
