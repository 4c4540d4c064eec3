package io.rabbitoutbox.servers;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How to set up a private RabbitMQ server. Immutable. */
public final class RabbitOptions {
    private final List<String> config;
    private final @Nullable String tlsHostName;
    private final String advancedConfig;
    private final @Nullable Path programs;

    private RabbitOptions(
            List<String> config, @Nullable String tlsHostName, String advancedConfig, @Nullable Path programs) {
        this.advancedConfig = advancedConfig;
        this.programs = programs;
        this.config = config;
        this.tlsHostName = tlsHostName;
    }

    /** The broker's own defaults, with no plugins and no TLS. */
    public static RabbitOptions defaults() {
        return new RabbitOptions(List.of(), null, "[].", null);
    }

    /** Adds lines to {@code rabbitmq.conf}, such as {@code max_message_size = 1024}. */
    public RabbitOptions withConfig(String... lines) {
        return new RabbitOptions(
                Stream.concat(config.stream(), Stream.of(lines)).toList(), tlsHostName, advancedConfig, programs);
    }

    /** Adds a TLS listener whose certificate, signed by a new CA, is valid for this host name or IP address alone. */
    public RabbitOptions withTls(String hostName) {
        return new RabbitOptions(config, hostName, advancedConfig, programs);
    }

    /** Sets the text of {@code advanced.config}, for what {@code rabbitmq.conf} cannot say. */
    public RabbitOptions withAdvancedConfig(String text) {
        return new RabbitOptions(config, tlsHostName, text, programs);
    }

    /** Runs the {@code rabbitmq-server} in this folder, rather than the installed one. */
    public RabbitOptions withProgramsIn(Path folder) {
        if (!Files.isExecutable(folder.resolve(RabbitNode.PROGRAM))) {
            throw new IllegalArgumentException("There is no " + RabbitNode.PROGRAM + " in " + folder);
        }
        return new RabbitOptions(config, tlsHostName, advancedConfig, folder.toAbsolutePath());
    }

    Path server() {
        return programs == null ? Programs.require(RabbitNode.PROGRAM) : programs.resolve(RabbitNode.PROGRAM);
    }

    String advancedConfig() {
        return advancedConfig + "\n";
    }

    List<String> config() {
        return config;
    }

    Optional<String> tlsHostName() {
        return Optional.ofNullable(tlsHostName);
    }
}
