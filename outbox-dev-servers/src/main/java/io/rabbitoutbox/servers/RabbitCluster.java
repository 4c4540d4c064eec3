package io.rabbitoutbox.servers;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** A private RabbitMQ cluster from installed binaries. Its nodes are killed and restarted one by one. */
public final class RabbitCluster implements AutoCloseable {
    private final Distribution distribution = new Distribution();
    private final List<RabbitServer> nodes = new ArrayList<>();

    private RabbitCluster() {}

    /** Starts a cluster of this many nodes, and returns when all of them take connections. */
    public static RabbitCluster start(int size, RabbitOptions options) {
        if (size < 1) {
            throw new IllegalArgumentException("size must be at least 1, but is " + size);
        }
        RabbitCluster cluster = new RabbitCluster();
        String password = Tokens.random();
        try {
            while (cluster.nodes.size() < size) {
                cluster.nodes.add(RabbitServer.of(RabbitNode.start(options, cluster.distribution, password)));
            }
        } catch (RuntimeException e) {
            cluster.close();
            throw e;
        }
        return cluster;
    }

    /** The nodes, which share one login. Close the cluster rather than a node. */
    public List<RabbitServer> nodes() {
        return List.copyOf(nodes);
    }

    /** An AMQP URI that lists these loopback ports, each of a node or of a {@link TcpProxy} to one. */
    public String uriVia(List<Integer> ports) {
        RabbitServer first = nodes.get(0);
        String hosts = ports.stream().map(port -> Loopback.HOST + ":" + port).collect(Collectors.joining(","));
        return first.uri().replace(first.host() + ":" + first.port(), hosts);
    }

    /** The node that leads a quorum queue of the default virtual host. The first node must be running. */
    public RabbitServer leaderOf(String queue) {
        List<String> names = distribution.nodes();
        String listed = nodes.get(0).ctl("list_queues", "--silent", "name", "leader");
        for (int i = 0; i < names.size(); i++) {
            if (listed.lines().anyMatch((queue + "\t" + names.get(i))::equals)) {
                return nodes.get(i);
            }
        }
        throw new IllegalStateException("No node leads the queue " + queue + ":\n" + listed);
    }

    /** Ends all nodes and deletes their data. */
    @Override
    public void close() {
        nodes.forEach(RabbitServer::close);
    }
}
