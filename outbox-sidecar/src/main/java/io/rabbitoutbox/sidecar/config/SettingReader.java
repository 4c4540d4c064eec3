package io.rabbitoutbox.sidecar.config;

import io.rabbitoutbox.sidecar.text.Parse;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;

/** The kinds of setting. Each method declares a key, and returns its value if a valid one was given. */
public abstract class SettingReader {
    public static final String SWITCH = "BOOL";
    static final String FILE_SUFFIX = "-file";

    /**
     * A key of the file, from which a variable and a flag are made.
     *
     * @param label what the help calls the value. It is empty for a password, which has no flag because other users can
     *     read a command line.
     */
    public record Key(String name, String label, String help) {
        public String flag() {
            return "--" + name.replace('.', '-');
        }
    }

    final List<Key> keys = new ArrayList<>();
    private final Map<String, Value> given;

    SettingReader(Map<String, Value> given) {
        this.given = given;
    }

    static String variable(String key) {
        return "OUTBOX_" + key.replaceAll("[.-]", "_").toUpperCase(Locale.ROOT);
    }

    /** Whether the key was given, even with a wrong value. */
    boolean has(String key) {
        return given.containsKey(key) || given.containsKey(key + FILE_SUFFIX);
    }

    <T> Optional<T> single(String key, String label, Function<String, T> parser, String help) {
        return declare(key, label, help).flatMap(value -> value.as(parser));
    }

    <T> Optional<List<T>> list(String key, String label, Function<String, T> parser, String help) {
        return declare(key, label, help).map(value -> value.asList(parser));
    }

    Optional<Integer> number(String key, int min, int max, String help) {
        return single(key, "N", text -> Parse.number(text, min, max), help);
    }

    boolean onOrOff(String key, String help) {
        return single(key, SWITCH, Parse::yesOrNo, help).orElse(false);
    }

    Optional<Path> path(String key, String help) {
        return declare(key, "FILE", help).flatMap(Value::asPath);
    }

    /** A value that can also come from a secret file, which is then read again at each use. */
    <T> Optional<Supplier<T>> secret(String key, String label, Function<String, T> parser, String help) {
        Optional<Supplier<T>> fixed = single(key, label, parser, help).map(value -> () -> value);
        return declare(key + FILE_SUFFIX, "FILE", "A file that holds " + key + ".")
                .<Supplier<T>>flatMap(file -> file.asPath()
                        .flatMap(path -> file.attempt(
                                () -> new RereadValue<>(file.origin(), () -> parser.apply(TextFile.secret(path))))))
                .or(() -> fixed);
    }

    private Optional<Value> declare(String key, String label, String help) {
        keys.add(new Key(key, label, help));
        return Optional.ofNullable(given.get(key));
    }
}
