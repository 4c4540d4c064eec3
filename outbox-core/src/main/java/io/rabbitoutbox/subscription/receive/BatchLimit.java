package io.rabbitoutbox.subscription.receive;

import java.time.Duration;
import java.util.List;

/**
 * Says which messages go into one transaction. A batch handler gets up to the batch size. Handlers that share a
 * transaction were written for one message, so they get only as many as keep that transaction short, and none while
 * sharing does not pay. It goes by the real clock, which is the one that handlers spend.
 */
public final class BatchLimit {
    /** A shared transaction that has taken this long is rolled back before its next handler. */
    public static final Duration LONGEST_SHARED = Duration.ofSeconds(1);

    private static final long USUAL_SHARED_NANOS = Duration.ofMillis(100).toNanos();

    /** With a pause this many times as long as a rollback has wasted, deadlocks cost at most a tenth of the time. */
    private static final int PAUSE_FACTOR = 10;

    private static final long LONGEST_PAUSE_NANOS = Duration.ofMinutes(1).toNanos();

    private final int batchSize;
    private volatile int sharedSize = 1;
    private volatile long pausedUntil = System.nanoTime();

    public BatchLimit(int batchSize) {
        this.batchSize = batchSize;
    }

    /** Whether a batch that is not empty has room for a further message. */
    public boolean hasRoom(List<ReceivedMessage> batch) {
        ReceivedMessage first = batch.get(0);
        return first.canBatch() && batch.size() < (first.mayShareTransaction() ? sharedSize : batchSize);
    }

    public boolean allows(List<ReceivedMessage> batch, ReceivedMessage next) {
        return hasRoom(batch)
                && next.canBatch()
                && next.mayShareTransaction() == batch.get(0).mayShareTransaction();
    }

    /** Handlers that may share a transaction have committed this many messages in this time. */
    public void committed(int messages, Duration time) {
        if (messages > 0 && System.nanoTime() - pausedUntil >= 0) {
            long fitting = messages * USUAL_SHARED_NANOS / Math.max(1, time.toNanos());
            sharedSize = (int) Math.max(1, Math.min(batchSize, fitting));
        }
    }

    /** A shared transaction was rolled back after this time. */
    public void wasted(Duration time) {
        pausedUntil = System.nanoTime() + Math.min(LONGEST_PAUSE_NANOS, PAUSE_FACTOR * time.toNanos());
        sharedSize = 1;
    }
}
