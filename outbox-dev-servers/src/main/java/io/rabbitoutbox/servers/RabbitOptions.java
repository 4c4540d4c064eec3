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
    private final List<String> plugins;

    private RabbitOptions(
            List<String> config,
            @Nullable String tlsHostName,
            String advancedConfig,
            @Nullable Path programs,
            List<String> plugins) {
        this.plugins = plugins;
        this.advancedConfig = advancedConfig;
        this.programs = programs;
        this.config = config;
        this.tlsHostName = tlsHostName;
    }

    /** The broker's own defaults, with no plugins and no TLS. */
    public static RabbitOptions defaults() {
        return new RabbitOptions(List.of(), null, "[].", null, List.of());
    }

    /** Adds lines to {@code rabbitmq.conf}, such as {@code max_message_size = 1024}. */
    public RabbitOptions withConfig(String... lines) {
        return new RabbitOptions(
                Stream.concat(config.stream(), Stream.of(lines)).toList(),
                tlsHostName,
                advancedConfig,
                programs,
                plugins);
    }

    /** Adds a TLS listener whose certificate, signed by a new CA, is valid for this host name or IP address alone. */
    public RabbitOptions withTls(String hostName) {
        return new RabbitOptions(config, hostName, advancedConfig, programs, plugins);
    }

    /** Sets the text of {@code advanced.config}, for what {@code rabbitmq.conf} cannot say. */
    public RabbitOptions withAdvancedConfig(String text) {
        return new RabbitOptions(config, tlsHostName, text, programs, plugins);
    }

    /** Runs the {@code rabbitmq-server} in this folder, rather than the installed one. */
    public RabbitOptions withProgramsIn(Path folder) {
        if (!Files.isExecutable(folder.resolve(RabbitNode.PROGRAM))) {
            throw new IllegalArgumentException("There is no " + RabbitNode.PROGRAM + " in " + folder);
        }
        return new RabbitOptions(config, tlsHostName, advancedConfig, folder.toAbsolutePath(), plugins);
    }

    /**
     * Enables plugins that come with the broker. {@code rabbitmq_management} gets a free loopback port, which {@link
     * RabbitServer#managementUrl} names. Give any other plugin that listens its address by {@link #withConfig}.
     */
    public RabbitOptions withPlugins(String... names) {
        return new RabbitOptions(
                config,
                tlsHostName,
                advancedConfig,
                programs,
                Stream.concat(plugins.stream(), Stream.of(names)).distinct().toList());
    }

    /** Lets the holder of {@link RabbitServer#clientCertificate} log in by it. It needs {@link #withTls}. */
    public RabbitOptions withCertificateLogin() {
        return withPlugins("rabbitmq_auth_mechanism_ssl")
                .withConfig(
                        "auth_mechanisms.1 = PLAIN",
                        "auth_mechanisms.2 = EXTERNAL",
                        "ssl_cert_login_from = common_name");
    }

    List<String> plugins() {
        return plugins;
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
