package io.rabbitoutbox.sidecar.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.sidecar.config.Config;
import io.rabbitoutbox.sidecar.config.OutboxConfig;
import io.rabbitoutbox.sidecar.config.Settings;
import io.rabbitoutbox.sidecar.url.DatabaseUrl;
import io.rabbitoutbox.sidecar.url.ManagementUrl;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;

/** The parsers of settings. No input makes them connect, resolve a name, or open a file that it names. */
final class SettingParsers {
    /** A flag wins, so the input's own host is never looked up. */
    private static final Map<String, String> FLAGS = Map.of("http.host", "127.0.0.1");

    /** The paths in a file belong to its file system, so those in this one cannot lead out of its archive. */
    private static final Path FILE = inEmptyArchive("outbox.yml");

    private SettingParsers() {}

    /** The sidecar checks a URI long before it builds the broker, so only the first step may refuse it. */
    static void brokerUri(byte[] input) {
        Rabbit.Builder builder;
        try {
            builder = Rabbit.builder(new String(input, UTF_8));
        } catch (IllegalArgumentException e) {
            assertThat(e).hasMessageStartingWith("The AMQP URI is not valid").hasNoCause();
            return;
        }
        builder.build().close();
    }

    static void serverUrls(byte[] input) {
        String text = new String(input, UTF_8);
        assertReadOrRefused(() -> DatabaseUrl.parse(text), "(it|its|this driver's|the sidecar's|a %) .*");
        assertReadOrRefused(() -> new ManagementUrl(text), "(it|a %) .*");
    }

    static void file(byte[] input) throws IOException {
        load(Files.write(FILE, input), Map.of());
    }

    /** The input has one NAME=value on each line. Those that name a file are left out. */
    static void variables(byte[] input) throws IOException {
        Map<String, String> variables = new HashMap<>();
        new String(input, UTF_8)
                .lines()
                .map(line -> line.split("=", 2))
                .forEach(pair -> variables.put(pair[0], pair[pair.length - 1]));
        Settings.KEYS.stream()
                .filter(key -> key.label().equals("FILE"))
                .forEach(key -> variables.remove(
                        "OUTBOX_" + key.name().replaceAll("[.-]", "_").toUpperCase(Locale.ROOT)));
        load(Files.writeString(FILE, ""), variables);
    }

    /** What passes the check of the settings must also suit the builders that they go to. */
    private static void load(Path file, Map<String, String> variables) {
        assertReadOrRefused(
                () -> {
                    for (OutboxConfig outbox : Config.load(file, FLAGS, variables, Config.Need.NOTHING).outboxes) {
                        outbox.rabbit().ifPresent(rabbit -> rabbit.build().close());
                    }
                },
                "(?s)The configuration has .*");
    }

    private static void assertReadOrRefused(Runnable parser, String refusal) {
        try {
            parser.run();
        } catch (IllegalArgumentException e) {
            if (e.getClass() != IllegalArgumentException.class
                    || !e.getMessage().matches(refusal)) {
                throw e;
            }
        }
    }

    private static Path inEmptyArchive(String name) {
        try {
            Path archive = Files.createTempFile("fuzz", ".zip");
            Files.delete(archive);
            archive.toFile().deleteOnExit();
            return FileSystems.newFileSystem(archive, Map.of("create", "true")).getPath("/" + name);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
