package io.rabbitoutbox.runtime;

import java.util.concurrent.atomic.AtomicLong;

/**
 * The heap that the messages in flight may take, for all relays and subscriptions together. Each holder may have three
 * quarters of what the others leave, so one that is stuck never has it all, and busy ones end up with equal parts.
 */
public final class MemoryBudget {
    /** A quarter of the heap, which leaves room for the copies that drivers and codecs make, and for the application. */
    public static final MemoryBudget PROCESS =
            new MemoryBudget(Runtime.getRuntime().maxMemory() / 4);

    /** A holder may always have this fraction, so that large messages elsewhere do not slow its small ones down. */
    private static final int SMALLEST_PART = 128;

    private final long bytes;
    private final AtomicLong used = new AtomicLong();

    public MemoryBudget(long bytes) {
        this.bytes = bytes;
    }

    public Share newShare() {
        return new Share();
    }

    /** The most that a new holder could take now. */
    public long available() {
        return newShare().limit();
    }

    /** One holder's part. A holder that has nothing takes one message of any size, or it could never move. */
    public final class Share implements AutoCloseable {
        private long held;
        private boolean closed;

        private Share() {}

        public synchronized long held() {
            return held;
        }

        /** The most that it may hold now, including what it holds. */
        public synchronized long limit() {
            long leftByOthers = bytes - (used.get() - held);
            return Math.max(bytes / SMALLEST_PART, leftByOthers / 4 * 3);
        }

        /** Counts bytes that were taken or, if negative, given back. It does nothing once the share is closed. */
        public synchronized void add(long more) {
            if (!closed) {
                held += more;
                used.addAndGet(more);
            }
        }

        /** Gives back all that it holds. */
        @Override
        public synchronized void close() {
            add(-held);
            closed = true;
        }
    }
}
