package io.rabbitoutbox.relay.scan;

import io.rabbitoutbox.spi.store.Lease;
import io.rabbitoutbox.spi.store.RelayStore;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;

/**
 * Looks for the first fresh row of the whole table, since ids can start again after a restore or a TRUNCATE. That walks
 * all that an old snapshot keeps, so it runs in the background, and only as often as it stays cheap.
 */
final class IdResetCheck {
    private static final long PERIOD_NANOS = TimeUnit.SECONDS.toNanos(5);
    private static final int PAUSE_FACTOR = 200;

    private final RelayStore store;
    private final Lease lease;
    private final LongSupplier clock;
    private final Executor background;
    private final AtomicLong found = new AtomicLong();
    private volatile boolean running;
    private volatile long dueAt;

    IdResetCheck(RelayStore store, Lease lease, LongSupplier clock, Executor background) {
        this.store = store;
        this.lease = lease;
        this.clock = clock;
        this.background = background;
        this.dueAt = clock.getAsLong() + PERIOD_NANOS;
    }

    /** Starts a look if one is due. Returns, once, the id that the last one found, which may be gone by now; else 0. */
    long poll(Collection<Long> skipped) {
        if (!running && clock.getAsLong() - dueAt >= 0) {
            List<Long> copy = List.copyOf(skipped);
            running = true;
            background.execute(() -> look(copy));
        }
        return found.getAndSet(0);
    }

    private void look(List<Long> skipped) {
        long start = clock.getAsLong();
        try {
            store.fresh(lease, IdGaps.EVERYTHING, skipped, 1).forEach(row -> found.set(row.id()));
            long end = clock.getAsLong();
            dueAt = end + Math.max(PERIOD_NANOS, PAUSE_FACTOR * (end - start));
        } finally {
            running = false;
        }
    }
}
