package io.rabbitoutbox.runtime;

import io.rabbitoutbox.spi.broker.Scheduler;
import java.time.Duration;
import java.util.function.BooleanSupplier;

/** A moment on a scheduler's monotonic clock. Unless one is given, that is the real clock. */
public record Deadline(Scheduler scheduler, long atNanos) {
    private static final Duration LONGEST = Duration.ofDays(3650);

    public static Deadline after(Duration duration) {
        return after(ThreadScheduler.SHARED, duration);
    }

    public static Deadline after(Scheduler scheduler, Duration duration) {
        long nanos = duration.isNegative() ? 0 : (duration.compareTo(LONGEST) > 0 ? LONGEST : duration).toNanos();
        return new Deadline(scheduler, scheduler.nanoTime() + nanos);
    }

    public long nanosLeft() {
        return Math.max(0, atNanos - scheduler.nanoTime());
    }

    public boolean hasPassed() {
        return nanosLeft() == 0;
    }

    /** Waits until the condition holds, the deadline passes or the thread is interrupted, and says whether it holds. */
    public boolean await(BooleanSupplier condition) {
        return scheduler.await(nanosLeft(), condition);
    }
}
