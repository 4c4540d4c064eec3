package io.rabbitoutbox.runtime;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** A moment on the monotonic clock. */
public record Deadline(long atNanos) {
    private static final Duration LONGEST = Duration.ofDays(3650);

    public static Deadline after(Duration duration) {
        long nanos = duration.isNegative() ? 0 : (duration.compareTo(LONGEST) > 0 ? LONGEST : duration).toNanos();
        return new Deadline(System.nanoTime() + nanos);
    }

    public long nanosLeft() {
        return Math.max(0, atNanos - System.nanoTime());
    }

    public boolean hasPassed() {
        return nanosLeft() == 0;
    }

    /** Polls until the condition holds, the deadline passes or the thread is interrupted, and says whether it holds. */
    public boolean await(BooleanSupplier condition) {
        while (!condition.getAsBoolean()) {
            if (hasPassed() || Thread.currentThread().isInterrupted()) {
                return false;
            }
            LockSupport.parkNanos(Math.min(nanosLeft(), 2_000_000));
        }
        return true;
    }
}
