package io.rabbitoutbox.sidecar.config;

import io.rabbitoutbox.jdbc.JdbcStore;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The whole configuration. Flags win over the environment, and that over the file; an outbox's own keys win over all. */
public final class Config {
    /** What a command cannot do without. */
    public enum Need {
        NOTHING,
        DATABASE,
        /** The database, and a broker unless it only observes. */
        BROKER_TO_RELAY,
        /** The database and a broker. */
        BROKER
    }

    private static final List<String> TOP_KEYS = Stream.concat(
                    Settings.KEYS.stream().map(SettingReader.Key::name), Stream.of("exchanges", "queues", "outboxes"))
            .toList();
    private static final List<String> OUTBOX_KEYS =
            TOP_KEYS.stream().filter(key -> !key.matches("http\\..*|outboxes")).toList();

    public final List<OutboxConfig> outboxes = new ArrayList<>();
    public final InetSocketAddress address;
    public final Optional<String> token;

    private Config(Map<String, Value> given, Need need, Mistakes mistakes) {
        Sources.entries(given, "outboxes").forEach((name, section) -> {
            section.attempt(() -> Settings.checkedBy(JdbcStore.Builder::name).apply(name));
            Map<String, Value> own = Sources.merge(given, Sources.section(section, "", OUTBOX_KEYS));
            OutboxConfig outbox = new OutboxConfig(name, own, need, mistakes);
            outboxes.stream()
                    .filter(outbox::hasSameTables)
                    .findFirst()
                    .ifPresent(other -> section.refuse("it has the same tables as " + other.name
                            + "; give it its own jdbc.url, schema or table-prefix"));
            outboxes.add(outbox);
        });
        if (outboxes.isEmpty()) {
            outboxes.add(new OutboxConfig(null, given, need, mistakes));
        }
        // No outbox can override the keys under http, so they are the same in all.
        Settings settings = outboxes.get(0).settings;
        address = new InetSocketAddress(settings.host, settings.port);
        token = settings.token.map(Supplier::get);
    }

    /**
     * Reads and checks everything, and connects to nothing.
     *
     * @param flags by key
     * @throws IllegalArgumentException with every mistake, one to a line
     */
    public static Config load(
            @Nullable Path file, Map<String, String> flags, Map<String, String> environment, Need need) {
        Mistakes mistakes = new Mistakes();
        String named = environment.getOrDefault(Sources.FILE_VARIABLE, "");
        Path path = file != null || named.isEmpty() ? file : Path.of(named);
        Optional<Map<String, Value>> yaml =
                path == null ? Optional.of(Map.of()) : Sources.file(path, TOP_KEYS, mistakes);
        Map<String, Value> given = Stream.of(
                        yaml.orElse(Map.of()), Sources.variables(environment, mistakes), Sources.flags(flags, mistakes))
                .reduce(Map.of(), Sources::merge);
        // What an unreadable file may hold is not reported as missing.
        Config config = new Config(given, yaml.isEmpty() ? Need.NOTHING : need, mistakes);
        mistakes.throwIfAny();
        return config;
    }
}
