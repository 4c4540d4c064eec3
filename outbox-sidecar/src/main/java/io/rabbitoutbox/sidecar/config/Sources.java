package io.rabbitoutbox.sidecar.config;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.nodes.Node;

/** Turns the flags, the variables and a section of the file each into a map with keys such as jdbc.url. */
final class Sources {
    static final String FILE_VARIABLE = "OUTBOX_CONFIG";

    /** Kubernetes makes such variables for every service, and one may well be called outbox-http. It matches NAME=value. */
    private static final Pattern SERVICE_LINK = Pattern.compile("\\w+_(PORT=(tcp|udp|sctp)://"
            + "|PORT_\\d+_(TCP|UDP|SCTP)(_(PROTO|PORT|ADDR))?=|SERVICE_(HOST|PORT(_\\w+)?)=).*");

    private static final Pattern OUR_PREFIX = Pattern.compile("OUTBOX_(JDBC|AMQP|RELAY|WATCH|HTTP)_.*");

    private Sources() {}

    static Map<String, Value> flags(Map<String, String> byKey, Mistakes mistakes) {
        Map<String, Value> values = new HashMap<>();
        byKey.forEach((key, text) -> values.put(key, new Value("--" + key.replace('.', '-'), text, mistakes)));
        return values;
    }

    static Map<String, Value> variables(Map<String, String> environment, Mistakes mistakes) {
        Map<String, String> keys = new HashMap<>(Map.of(FILE_VARIABLE, "config"));
        Settings.KEYS.forEach(key -> keys.put(Settings.variable(key.name()), key.name()));
        Map<String, Value> values = new HashMap<>();
        new TreeMap<>(environment).forEach((name, text) -> {
            if (SERVICE_LINK.matcher(name + "=" + text).matches()) {
                return;
            }
            String key = keys.get(name);
            if (key != null && !text.isEmpty()) {
                values.put(key, new Value(name, text, mistakes));
            } else if (key == null
                    && (OUR_PREFIX.matcher(name).matches()
                            || Mistakes.nearest(name, keys.keySet()).isPresent())) {
                mistakes.add(name, Mistakes.unknown(name, keys.keySet()));
            }
        });
        return values;
    }

    /** Nothing if the file cannot be read at all. */
    static Optional<Map<String, Value>> file(Path file, List<String> known, Mistakes mistakes) {
        Optional<String> text = mistakes.attempt(file.toString(), () -> TextFile.read(file));
        if (text.isEmpty()) {
            return Optional.empty();
        }
        Node root;
        try {
            root = YamlComposer.compose(text.get());
        } catch (MarkedYAMLException e) {
            // The parser's own message quotes the line, which may hold a password.
            mistakes.add(
                    file + ", line " + (e.getProblemMark().getLine() + 1) + ", column "
                            + (e.getProblemMark().getColumn() + 1),
                    e instanceof YamlComposer.Cycle
                            ? e.getProblem()
                            : "this is not valid YAML. Write one document, indent with spaces, and put quotes around a value"
                                    + " that has ': ' in it or starts with a sign such as * or @");
            return Optional.empty();
        } catch (RuntimeException e) {
            // For some malformed text the parser throws exceptions other than its own.
            mistakes.add(file.toString(), "it cannot be read as a YAML file in UTF-8");
            return Optional.empty();
        }
        return Optional.of(
                root == null
                        ? Map.of()
                        : section(new Value("", root, file, root.getStartMark().getLine() + 1, mistakes), "", known));
    }

    /** Joins the names of nested sections with dots, starting with the prefix. */
    static Map<String, Value> section(Value section, String prefix, List<String> known) {
        Map<String, Value> values = new HashMap<>();
        section.entries().forEach((name, value) -> {
            String key = prefix + name;
            if (known.stream().noneMatch(other -> other.equals(key) || other.startsWith(key + "."))) {
                Stream<String> sections = known.stream().map(other -> other.replaceFirst("\\..*", ""));
                value.refuse(Mistakes.unknown(
                        key, Stream.concat(known.stream(), sections).toList()));
                return;
            }
            (known.contains(key) ? Map.of(key, value) : section(value, key + ".", known)).forEach((each, given) -> {
                if (values.put(each, given) != null) {
                    given.refuse("it is given twice");
                }
            });
        });
        return values;
    }

    /** The named sections under a key such as exchanges. */
    static Map<String, Value> entries(Map<String, Value> given, String key) {
        return given.containsKey(key) ? given.get(key).entries() : Map.of();
    }

    /** Lays one source over another. A secret and its file count as one key, so either overrides both. */
    static Map<String, Value> merge(Map<String, Value> lower, Map<String, Value> upper) {
        Map<String, Value> merged = new HashMap<>(lower);
        upper.forEach((key, value) -> {
            String secret = key.replace(Settings.FILE_SUFFIX, "");
            merged.remove(secret);
            merged.remove(secret + Settings.FILE_SUFFIX);
            if (!secret.equals(key) && upper.containsKey(secret)) {
                value.refuse("give either this or " + upper.get(secret).origin());
            }
        });
        merged.putAll(upper);
        return merged;
    }
}
