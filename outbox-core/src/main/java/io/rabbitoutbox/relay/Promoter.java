package io.rabbitoutbox.relay;

import io.rabbitoutbox.internal.DueCursor;
import io.rabbitoutbox.spi.RelayStore;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/** Turns scheduled messages into fresh ones when the database's clock says that they are due. */
final class Promoter {
    private static final int BATCH = 500;
    private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(150);

    private final RelayStore store;
    private final LongSupplier clock;
    private final DueCursor cursor;
    private long nextAt;
    private boolean more;

    Promoter(RelayStore store, LongSupplier clock) {
        this.store = store;
        this.clock = clock;
        this.cursor = new DueCursor(clock);
        this.nextAt = clock.getAsLong();
    }

    /**
     * Returns the nanoseconds until the next step is due.
     *
     * @param saturated whether fresh rows are waiting; a flood of due messages then goes slowly, so as not to bury them
     */
    long step(boolean saturated, Runnable promoted) {
        if (clock.getAsLong() - nextAt >= 0 || (more && !saturated)) {
            List<RelayStore.NextScheduled> next = cursor.read(store::nextScheduled);
            long left = next.isEmpty() ? POLL_NANOS : next.get(0).nanosLeft();
            more = left == 0 && store.promote(next.get(0).dueAt(), BATCH) > 0;
            if (more) {
                promoted.run();
            }
            nextAt = clock.getAsLong() + (left == 0 ? POLL_NANOS : Math.min(left, POLL_NANOS));
        }
        return more && !saturated ? 0 : Math.max(0, nextAt - clock.getAsLong());
    }
}
