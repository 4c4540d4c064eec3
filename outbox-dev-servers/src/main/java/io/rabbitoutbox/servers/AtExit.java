package io.rabbitoutbox.servers;

import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import org.slf4j.LoggerFactory;

/** Closes what is still open when the JVM exits, newest first. Separate shutdown hooks would run in no order. */
final class AtExit {
    private static final Deque<AutoCloseable> OPEN = new ConcurrentLinkedDeque<>();

    static {
        Runtime.getRuntime().addShutdownHook(new Thread(AtExit::closeAll, "servers-at-exit"));
    }

    private AtExit() {}

    static void close(AutoCloseable resource) {
        OPEN.push(resource);
    }

    static void forget(AutoCloseable resource) {
        OPEN.remove(resource);
    }

    private static void closeAll() {
        for (AutoCloseable resource = OPEN.poll(); resource != null; resource = OPEN.poll()) {
            try {
                resource.close();
            } catch (Exception e) {
                LoggerFactory.getLogger(AtExit.class).warn("Could not close {}", resource, e);
            }
        }
    }
}
