package io.rabbitoutbox.runtime;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.spi.broker.Scheduler;
import java.util.Optional;

/** Repeats a step on a scheduler, and backs off while it fails. It has a thread only while it has work. */
public final class Loop {
    /** The wait of a step that has nothing to do until it is woken. */
    public static final long UNTIL_WOKEN = Long.MAX_VALUE;

    /** One pass, which returns how many nanoseconds to wait for the next unless woken. */
    public interface Step {
        long run() throws Exception;
    }

    private final Scheduler scheduler;
    private final String name;
    private final Step step;
    private final Scheduler.Task task;
    private final FailureLog failures;
    private final Backoff backoff = Backoff.forOutage();
    private long retryAt;
    private volatile boolean running;
    private volatile boolean passed;

    /** A loop on the process's own threads. Relays and subscriptions use their broker's scheduler instead. */
    public Loop(String name, Step step) {
        this(ThreadScheduler.SHARED, name, step);
    }

    public Loop(Scheduler scheduler, String name, Step step) {
        this.scheduler = scheduler;
        this.name = name;
        this.step = step;
        this.failures = new FailureLog(name);
        this.retryAt = scheduler.nanoTime();
        this.task = scheduler.task(name, this::pass);
    }

    /** The name for a thread that does a job for a store, whose own name is often "outbox" already. */
    public static String name(String store, String job) {
        return (store.startsWith("outbox") ? "" : "outbox-") + store + "-" + job;
    }

    public void start() {
        running = true;
        task.wake();
    }

    /** Asks for a pass soon, though not before a back-off has ended. The request is remembered while a pass runs. */
    public void wake() {
        if (running) {
            task.wake();
        }
    }

    /** Ends the loop for good, and waits until the deadline for its current pass. */
    public void stop(Deadline deadline) {
        running = false;
        task.cancel();
        deadline.await(() -> !task.isBusy());
    }

    /** Why the last pass failed, or that none has finished yet. */
    public Optional<Throwable> failure() {
        return passed ? failures.failure() : Optional.of(new OutboxException(name + " is starting"));
    }

    private long pass() {
        long early = retryAt - scheduler.nanoTime();
        if (early > 0) {
            return early;
        }
        try {
            long wait = step.run();
            failures.clear();
            backoff.reset();
            return wait;
        } catch (Throwable e) {
            // Errors are caught too, because a loop that died of one would leave its work undone for good.
            if (running) {
                report(e);
            }
            long wait = backoff.nextNanos();
            retryAt = scheduler.nanoTime() + wait;
            return wait;
        } finally {
            passed = true;
        }
    }

    private void report(Throwable failure) {
        try {
            failures.report(failure);
        } catch (OutOfMemoryError e) {
            // The failure is recorded, and only its log line is lost.
        }
    }
}
