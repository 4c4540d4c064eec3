package io.rabbitoutbox.servers;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;

/** Erlang nodes that can reach each other and no others: they have their own port mapper and cookie. */
final class Distribution {
    private final int epmdPort = Loopback.freePort();
    private final String cookie = Tokens.random();
    private final List<String> nodes = new ArrayList<>();

    /** The names of the nodes, in the order in which they were admitted. */
    List<String> nodes() {
        return List.copyOf(nodes);
    }

    /** Prepares a sandbox for the next node, and returns the lines of {@code rabbitmq.conf} by which it joins. */
    List<String> admit(Sandbox sandbox) {
        String name = "outbox" + (nodes.size() + 1) + "@localhost";
        nodes.add(name);
        Path cookieFile = sandbox.write(".erlang.cookie", cookie);
        Unchecked.run(() -> Files.setPosixFilePermissions(cookieFile, PosixFilePermissions.fromString("r--------")));
        sandbox.setVariable("ERL_EPMD_PORT", epmdPort);
        sandbox.setVariable("ERL_EPMD_ADDRESS", Loopback.HOST);
        sandbox.setVariable("RABBITMQ_NODENAME", name);
        sandbox.setVariable("RABBITMQ_DIST_PORT", Loopback.freePort());
        sandbox.setVariable("RABBITMQ_CTL_DIST_PORT_MIN", 0);
        sandbox.setVariable("RABBITMQ_CTL_DIST_PORT_MAX", 0);
        // An epmd that Erlang starts itself is a daemon, and would stay behind. Busy waiting starves the tests.
        sandbox.setVariable(
                "ERL_FLAGS",
                "-start_epmd false -kernel inet_dist_use_interface {127,0,0,1} +sbwt none +sbwtdcpu none +sbwtdio none");
        if (nodes.size() > 1) {
            return peerDiscovery();
        }
        sandbox.start(Programs.require("epmd"), List.of(), "KILL")
                .awaitReady(() -> Loopback.connect(epmdPort).close());
        return List.of();
    }

    /** Later nodes are left out, because a node waits for all that it is told of. */
    private List<String> peerDiscovery() {
        List<String> lines = new ArrayList<>(List.of("cluster_formation.peer_discovery_backend = classic_config"));
        for (int i = 0; i < nodes.size(); i++) {
            lines.add("cluster_formation.classic_config.nodes." + (i + 1) + " = " + nodes.get(i));
        }
        return lines;
    }
}
