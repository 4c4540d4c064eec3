package io.rabbitoutbox.servers;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.LoggerFactory;

/** A proxy on loopback, in this JVM, whose links a test can break. Faults may overlap. */
public final class TcpProxy implements AutoCloseable {
    private record Listener(ServerSocket socket, Thread acceptor) {}

    private final int port = Loopback.freePort();
    private final LinkConditions conditions = new LinkConditions();
    private final Set<Link> links = ConcurrentHashMap.newKeySet();
    private volatile InetSocketAddress target;
    private Listener listener;
    private int refusals;

    private TcpProxy(InetSocketAddress target) {
        this.target = target;
        listener = listen();
    }

    /** Starts a proxy to this server. */
    public static TcpProxy to(String host, int port) {
        return new TcpProxy(new InetSocketAddress(host, port));
    }

    /** The port on 127.0.0.1 that leads to the server. */
    public int port() {
        return port;
    }

    /** Drops the current links, with whatever is in flight on them. New ones are still accepted. */
    public void cut() {
        Set.copyOf(links).forEach(Link::close);
    }

    /** Drops the current links and refuses new ones, as a server that is down does. */
    public synchronized Fault refuse() {
        refusals++;
        Unchecked.run(() -> {
            listener.socket().close();
            listener.acceptor().join();
        });
        // A child process that is just being started has a copy of the socket, which goes on listening for a moment.
        Readiness.await(() -> Loopback.requireFree(port), () -> true);
        cut();
        return once(this::endRefusal);
    }

    /** Keeps links open and accepts new ones, but holds back all bytes, in both directions, until healed. */
    public Fault silence() {
        conditions.beginSilence();
        return once(conditions::endSilence);
    }

    /** Holds back what clients send, such as their acks, until healed. What the server sends still arrives. */
    public Fault muteClients() {
        conditions.beginMute();
        return once(conditions::endMute);
    }

    /** Adds this latency in each direction from now on; zero removes it. */
    public void delay(Duration delay) {
        if (delay.isNegative()) {
            throw new IllegalArgumentException("delay must not be negative, but is " + delay);
        }
        conditions.delay(delay);
    }

    /** Drops all links and frees the port. */
    @Override
    public void close() {
        refuse();
    }

    /** Leads new links to another port of the same host. */
    void redirect(int serverPort) {
        target = new InetSocketAddress(target.getAddress(), serverPort);
    }

    private synchronized void endRefusal() {
        if (--refusals == 0) {
            listener = listen();
        }
    }

    private Listener listen() {
        ServerSocket socket = Unchecked.get(() -> Loopback.listen(port));
        Thread acceptor = new Thread(() -> accept(socket), "tcp-proxy-" + port);
        acceptor.setDaemon(true);
        acceptor.start();
        return new Listener(socket, acceptor);
    }

    private void accept(ServerSocket socket) {
        try {
            while (true) {
                Link link = new Link(socket.accept(), conditions, links::remove);
                links.add(link);
                link.open(target);
            }
        } catch (IOException e) {
            if (!socket.isClosed()) {
                LoggerFactory.getLogger(TcpProxy.class).error("The proxy on port {} stopped accepting", port, e);
            }
        }
    }

    private static Fault once(Runnable heal) {
        AtomicBoolean healed = new AtomicBoolean();
        return () -> {
            if (!healed.getAndSet(true)) {
                heal.run();
            }
        };
    }
}
