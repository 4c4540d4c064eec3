package io.rabbitoutbox.relay.scan;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongSupplier;

/**
 * Decides when to read the outbox: at once after a commit in this process, often while messages flow, rarely when idle.
 * Under heavy writing it leaves a gap between reads, because fewer and larger reads leave the writers more of the
 * database. Writers' threads call {@link #hint}; all else is the relay's.
 */
public final class PollTiming {
    private static final long AFTER_HINT_NANOS = 200_000;
    private static final long MAX_LEAD_NANOS = 2_000_000;
    private static final long HOOK_MEMORY_NANOS = 1_000_000_000;
    private static final long BUSY_NANOS = 2_000_000;
    private static final long IDLE_NANOS = 125_000_000;
    private static final long MAX_GAP_NANOS = 25_000_000;
    private static final long RATE_PERIOD_NANOS = 200_000_000;
    private static final double HEAVY_ROWS_PER_SECOND = 1000;
    private static final double GAP_NANOS_PER_ROW_PER_SECOND = 4000;

    private final LongSupplier clock;
    private final AtomicBoolean committed = new AtomicBoolean(true);
    private final AtomicBoolean enqueued = new AtomicBoolean();
    private long polledAt;
    private long foundAt;
    private long hintedAt;
    private boolean awaitsCommit;

    /** How long a transaction usually takes from its enqueue to its commit. */
    private long leadNanos = AFTER_HINT_NANOS;

    /** While writers report their commits, the relay need not wake for their enqueues. */
    private volatile long commitsReportedUntil;

    private boolean saturated;
    private long gapNanos;
    private long periodStart;
    private long periodRows;

    public PollTiming(LongSupplier clock) {
        this.clock = clock;
        this.polledAt = clock.getAsLong();
        this.foundAt = polledAt;
        this.hintedAt = polledAt;
        this.commitsReportedUntil = polledAt;
        this.periodStart = polledAt;
    }

    /** The monotonic time that the relay goes by. */
    public long now() {
        return clock.getAsLong();
    }

    /** Notes a write, and says whether the relay should wake for it. */
    public boolean hint(boolean hasCommitted) {
        if (hasCommitted) {
            commitsReportedUntil = now() + HOOK_MEMORY_NANOS;
        } else if (now() - commitsReportedUntil < 0) {
            return false;
        }
        AtomicBoolean flag = hasCommitted ? committed : enqueued;
        return !flag.get() && flag.compareAndSet(false, true);
    }

    /** Whether the last read left rows behind. */
    public boolean isSaturated() {
        return saturated;
    }

    /** Whether the next read will most likely find nothing. */
    public boolean isIdle() {
        return !committed.get() && Math.min(now() - foundAt, now() - hintedAt) > 4 * IDLE_NANOS;
    }

    public long nanosUntilPoll() {
        long now = now();
        if (gapNanos == 0 && enqueued.getAndSet(false)) {
            hintedAt = awaitsFirstLook() ? hintedAt : now;
            awaitsCommit = true;
        }
        long pause;
        if (saturated || committed.get()) {
            pause = saturated ? 0 : gapNanos;
        } else if (awaitsFirstLook()) {
            pause = hintedAt + leadNanos - polledAt;
        } else {
            // The longer nothing has happened, the less likely it is that something just did.
            long afterHint = awaitsCommit ? Math.max(AFTER_HINT_NANOS, (now - hintedAt) / 4) : IDLE_NANOS;
            long afterRows = Math.max(BUSY_NANOS, (now - foundAt) / 8);
            pause = Math.max(gapNanos, Math.min(IDLE_NANOS, Math.min(afterHint, afterRows)));
        }
        return Math.max(0, polledAt + pause - now);
    }

    /** Call before the read, so that a hint that comes during it is kept. */
    public void polling() {
        committed.set(false);
    }

    public void polled(int rows, boolean full) {
        if (awaitsFirstLook()) {
            // Settles where two of three first looks succeed.
            leadNanos =
                    Math.max(AFTER_HINT_NANOS / 4, Math.min(MAX_LEAD_NANOS, leadNanos * (rows > 0 ? 97 : 106) / 100));
        }
        awaitsCommit &= rows == 0;
        polledAt = now();
        saturated = full;
        foundAt = rows > 0 ? polledAt : foundAt;
        periodRows += rows;
        if (polledAt - periodStart >= RATE_PERIOD_NANOS) {
            double rate = periodRows * 1e9 / (polledAt - periodStart);
            gapNanos = rate < HEAVY_ROWS_PER_SECOND
                    ? 0
                    : (long) Math.min(MAX_GAP_NANOS, rate * GAP_NANOS_PER_ROW_PER_SECOND);
            periodStart = polledAt;
            periodRows = 0;
        }
    }

    /** Whether an enqueue has been hinted since the last read. */
    private boolean awaitsFirstLook() {
        return awaitsCommit && hintedAt - polledAt > 0;
    }
}
