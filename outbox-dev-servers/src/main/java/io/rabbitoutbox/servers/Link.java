package io.rabbitoutbox.servers;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One proxied connection. Each direction reads and writes on separate threads, so delays overlap as on a real wire. */
final class Link {
    private static final Logger LOG = LoggerFactory.getLogger(Link.class);
    private static final int CHUNK_BYTES = 16 * 1024;
    private static final int CHUNKS_IN_FLIGHT = 64;
    private static final int CONNECT_TIMEOUT_MILLIS = 10_000;

    /** Bytes on their way; none at all mark the end of the stream. */
    private static final class Chunk {
        final byte[] bytes;
        final long arrival = System.nanoTime();

        Chunk(byte[] bytes) {
            this.bytes = bytes;
        }
    }

    private final Socket client;
    private final Socket server = new Socket();
    private final LinkConditions conditions;
    private final Consumer<Link> onClose;
    private final AtomicInteger openDirections = new AtomicInteger(2);
    private final Set<Thread> threads = new HashSet<>();
    private boolean closed;

    Link(Socket client, LinkConditions conditions, Consumer<Link> onClose) {
        this.client = client;
        this.conditions = conditions;
        this.onClose = onClose;
    }

    void open(InetSocketAddress target) {
        spawn(() -> {
            server.connect(target, CONNECT_TIMEOUT_MILLIS);
            forward(client, server);
            forward(server, client);
        });
    }

    synchronized void close() {
        closed = true;
        Unchecked.run(client::close);
        Unchecked.run(server::close);
        threads.forEach(Thread::interrupt);
        onClose.accept(this);
    }

    private void forward(Socket from, Socket to) throws IOException {
        to.setTcpNoDelay(true);
        BlockingQueue<Chunk> wire = new ArrayBlockingQueue<>(CHUNKS_IN_FLIGHT);
        spawn(() -> read(from, wire));
        spawn(() -> write(wire, to));
    }

    private static void read(Socket from, BlockingQueue<Chunk> wire) throws InterruptedException {
        byte[] buffer = new byte[CHUNK_BYTES];
        try {
            int length;
            while ((length = from.getInputStream().read(buffer)) > 0) {
                wire.put(new Chunk(Arrays.copyOf(buffer, length)));
            }
        } catch (IOException e) {
            // A reset travels as an end of stream, so that a silent link hides it too.
            LOG.debug("Reading from {} failed", from, e);
        }
        wire.put(new Chunk(new byte[0]));
    }

    private void write(BlockingQueue<Chunk> wire, Socket to) throws IOException, InterruptedException {
        Chunk chunk;
        do {
            chunk = wire.take();
            conditions.awaitPassage(chunk.arrival, to.equals(server));
            to.getOutputStream().write(chunk.bytes);
        } while (chunk.bytes.length > 0);
        to.shutdownOutput();
        if (openDirections.decrementAndGet() == 0) {
            close();
        }
    }

    private synchronized void spawn(Unchecked.Action task) {
        if (closed) {
            return;
        }
        Thread thread = new Thread(() -> runOrClose(task), "tcp-proxy-link");
        thread.setDaemon(true);
        threads.add(thread);
        thread.start();
    }

    private void runOrClose(Unchecked.Action task) {
        try {
            task.run();
        } catch (Exception e) {
            LOG.debug("Link from {} ended", client, e);
            close();
        }
    }
}
