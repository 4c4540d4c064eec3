package io.rabbitoutbox.runtime;

import io.rabbitoutbox.OutboxException;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;

/**
 * A named thread that repeats a step, and backs off while it fails. It is never interrupted, because an interrupt
 * during file I/O can corrupt an embedded database.
 */
public final class Loop {
    /** One pass, which returns how many nanoseconds to wait for the next unless woken. */
    public interface Step {
        long run() throws Exception;
    }

    private final Thread thread;
    private final Step step;
    private final FailureLog trouble;
    private final AtomicBoolean woken = new AtomicBoolean();
    private volatile boolean stopped;
    private volatile boolean passed;

    public Loop(String name, Step step) {
        this.step = step;
        this.trouble = new FailureLog(name);
        this.thread = new Thread(this::repeat, name);
        thread.setDaemon(true);
    }

    /** The name for a thread that does a job for a store, whose own name is often "outbox" already. */
    public static String name(String store, String job) {
        return (store.startsWith("outbox") ? "" : "outbox-") + store + "-" + job;
    }

    public void start() {
        thread.start();
    }

    /** Asks for a pass soon. The request is remembered while a pass runs. */
    public void wake() {
        if (!woken.get() && woken.compareAndSet(false, true)) {
            LockSupport.unpark(thread);
        }
    }

    /** Ends the loop, and waits until the deadline for its current pass. */
    public void stop(Deadline deadline) {
        stopped = true;
        LockSupport.unpark(thread);
        deadline.await(() -> !thread.isAlive() || thread.equals(Thread.currentThread()));
    }

    /** Why the last pass failed, or that none has finished yet. */
    public Optional<Throwable> failure() {
        return passed ? trouble.failure() : Optional.of(new OutboxException(thread.getName() + " is starting"));
    }

    private void repeat() {
        Backoff backoff = Backoff.forOutage();
        while (!stopped) {
            woken.set(false);
            long pause;
            boolean failed = false;
            try {
                pause = step.run();
                trouble.clear();
                backoff.reset();
            } catch (Throwable e) {
                // Errors too: a loop that died of one would leave its work undone for good.
                if (!stopped) {
                    trouble.report(e);
                }
                pause = backoff.nextNanos();
                failed = true;
            }
            passed = true;
            sleep(new Deadline(System.nanoTime() + pause), !failed);
        }
    }

    private void sleep(Deadline until, boolean wakeable) {
        while (!stopped && !until.hasPassed() && !(wakeable && woken.get())) {
            LockSupport.parkNanos(until.nanosLeft());
            // A stray interrupt would turn every later pause into a spin.
            Thread.interrupted();
        }
    }
}
