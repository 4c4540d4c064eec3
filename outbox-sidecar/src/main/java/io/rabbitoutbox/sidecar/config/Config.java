package io.rabbitoutbox.sidecar.config;

import io.rabbitoutbox.sidecar.text.Parse;
import io.rabbitoutbox.text.Text;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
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

    static final String FILE_VARIABLE = "OUTBOX_CONFIG";
    private static final String OUTBOXES = "outboxes";

    public final List<OutboxConfig> outboxes;
    public final InetSocketAddress address;
    public final Optional<String> token;

    private Config(Layers layers, Need need, Mistakes mistakes) {
        address = new InetSocketAddress(
                layers.get(Setting.HTTP_HOST, Config::host).orElse(InetAddress.getLoopbackAddress()),
                layers.get(Setting.HTTP_PORT, text -> Parse.number(text, 0, 65_535))
                        .orElse(8080));
        token = layers.get(Setting.HTTP_TOKEN, Config::token);
        outboxes = new ArrayList<>();
        layers.find(OUTBOXES)
                .map(section -> section.asMap(mistakes))
                .orElse(Map.of())
                .forEach((name, section) -> {
                    mistakes.attempt(section.where(), () -> OutboxConfig.accepted(name, store -> store.name(name)));
                    Layers own = layers.under(Layers.ofFile(section, keys(Setting::isPerOutbox), mistakes));
                    OutboxConfig outbox = new OutboxConfig(name, own, need, mistakes);
                    outboxes.stream()
                            .filter(outbox::hasSameTables)
                            .findFirst()
                            .ifPresent(twin -> mistakes.add(
                                    section.where(),
                                    "it has the same tables as " + twin.name
                                            + "; give it its own jdbc.url, schema or table-prefix"));
                    outboxes.add(outbox);
                });
        if (outboxes.isEmpty()) {
            outboxes.add(new OutboxConfig(null, layers, need, mistakes));
        }
    }

    /**
     * Reads and checks everything, and connects to nothing.
     *
     * @param flags by key
     * @throws ConfigException with every mistake
     */
    public static Config load(
            @Nullable Path file, Map<String, String> flags, Map<String, String> environment, Need need) {
        Mistakes mistakes = new Mistakes();
        String named = environment.getOrDefault(FILE_VARIABLE, "");
        Path path = file != null || named.isEmpty() ? file : Path.of(named);
        Map<String, Value> variables = Layers.ofEnvironment(environment, mistakes);
        Optional<Value> yaml = path == null ? Optional.empty() : YamlFile.read(path, mistakes);
        List<String> known = Stream.concat(keys(setting -> true).stream(), Stream.of(OUTBOXES))
                .toList();
        Layers layers = new Layers(
                List.of(
                        Layers.ofFlags(flags),
                        variables,
                        yaml.map(root -> Layers.ofFile(root, known, mistakes)).orElse(Map.of())),
                path == null ? Path.of("") : path.toAbsolutePath().resolveSibling(""),
                mistakes);
        // What an unreadable file may hold is not reported as missing.
        Config config = new Config(layers, path != null && yaml.isEmpty() ? Need.NOTHING : need, mistakes);
        mistakes.throwIfAny();
        return config;
    }

    private static List<String> keys(Predicate<Setting> wanted) {
        return Stream.concat(
                        Stream.of(Setting.values()).filter(wanted).flatMap(Setting::keys), Layers.TOPOLOGY.stream())
                .toList();
    }

    private static InetAddress host(String text) {
        try {
            return InetAddress.getByName(text.strip());
        } catch (UnknownHostException e) {
            throw new IllegalArgumentException(Text.quote(text) + " is not an address or a known host name", e);
        }
    }

    private static String token(String text) {
        if (!text.matches("[!-~]{16,}")) {
            throw new IllegalArgumentException(
                    "it needs 16 or more ASCII characters and no space; openssl rand -hex 24 makes one");
        }
        return text;
    }
}
