package io.rabbitoutbox.relay.scan;

import io.rabbitoutbox.runtime.DueCursor;
import io.rabbitoutbox.spi.store.RelayStore;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/** Turns scheduled messages into fresh ones when the database's clock says that they are due. */
public final class Promoter {
    private static final int BATCH = 500;
    private static final long BUSY_NANOS = TimeUnit.MILLISECONDS.toNanos(150);
    private static final long IDLE_NANOS = TimeUnit.SECONDS.toNanos(5);

    private final RelayStore store;
    private final LongSupplier clock;
    private final DueCursor cursor;
    private long nextAt;
    private long lookedAt;
    private boolean more;

    public Promoter(RelayStore store, LongSupplier clock) {
        this.store = store;
        this.clock = clock;
        this.cursor = new DueCursor(clock);
        this.nextAt = clock.getAsLong();
        this.lookedAt = nextAt;
    }

    /** Something may have been scheduled since the last look. */
    public void lookSoon() {
        nextAt = nextAt - (lookedAt + BUSY_NANOS) > 0 ? lookedAt + BUSY_NANOS : nextAt;
    }

    /** While the relay is saturated with fresh rows, due messages are promoted slowly, so that they do not delay those. */
    public long nanosUntilStep(boolean saturated) {
        return more && !saturated ? 0 : Math.max(0, nextAt - clock.getAsLong());
    }

    public void step(boolean saturated, Runnable promoted) {
        if (nanosUntilStep(saturated) == 0) {
            List<RelayStore.NextScheduled> next = cursor.read(store::nextScheduled);
            long left = next.isEmpty() ? IDLE_NANOS : next.get(0).nanosLeft();
            more = left == 0 && store.promote(next.get(0).dueAt(), BATCH) > 0;
            if (more) {
                promoted.run();
            }
            lookedAt = clock.getAsLong();
            // Only a read from the start is sure to see a row whose time had passed when it was committed.
            long longest = cursor.lastReadWasWhole() ? IDLE_NANOS : BUSY_NANOS;
            nextAt = lookedAt + (left == 0 ? BUSY_NANOS : Math.min(left, longest));
        }
    }
}
