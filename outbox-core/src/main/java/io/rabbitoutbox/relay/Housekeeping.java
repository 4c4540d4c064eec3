package io.rabbitoutbox.relay;

import io.rabbitoutbox.monitor.Backlog;
import io.rabbitoutbox.observe.Meters;
import io.rabbitoutbox.relay.lease.Leases;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.runtime.Loop;
import io.rabbitoutbox.spi.broker.Scheduler;
import io.rabbitoutbox.spi.store.StorePorts;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** Refreshes the backlog gauges, so that a scrape costs no query, and deletes the locks of idle keys and expired history. */
final class Housekeeping {
    private static final long COUNT_CAP = 100_000;
    private static final long REFRESH_NANOS = TimeUnit.SECONDS.toNanos(4);
    private static final int PAUSE_FACTOR = 100;
    private static final long PURGE_NANOS = TimeUnit.SECONDS.toNanos(30);
    private static final long BETWEEN_BATCHES_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private record Reading(Backlog backlog, long staleAt) {}

    private final StorePorts store;
    private final Scheduler scheduler;
    private final Leases leases;
    private final List<Loop> loops;
    private List<Runnable> gaugeRemovals = List.of();
    private volatile @Nullable Reading reading;
    private String purgedUpTo = "";

    Housekeeping(Scheduler scheduler, String name, StorePorts store, Leases leases) {
        this.store = store;
        this.scheduler = scheduler;
        this.leases = leases;
        this.loops = List.of(
                new Loop(scheduler, name + "-gauges", this::refresh),
                new Loop(scheduler, name + "-purge", this::purge),
                new Loop(scheduler, name + "-history", this::purgeHistory));
    }

    void start() {
        Meters meters = new Meters(store);
        gaugeRemovals = List.of(
                meters.gauge("relay.paused", null, () -> leases.isPaused() ? 1 : 0),
                meters.gauge("pending.messages", null, () -> value(backlog -> (double) backlog.pending())),
                meters.gauge(
                        "oldest.age",
                        "seconds",
                        () -> value(backlog -> backlog.oldestAge().toMillis() / 1000.0)));
        loops.forEach(Loop::start);
    }

    void close(Deadline deadline) {
        loops.forEach(loop -> loop.stop(deadline));
        gaugeRemovals.forEach(Runnable::run);
    }

    /** A stale gauge reads NaN, since zero would pass for an empty outbox. */
    private double value(ToDoubleFunction<Backlog> part) {
        Reading last = reading;
        return last == null || scheduler.nanoTime() - last.staleAt >= 0 ? Double.NaN : part.applyAsDouble(last.backlog);
    }

    /** The longer the count takes, the more rarely it is repeated. */
    private long refresh() {
        long start = scheduler.nanoTime();
        Backlog backlog = store.monitor().backlog(COUNT_CAP);
        long end = scheduler.nanoTime();
        long pause = Math.min(8 * REFRESH_NANOS, Math.max(REFRESH_NANOS, PAUSE_FACTOR * (end - start)));
        reading = new Reading(backlog, end + 3 * pause);
        return pause;
    }

    private long purge() {
        if (leases.current() == null) {
            return REFRESH_NANOS;
        }
        String next = store.relay().purgeKeyLocks(purgedUpTo);
        purgedUpTo = next == null ? "" : next;
        return next == null ? PURGE_NANOS : BETWEEN_BATCHES_NANOS;
    }

    private long purgeHistory() {
        if (leases.current() == null) {
            return REFRESH_NANOS;
        }
        return store.history().purge() ? BETWEEN_BATCHES_NANOS : PURGE_NANOS;
    }
}
