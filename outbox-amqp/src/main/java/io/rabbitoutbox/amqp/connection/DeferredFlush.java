package io.rabbitoutbox.amqp.connection;

import java.io.IOException;

/**
 * Lets a thread send many commands in few packets. The client flushes its socket after each one, which costs both sides
 * a system call for every message.
 */
public final class DeferredFlush {
    /** Commands that expect no reply. */
    public interface Writes {
        void run() throws IOException;
    }

    private static final ThreadLocal<Boolean> HELD = ThreadLocal.withInitial(() -> false);

    private DeferredFlush() {}

    /** Leaves what they write in the socket's buffer, until that is full or someone flushes it. */
    public static void hold(Writes writes) throws IOException {
        HELD.set(true);
        try {
            writes.run();
        } finally {
            HELD.set(false);
        }
    }

    static boolean isHeld() {
        return HELD.get();
    }
}
