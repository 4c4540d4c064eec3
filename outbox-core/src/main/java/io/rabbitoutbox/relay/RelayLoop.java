package io.rabbitoutbox.relay;

import static java.util.Objects.requireNonNullElseGet;

import io.rabbitoutbox.relay.hold.LockedRows;
import io.rabbitoutbox.relay.publish.PublishSettings;
import io.rabbitoutbox.relay.publish.RelayCallbacks;
import io.rabbitoutbox.relay.publish.RelayMeters;
import io.rabbitoutbox.relay.scan.PollTiming;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.runtime.Errors;
import io.rabbitoutbox.runtime.Loop;
import io.rabbitoutbox.spi.broker.Scheduler;
import io.rabbitoutbox.spi.store.DatabasePool;
import io.rabbitoutbox.spi.store.Lease;
import io.rabbitoutbox.spi.store.RelayStore;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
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

    private final Scheduler scheduler;
    private final RelayStore store;
    private final DatabasePool pool;
    private final PublishSettings settings;
    private final RelayCallbacks callbacks;
    private final RelayMeters meters;
    private final PollTiming timing;
    private final Progress progress;
    private final Loop loop;

    /** Confirmed rows outlive their session, so that a database outage does not send them again. */
    private @Nullable Runnable deleteLeftovers;

    private @Nullable LockedRows locks;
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
            RelayCallbacks callbacks) {
        this.scheduler = scheduler;
        this.store = store;
        this.pool = pool;
        this.meters = meters;
        this.settings = settings;
        this.callbacks = callbacks;
        this.progress = new Progress(scheduler::nanoTime);
        this.timing = new PollTiming(scheduler::nanoTime);
        this.loop = new Loop(scheduler, name, this::step);
    }

    Loop loop() {
        return loop;
    }

    Optional<Throwable> stall() {
        return progress.failure();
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
        progress.stepStarts();
        try {
            return closed ? Loop.UNTIL_WOKEN : pool.waitingOnce(this::relayWhileDue);
        } catch (RuntimeException | Error e) {
            RelaySession failed = session;
            if (deleteLeftovers != null || (failed != null && failed.hasRowsInFlight())) {
                progress.waitsBecause(Errors.summary(e));
            }
            endSession();
            closed = closing != null;
            throw e;
        } finally {
            progress.stepEnds();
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
        Lease lease = callbacks.lease().get();
        RelaySession current = session;
        if (current != null && (current.isSpent() || !current.lease().equals(lease))) {
            endSession();
        }
        boolean paused = callbacks.paused().getAsBoolean();
        current = session;
        if (current != null && (paused || current.isStopping())) {
            if (!current.stop() && (deadline == null || !deadline.hasPassed())) {
                return DRAIN_NANOS;
            }
            endSession();
        }
        deleteLeftovers();
        if (lease == null || paused) {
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
        LockedRows known = locks;
        if (known == null || !known.lease().equals(lease)) {
            known = new LockedRows(store, lease, timing::now);
            locks = known;
        }
        RelaySession started = new RelaySession(store, known, settings, meters, timing, progress, callbacks);
        session = started;
        return started;
    }

    private void endSession() {
        RelaySession current = session;
        session = null;
        if (current != null) {
            List<Long> confirmed = current.close();
            deleteLeftovers = confirmed.isEmpty() ? null : () -> current.delete(confirmed);
        }
    }

    private void deleteLeftovers() {
        if (deleteLeftovers != null) {
            deleteLeftovers.run();
            deleteLeftovers = null;
        }
    }
}
