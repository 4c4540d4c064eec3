package io.rabbitoutbox.sidecar.config;

import io.rabbitoutbox.sidecar.text.Parse;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Settings from several sources, of which the first that has a key wins. */
final class Layers {
    static final List<String> TOPOLOGY = List.of("exchanges", "queues");

    /** Kubernetes makes such variables for every service, and one may well be called outbox-http. It matches NAME=value. */
    private static final Pattern SERVICE_LINK = Pattern.compile("\\w+_(PORT=(tcp|udp|sctp)://"
            + "|PORT_\\d+_(TCP|UDP|SCTP)(_(PROTO|PORT|ADDR))?=|SERVICE_(HOST|PORT(_\\w+)?)=).*");

    private static final Pattern OURS = Pattern.compile("OUTBOX_(JDBC|AMQP|RELAY|WATCH|HTTP)_.*");

    private final List<Map<String, Value>> layers;
    private final Path folder;
    private final Mistakes mistakes;

    /** Secret files that the YAML file names are found from its folder. */
    Layers(List<Map<String, Value>> layers, Path folder, Mistakes mistakes) {
        this.layers = layers;
        this.folder = folder;
        this.mistakes = mistakes;
    }

    static Map<String, Value> ofFlags(Map<String, String> flags) {
        Map<String, Value> values = new HashMap<>();
        flags.forEach((key, text) -> values.put(key, outsideFile(key, Setting.flag(key), text)));
        return values;
    }

    static Map<String, Value> ofEnvironment(Map<String, String> environment, Mistakes mistakes) {
        Map<String, String> keys = new HashMap<>(Map.of(Config.FILE_VARIABLE, "config"));
        Stream.of(Setting.values()).flatMap(Setting::keys).forEach(key -> keys.put(Setting.variable(key), key));
        Map<String, Value> values = new HashMap<>();
        new TreeMap<>(environment).forEach((name, text) -> {
            if (SERVICE_LINK.matcher(name + "=" + text).matches()) {
                return;
            }
            String key = keys.get(name);
            if (key != null && !text.isEmpty()) {
                values.put(key, outsideFile(key, name, text));
            } else if (key == null
                    && (OURS.matcher(name).matches()
                            || Mistakes.nearest(name, keys.keySet()).isPresent())) {
                mistakes.unknown(name, name, keys.keySet());
            }
        });
        return values;
    }

    /** Turns sections into dotted keys, and notes every key that is not known. */
    static Map<String, Value> ofFile(Value section, List<String> known, Mistakes mistakes) {
        Map<String, Value> values = new HashMap<>();
        flatten(section, "", known, values, mistakes);
        return values;
    }

    Layers under(Map<String, Value> first) {
        return new Layers(Stream.concat(Stream.of(first), layers.stream()).toList(), folder, mistakes);
    }

    Optional<Value> find(String key) {
        return layers.stream()
                .flatMap(layer -> Stream.ofNullable(layer.get(key)))
                .findFirst();
    }

    boolean has(Setting setting) {
        return setting.keys().anyMatch(key -> find(key).isPresent());
    }

    <T> Optional<T> get(Setting setting, Function<String, T> parser) {
        return current(setting, parser).map(Supplier::get);
    }

    /** A setting that, if it comes from a file, is read again at each use. */
    <T> Optional<Supplier<T>> current(Setting setting, Function<String, T> parser) {
        for (Map<String, Value> layer : layers) {
            Value value = layer.get(setting.key);
            Value file = layer.get(setting.key + Setting.FILE_SUFFIX);
            if (value != null && file != null) {
                mistakes.add(file.where(), "give either this or " + value.where());
            }
            if (file != null) {
                return file.as(
                        path -> new RereadValue<>(
                                file.where(), () -> parser.apply(SecretFile.line(folder.resolve(path)))),
                        mistakes);
            } else if (value != null) {
                return value.as(parser, mistakes).map(fixed -> () -> fixed);
            }
        }
        return Optional.empty();
    }

    Optional<Supplier<String>> text(Setting setting) {
        return current(setting, text -> text);
    }

    Optional<Path> path(Setting setting) {
        return get(setting, folder::resolve);
    }

    boolean isOn(Setting setting) {
        return get(setting, Parse::yesOrNo).orElse(false);
    }

    <T> Optional<List<T>> list(Setting setting, Function<String, T> parser) {
        return find(setting.key).map(value -> value.asList(parser, mistakes));
    }

    private static Value outsideFile(String key, String where, String text) {
        return new Value.Single(
                where, Setting.namesFile(key) ? Path.of(text).toAbsolutePath().toString() : text);
    }

    private static void flatten(
            Value section, String prefix, List<String> known, Map<String, Value> values, Mistakes mistakes) {
        section.asMap(mistakes).forEach((name, value) -> {
            String key = prefix + name;
            if (known.contains(key)) {
                if (values.put(key, value) != null) {
                    mistakes.add(value.where(), "it is given twice");
                }
            } else if (known.stream().anyMatch(other -> other.startsWith(key + "."))) {
                flatten(value, key + ".", known, values, mistakes);
            } else {
                Stream<String> sections = known.stream().map(other -> other.replaceFirst("\\..*", ""));
                mistakes.unknown(
                        value.where(),
                        key,
                        Stream.concat(known.stream(), sections).toList());
            }
        });
    }
}
