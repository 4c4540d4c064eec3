package io.rabbitoutbox.relay;

import io.rabbitoutbox.monitor.Backlog;
import io.rabbitoutbox.observe.Meters;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.runtime.Loop;
import io.rabbitoutbox.spi.StorePorts;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** Refreshes the backlog gauges, so that a scrape costs no query, deletes idle key locks, and runs slow reads. */
final class Housekeeping {
    private static final long COUNT_CAP = 100_000;
    private static final long PERIOD_NANOS = TimeUnit.SECONDS.toNanos(4);
    private static final int PAUSE_FACTOR = 100;
    private static final Duration PURGE_PERIOD = Duration.ofSeconds(30);
    private static final long PURGE_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private record Reading(Backlog backlog, Deadline staleAt) {}

    private final StorePorts store;
    private final BooleanSupplier leads;
    private final Loop loop;
    private final List<Runnable> removals = new ArrayList<>();
    private final Queue<Runnable> errands = new ConcurrentLinkedQueue<>();
    private volatile @Nullable Reading reading;
    private Deadline refreshAt = Deadline.after(Duration.ZERO);
    private Deadline purgeAt = refreshAt;
    private String purgedUpTo = "";

    Housekeeping(String name, StorePorts store, BooleanSupplier leads) {
        this.store = store;
        this.leads = leads;
        this.loop = new Loop(name, this::step);
    }

    void start() {
        Meters meters = new Meters(store);
        removals.add(meters.gauge("pending.messages", null, () -> value(backlog -> (double) backlog.pending())));
        removals.add(meters.gauge(
                "oldest.age",
                "seconds",
                () -> value(backlog -> backlog.oldestAge().toMillis() / 1000.0)));
        loop.start();
    }

    void runSoon(Runnable errand) {
        errands.add(errand);
        loop.wake();
    }

    void close(Deadline deadline) {
        loop.stop(deadline);
        removals.forEach(Runnable::run);
    }

    /** A stale gauge reads NaN, since zero would pass for an empty outbox. */
    private double value(ToDoubleFunction<Backlog> part) {
        Reading last = reading;
        return last == null || last.staleAt.hasPassed() ? Double.NaN : part.applyAsDouble(last.backlog);
    }

    private long step() {
        for (Runnable errand = errands.poll(); errand != null; errand = errands.poll()) {
            errand.run();
        }
        if (refreshAt.hasPassed()) {
            long start = System.nanoTime();
            Backlog backlog = store.monitor().backlog(COUNT_CAP);
            long end = System.nanoTime();
            long pause = Math.min(8 * PERIOD_NANOS, Math.max(PERIOD_NANOS, PAUSE_FACTOR * (end - start)));
            refreshAt = new Deadline(end + pause);
            reading = new Reading(backlog, new Deadline(end + 3 * pause));
        }
        if (purgeAt.hasPassed() && leads.getAsBoolean()) {
            String next = store.relay().purgeKeyLocks(purgedUpTo);
            purgedUpTo = next == null ? "" : next;
            if (next != null) {
                return PURGE_PAUSE_NANOS;
            }
            purgeAt = Deadline.after(PURGE_PERIOD);
        }
        return Math.min(PERIOD_NANOS, refreshAt.nanosLeft());
    }
}
