package io.rabbitoutbox.servers;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A throwaway RabbitMQ node run from installed binaries. */
record RabbitNode(
        AmqpAddress address,
        String password,
        @Nullable TlsListener tls,
        @Nullable String managementUrl,
        Daemon daemon,
        Sandbox sandbox,
        Path ctlProgram) {
    static final String PROGRAM = "rabbitmq-server";
    static final String USER = "outbox";

    static RabbitNode start(RabbitOptions options) {
        return start(options, new Distribution(), Tokens.random());
    }

    /** Starts the next node of a distribution, which joins those before it. */
    static RabbitNode start(RabbitOptions options, Distribution distribution, String password) {
        Path server = options.server();
        return Sandbox.open("rabbitmq", sandbox -> {
            AmqpAddress address = AmqpAddress.of(Loopback.HOST, Loopback.freePort(), USER, password);
            TlsListener tls = options.tlsHostName()
                    .map(hostName -> TlsListener.generate(sandbox, hostName))
                    .orElse(null);
            List<String> config = new ArrayList<>(List.of(
                    "listeners.tcp.1 = " + address.host() + ":" + address.port(),
                    "default_user = " + USER,
                    "default_pass = " + password));
            if (tls != null) {
                config.addAll(tls.config());
            }
            String managementUrl = null;
            if (options.plugins().contains("rabbitmq_management")) {
                int port = Loopback.freePort();
                config.addAll(List.of("management.tcp.ip = " + Loopback.HOST, "management.tcp.port = " + port));
                managementUrl = "http://%s:%s@%s:%s".formatted(USER, password, Loopback.HOST, port);
            }
            config.addAll(options.config());
            config.addAll(distribution.admit(sandbox));
            useOwnFiles(sandbox, config, options);
            // The start script then becomes the Erlang VM, so the program has ended only when the broker has.
            sandbox.setVariable("RABBITMQ_ALLOW_INPUT", true);
            Daemon daemon = new Daemon(
                    sandbox, () -> sandbox.start(server, List.of("-noinput"), "KILL"), "TERM", address::probe);
            return new RabbitNode(
                    address, password, tls, managementUrl, daemon, sandbox, server.resolveSibling("rabbitmqctl"));
        });
    }

    String ctl(String... arguments) {
        return sandbox.run(ctlProgram, List.of(arguments));
    }

    /** Every file is named, even those that do not exist, because each defaults to the system server's. */
    private static void useOwnFiles(Sandbox sandbox, List<String> config, RabbitOptions options) {
        Path home = sandbox.home();
        sandbox.setVariable("RABBITMQ_CONFIG_FILE", sandbox.write("rabbitmq.conf", String.join("\n", config) + "\n"));
        sandbox.setVariable(
                "RABBITMQ_ENABLED_PLUGINS_FILE",
                sandbox.write("enabled_plugins", "[" + String.join(",", options.plugins()) + "].\n"));
        sandbox.setVariable("RABBITMQ_CONFIG_FILES", home.resolve("conf.d"));
        sandbox.setVariable(
                "RABBITMQ_ADVANCED_CONFIG_FILE", sandbox.write("advanced.config", options.advancedConfig()));
        sandbox.setVariable("RABBITMQ_CONF_ENV_FILE", home.resolve("rabbitmq-env.conf"));
        sandbox.setVariable("RABBITMQ_MOTD_FILE", home.resolve("motd"));
        sandbox.setVariable("RABBITMQ_MNESIA_BASE", home.resolve("data"));
        sandbox.setVariable("RABBITMQ_LOG_BASE", home.resolve("log"));
        sandbox.setVariable("RABBITMQ_LOGS", "-");
    }
}
