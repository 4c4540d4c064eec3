package io.rabbitoutbox.benchmarks;

import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Waits for a count to grow, and times that. */
final class Progress {
    private static final long STALL_NANOS = TimeUnit.SECONDS.toNanos(45);
    private static final int POLL_MILLIS = 10;

    private Progress() {}

    /** Waits until the count reaches the goal and returns it. Throws if it stands still for long. */
    static long await(String what, long goal, Callable<? extends Number> count) throws Exception {
        long last = -1;
        long changed = System.nanoTime();
        for (long now = count.call().longValue(); ; now = count.call().longValue()) {
            if (now >= goal) {
                return now;
            } else if (now != last) {
                last = now;
                changed = System.nanoTime();
            } else if (System.nanoTime() - changed > STALL_NANOS) {
                throw new TimeoutException("Stuck at %d of %d: %s".formatted(now, goal, what));
            }
            Thread.sleep(POLL_MILLIS);
        }
    }

    static void await(String what, Callable<Boolean> condition) throws Exception {
        await(what, 1, () -> condition.call() ? 1 : 0);
    }

    /**
     * The rate at which the count reaches the run's size and the work is then done. The clock starts at the first
     * progress, so nobody pays for starting up. It starts now in a run that is too short for that or says so.
     */
    static Settings rate(String what, Rig rig, Callable<? extends Number> count, Callable<Boolean> done)
            throws Exception {
        long goal = rig.size;
        Stopwatch called = new Stopwatch();
        await(what, 1, count);
        Stopwatch started = new Stopwatch();
        long first = count.call().longValue();
        await(what, goal, count);
        await(what + ", and done", done);
        return first > goal / 2 || rig.settings.is("fromStart") ? called.rate(goal) : started.rate(goal - first);
    }
}
