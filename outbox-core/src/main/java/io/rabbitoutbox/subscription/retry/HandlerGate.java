package io.rabbitoutbox.subscription.retry;

import io.rabbitoutbox.runtime.Deadline;
import java.time.Duration;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Lets one message run with no other handler running in the process. The others wait only for a bounded time, both for
 * the running handlers to end and for that message. All state is guarded by this object's monitor.
 */
final class HandlerGate {
    /** Its holder may run handlers until it is closed. */
    final class Pass implements AutoCloseable {
        private @Nullable Deadline aloneUntil;
        private Runnable beforeOthersEnter = () -> {};

        @Override
        public void close() {
            leave(this);
        }
    }

    private final Duration firstWait;
    private final Set<Pass> inside = new HashSet<>();

    /** Those that were still inside when a wait ran out. Until they have left, another wait would be in vain. */
    private final Set<Pass> slow = new HashSet<>();

    private Duration nextWait;
    private @Nullable Pass closedFor;

    /** The wait is how long it stays closed for running handlers to end. It doubles until that suffices. */
    HandlerGate(Duration firstWait) {
        this.firstWait = firstWait;
        this.nextWait = firstWait;
    }

    Pass enter() {
        return enterWhenOpen(pass -> {
                    inside.add(pass);
                    return true;
                })
                .orElseThrow();
    }

    /** Returns nothing if the running handlers do not end soon. Follow it with {@link #limit}. */
    Optional<Pass> enterAlone() {
        return enterWhenOpen(pass -> slow.isEmpty() && closeFor(pass));
    }

    /** After this time, the first one that waits at the gate runs the action and opens it. */
    synchronized void limit(Pass alone, Duration time, Runnable beforeOthersEnter) {
        alone.aloneUntil = Deadline.after(time);
        alone.beforeOthersEnter = beforeOthersEnter;
        notifyAll();
    }

    synchronized boolean isClosed() {
        return closedFor != null;
    }

    private Optional<Pass> enterWhenOpen(Predicate<Pass> admit) {
        while (true) {
            Pass overdue;
            synchronized (this) {
                overdue = awaitOpenOrOverdue();
                if (overdue == null) {
                    return Optional.of(new Pass()).filter(admit);
                }
            }
            try {
                overdue.beforeOthersEnter.run();
            } finally {
                openBeside(overdue);
            }
        }
    }

    /** Returns the pass whose time alone is over to one caller only. */
    private @Nullable Pass awaitOpenOrOverdue() {
        for (Pass alone = closedFor; alone != null; alone = closedFor) {
            Deadline until = alone.aloneUntil;
            if (until != null && until.hasPassed()) {
                alone.aloneUntil = null;
                return alone;
            }
            awaitChange(until == null ? Long.MAX_VALUE : until.nanosLeft());
        }
        return null;
    }

    private boolean closeFor(Pass pass) {
        closedFor = pass;
        Deadline deadline = Deadline.after(nextWait);
        while (!inside.isEmpty() && !deadline.hasPassed()) {
            awaitChange(deadline.nanosLeft());
        }
        if (inside.isEmpty()) {
            nextWait = firstWait;
            return inside.add(pass);
        }
        LoggerFactory.getLogger("io.rabbitoutbox")
                .warn(
                        "A message that may have killed the process must run alone, and waits for {} slow handlers to end",
                        inside.size());
        slow.addAll(inside);
        nextWait = nextWait.multipliedBy(2);
        closedFor = null;
        notifyAll();
        return false;
    }

    private synchronized void openBeside(Pass overdue) {
        if (overdue.equals(closedFor)) {
            slow.add(overdue);
            closedFor = null;
            notifyAll();
        }
    }

    private synchronized void leave(Pass pass) {
        inside.remove(pass);
        slow.remove(pass);
        if (closedFor != null) {
            closedFor = pass.equals(closedFor) ? null : closedFor;
            notifyAll();
        }
    }

    private void awaitChange(long nanos) {
        try {
            TimeUnit.NANOSECONDS.timedWait(this, nanos);
        } catch (InterruptedException e) {
            // Only a handler interrupts a worker, and every wait here is in a loop.
        }
    }
}
