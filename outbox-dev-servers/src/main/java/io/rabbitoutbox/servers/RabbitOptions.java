package io.rabbitoutbox.servers;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How to set up a private RabbitMQ server. Immutable. */
public final class RabbitOptions {
    private final List<String> config;
    private final @Nullable String tlsHostName;

    private RabbitOptions(List<String> config, @Nullable String tlsHostName) {
        this.config = config;
        this.tlsHostName = tlsHostName;
    }

    /** The broker's own defaults, with no plugins and no TLS. */
    public static RabbitOptions defaults() {
        return new RabbitOptions(List.of(), null);
    }

    /** Adds lines to {@code rabbitmq.conf}, such as {@code max_message_size = 1024}. */
    public RabbitOptions withConfig(String... lines) {
        return new RabbitOptions(
                Stream.concat(config.stream(), Stream.of(lines)).toList(), tlsHostName);
    }

    /** Adds a TLS listener whose certificate, signed by a new CA, is valid for this host name or IP address alone. */
    public RabbitOptions withTls(String hostName) {
        return new RabbitOptions(config, hostName);
    }

    List<String> config() {
        return config;
    }

    Optional<String> tlsHostName() {
        return Optional.ofNullable(tlsHostName);
    }
}
