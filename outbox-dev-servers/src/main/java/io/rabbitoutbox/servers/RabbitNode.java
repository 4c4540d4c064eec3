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
        Daemon daemon,
        Sandbox sandbox,
        Path ctlProgram) {
    static final String PROGRAM = "rabbitmq-server";
    static final String USER = "outbox";

    static RabbitNode start(RabbitOptions options) {
        Path server = Programs.require(PROGRAM);
        return Sandbox.open("rabbitmq", sandbox -> {
            String password = Tokens.random();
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
            config.addAll(options.config());
            useOwnFiles(sandbox, config);
            useOwnDistribution(sandbox);
            // The start script then becomes the Erlang VM, so the program has ended only when the broker has.
            sandbox.setVariable("RABBITMQ_ALLOW_INPUT", true);
            Daemon daemon = new Daemon(
                    sandbox, () -> sandbox.start(server, List.of("-noinput"), "KILL"), "TERM", address::probe);
            return new RabbitNode(address, password, tls, daemon, sandbox, server.resolveSibling("rabbitmqctl"));
        });
    }

    String ctl(String... arguments) {
        return sandbox.run(ctlProgram, List.of(arguments));
    }

    /** Every file is named, even those that do not exist, because each defaults to the system server's. */
    private static void useOwnFiles(Sandbox sandbox, List<String> config) {
        Path home = sandbox.home();
        sandbox.setVariable("RABBITMQ_CONFIG_FILE", sandbox.write("rabbitmq.conf", String.join("\n", config) + "\n"));
        sandbox.setVariable("RABBITMQ_ENABLED_PLUGINS_FILE", sandbox.write("enabled_plugins", "[].\n"));
        sandbox.setVariable("RABBITMQ_CONFIG_FILES", home.resolve("conf.d"));
        sandbox.setVariable("RABBITMQ_ADVANCED_CONFIG_FILE", home.resolve("advanced.config"));
        sandbox.setVariable("RABBITMQ_CONF_ENV_FILE", home.resolve("rabbitmq-env.conf"));
        sandbox.setVariable("RABBITMQ_MOTD_FILE", home.resolve("motd"));
        sandbox.setVariable("RABBITMQ_MNESIA_BASE", home.resolve("data"));
        sandbox.setVariable("RABBITMQ_LOG_BASE", home.resolve("log"));
        sandbox.setVariable("RABBITMQ_LOGS", "-");
    }

    /** Erlang generates the cookie in the sandbox's home folder. */
    private static void useOwnDistribution(Sandbox sandbox) {
        int epmdPort = Loopback.freePort();
        sandbox.setVariable("ERL_EPMD_PORT", epmdPort);
        sandbox.setVariable("ERL_EPMD_ADDRESS", Loopback.HOST);
        sandbox.setVariable("RABBITMQ_NODENAME", "outbox@localhost");
        sandbox.setVariable("RABBITMQ_DIST_PORT", Loopback.freePort());
        sandbox.setVariable("RABBITMQ_CTL_DIST_PORT_MIN", 0);
        sandbox.setVariable("RABBITMQ_CTL_DIST_PORT_MAX", 0);
        // An epmd that Erlang starts itself is a daemon, and would stay behind. Busy waiting starves the tests.
        sandbox.setVariable(
                "ERL_FLAGS",
                "-start_epmd false -kernel inet_dist_use_interface {127,0,0,1} +sbwt none +sbwtdcpu none +sbwtdio none");
        sandbox.start(Programs.require("epmd"), List.of(), "KILL")
                .awaitReady(() -> Loopback.connect(epmdPort).close());
    }
}
