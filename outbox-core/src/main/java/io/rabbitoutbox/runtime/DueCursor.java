package io.rabbitoutbox.runtime;

import io.rabbitoutbox.spi.store.Due;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Where to start reading an index of due times. While an old snapshot is open, PostgreSQL keeps the entries of finished
 * rows, and a read from the start walks them all. So reads start at the first row last seen, and a read from the start,
 * which finds rows that committed late, is made only as often as it stays cheap. Not thread-safe.
 */
public final class DueCursor {
    private static final int SWEEP_PAUSE_FACTOR = 50;

    /** A read that was slow only because of an outage must not put the next one off for long. */
    private static final long LONGEST_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(10);

    private final LongSupplier clock;
    private Instant floor = Instant.EPOCH;
    private long sweepAt;
    private boolean sweep;

    public DueCursor(LongSupplier clock) {
        this.clock = clock;
        this.sweepAt = clock.getAsLong();
    }

    public boolean lastReadWasWhole() {
        return sweep;
    }

    /** Runs a query that lists rows by due time from the given time on, which is null for all of them. */
    public <T extends Due> List<T> read(Function<@Nullable Instant, List<T>> query) {
        long start = clock.getAsLong();
        sweep = start - sweepAt >= 0;
        List<T> rows = query.apply(sweep ? null : floor);
        if (sweep) {
            long end = clock.getAsLong();
            sweepAt = end + Math.min(LONGEST_PAUSE_NANOS, SWEEP_PAUSE_FACTOR * (end - start));
        }
        if (!rows.isEmpty()) {
            Due first = rows.get(0);
            Instant recent = first.now().minusSeconds(1);
            floor = first.dueAt().isBefore(recent) ? first.dueAt() : recent;
        }
        return rows;
    }
}
