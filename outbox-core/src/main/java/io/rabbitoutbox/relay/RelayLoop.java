package io.rabbitoutbox.relay;

import static java.util.Objects.requireNonNullElseGet;

import io.rabbitoutbox.relay.publish.PublishSettings;
import io.rabbitoutbox.relay.publish.RelayCallbacks;
import io.rabbitoutbox.relay.publish.RelayMeters;
import io.rabbitoutbox.relay.scan.PollTiming;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.runtime.Loop;
import io.rabbitoutbox.spi.DatabasePool;
import io.rabbitoutbox.spi.Lease;
import io.rabbitoutbox.spi.Publisher;
import io.rabbitoutbox.spi.RelayStore;
import io.rabbitoutbox.spi.Scheduler;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The relay's main loop. It runs one {@link RelaySession} for each lease, and starts a new one after any failure,
 * because the tables alone say what is true.
 */
final class RelayLoop {
    private static final long STANDBY_NANOS = TimeUnit.MILLISECONDS.toNanos(500);
    private static final long DRAIN_NANOS = TimeUnit.MILLISECONDS.toNanos(2);
    private static final int STEPS_IN_A_ROW = 8;
    private static final Duration LAST_DELETE = Duration.ofMillis(500);

    /**
     * What the loop needs from the rest of the relay.
     *
     * @param lease gives null while the relay owns no partition
     * @param redeclare is told that an exchange or a binding may be missing
     * @param published is told the exchange of each confirmed message
     */
    record Context(
            Supplier<@Nullable Lease> lease,
            Runnable leaseRefused,
            Supplier<Publisher> publishers,
            Runnable redeclare,
            Consumer<String> published) {}

    private final Scheduler scheduler;
    private final RelayStore store;
    private final DatabasePool pool;
    private final PublishSettings settings;
    private final Context context;
    private final Executor background;
    private final RelayMeters meters;
    private final PollTiming timing;
    private final Loop loop;

    /** Confirmed rows outlive their session, so that a database outage does not send them again. */
    private @Nullable Runnable deleteLeftovers;

    private volatile @Nullable RelaySession session;
    private volatile @Nullable Deadline closing;
    private volatile boolean closed;

    RelayLoop(
            Scheduler scheduler,
            String name,
            RelayStore store,
            DatabasePool pool,
            RelayMeters meters,
            PublishSettings settings,
            Context context) {
        this.scheduler = scheduler;
        this.store = store;
        this.pool = pool;
        this.meters = meters;
        this.settings = settings;
        this.context = context;
        this.background = scheduler.executor(name + "-background", Duration.ZERO);
        this.timing = new PollTiming(scheduler::nanoTime);
        this.loop = new Loop(scheduler, name, this::step);
    }

    Loop loop() {
        return loop;
    }

    void written(boolean committed) {
        if (session != null && timing.hint(committed)) {
            loop.wake();
        }
    }

    /** Reads the outbox a last time, and waits until the deadline for the confirms. */
    void close(Deadline deadline) {
        closing = deadline;
        loop.wake();
        deadline.await(() -> closed);
        Deadline grace = Deadline.after(scheduler, LAST_DELETE);
        grace.await(() -> closed);
        loop.stop(grace);
        RelaySession current = session;
        if (current != null) {
            current.close();
        }
    }

    /** Does what is due, and returns the nanoseconds until more may be. */
    long step() {
        try {
            return closed ? Loop.UNTIL_WOKEN : pool.waitingOnce(this::relayWhileDue);
        } catch (RuntimeException | Error e) {
            endSession();
            closed = closing != null;
            throw e;
        }
    }

    /** Several reads fill the window, and a busy pool should be waited for only once for them all. */
    private long relayWhileDue() {
        long wait = relay();
        for (int steps = 1; wait == 0 && steps < STEPS_IN_A_ROW; steps++) {
            wait = relay();
        }
        return wait;
    }

    private long relay() {
        Deadline deadline = closing;
        Lease lease = context.lease.get();
        RelaySession current = session;
        if (current != null && (current.isSpent() || !current.lease().equals(lease))) {
            endSession();
        }
        deleteLeftovers();
        if (lease == null) {
            closed = deadline != null;
            return STANDBY_NANOS;
        }
        current = requireNonNullElseGet(session, () -> startSession(lease));
        if (deadline == null) {
            return current.step();
        }
        if (current.drain() || deadline.hasPassed()) {
            endSession();
            deleteLeftovers();
            closed = true;
        }
        return DRAIN_NANOS;
    }

    private RelaySession startSession(Lease lease) {
        store.requireRisingIds();
        RelayCallbacks callbacks = new RelayCallbacks(
                () -> lease.equals(context.lease.get()),
                context.leaseRefused,
                loop::wake,
                context.redeclare,
                context.published,
                background);
        RelaySession started =
                new RelaySession(store, context.publishers.get(), lease, settings, meters, timing, callbacks);
        session = started;
        return started;
    }

    private void endSession() {
        RelaySession current = session;
        session = null;
        if (current != null) {
            List<Long> confirmed = current.close();
            deleteLeftovers = confirmed.isEmpty() ? null : () -> store.delete(current.lease(), confirmed);
        }
    }

    private void deleteLeftovers() {
        if (deleteLeftovers != null) {
            deleteLeftovers.run();
            deleteLeftovers = null;
        }
    }
}
