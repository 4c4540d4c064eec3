package io.rabbitoutbox.amqp;

import java.io.IOException;

/**
 * Lets a thread send many commands in few packets. The client flushes its socket after each one, which costs both sides
 * a system call for every message.
 */
final class Cork {
    /** Commands that expect no reply. */
    interface Writes {
        void run() throws IOException;
    }

    private static final ThreadLocal<Boolean> CORKED = ThreadLocal.withInitial(() -> false);

    private Cork() {}

    /** Leaves what they write in the socket's buffer, until that is full or someone flushes it. */
    static void hold(Writes writes) throws IOException {
        CORKED.set(true);
        try {
            writes.run();
        } finally {
            CORKED.set(false);
        }
    }

    static boolean isHeld() {
        return CORKED.get();
    }
}
