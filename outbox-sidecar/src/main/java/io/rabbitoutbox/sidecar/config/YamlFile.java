package io.rabbitoutbox.sidecar.config;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** Reads the YAML file into values that know their key and line. All stay text, so the password 0123 is not a number. */
record YamlFile(Path file, Mistakes mistakes) {
    private static final int MAX_DEPTH = 12;

    /** Nothing if the file cannot be read at all. */
    static Optional<Value> read(Path file, Mistakes mistakes) {
        LoaderOptions options = new LoaderOptions();
        options.setMergeOnCompose(true);
        try (InputStream bytes = Files.newInputStream(file)) {
            Node root = new Yaml(options).compose(new UnicodeReader(bytes));
            return Optional.of(
                    root == null
                            ? new Value(file.toString(), new Value.Keys(Map.of()), file, mistakes)
                            : new YamlFile(file, mistakes).value(root, "", root, 0));
        } catch (IOException e) {
            mistakes.add(file.toString(), unreadable(e));
        } catch (MarkedYAMLException e) {
            // The parser's own message quotes the line, which may hold a password.
            mistakes.add(
                    file + ", line " + (e.getProblemMark().getLine() + 1) + ", column "
                            + (e.getProblemMark().getColumn() + 1),
                    "this is not valid YAML. Write one document, indent with spaces, and put quotes around a value"
                            + " that has ': ' in it or starts with a sign such as * or @");
        } catch (YAMLException e) {
            mistakes.add(file.toString(), "it cannot be read as a YAML file in UTF-8");
        }
        return Optional.empty();
    }

    static String unreadable(IOException failure) {
        return failure instanceof NoSuchFileException
                ? "there is no such file"
                : "the file cannot be read (" + failure.getClass().getSimpleName() + ")";
    }

    private Value value(Node node, String path, Node key, int depth) {
        String origin = (path.isEmpty() ? "the top level" : path) + " (" + file.getFileName() + ", line "
                + (key.getStartMark().getLine() + 1) + ")";
        Value blank = new Value(
                origin, new Value.Keys(Map.of()), file.toAbsolutePath().resolveSibling(""), mistakes);
        if (depth > MAX_DEPTH) {
            blank.refuse("it is nested too deeply, or contains itself");
        } else if (!node.getTag().startsWith(Tag.PREFIX)) {
            blank.refuse("put quotes around a value that starts with !");
        } else if (node instanceof ScalarNode scalar && !scalar.getTag().equals(Tag.NULL)) {
            return blank.with(scalar.getValue());
        } else if (node instanceof SequenceNode sequence) {
            List<Value> items = new ArrayList<>();
            sequence.getValue()
                    .forEach(item -> items.add(value(item, path + "[" + items.size() + "]", item, depth + 1)));
            return blank.with(new Value.Items(items));
        } else if (node instanceof MappingNode mapping) {
            return blank.with(new Value.Keys(entries(mapping, path, depth)));
        }
        return blank;
    }

    private Map<String, Value> entries(MappingNode mapping, String path, int depth) {
        Map<String, Value> entries = new LinkedHashMap<>();
        for (NodeTuple entry : mapping.getValue()) {
            String name = entry.getKeyNode() instanceof ScalarNode scalar ? scalar.getValue() : "?";
            // In {password:secret}, which lacks a space, the secret is part of the key.
            String shown = name.replaceFirst("(?s)([:=]).+", "$1...");
            Value value = value(
                    entry.getValueNode(), path.isEmpty() ? shown : path + "." + shown, entry.getKeyNode(), depth + 1);
            if (entries.put(name, value) != null) {
                value.refuse("it is given twice");
            }
        }
        return entries;
    }
}
