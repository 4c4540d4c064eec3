package io.rabbitoutbox.sidecar.worker;

import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.runtime.Loop;
import io.rabbitoutbox.sidecar.text.Advice;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A value that a thread of its own keeps fresh, so that scrapes and pages cost no query and never wait for one. */
final class Reading<T> {
    private static final long MIN_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final long MAX_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(20);
    private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(8);

    /** Slow questions are asked more rarely, since they are slow when the server can least afford them. */
    private static final int PAUSE_FACTOR = 20;

    private record Taken<T>(T value, Deadline staleAt) {}

    private final String source;
    private final long unaskedNanos;
    private final Supplier<T> read;
    private final Loop loop;
    private volatile @Nullable Taken<T> last;
    private long lastTook;
    private Deadline restUntil = Deadline.after(Duration.ZERO);
    private volatile boolean urgent;

    /** While nobody asks for it, the value is read only once in the given time. */
    Reading(String outbox, String source, Duration unasked, Supplier<T> read) {
        this.unaskedNanos = unasked.toNanos();
        this.source = source;
        this.read = read;
        this.loop = new Loop(Loop.name(outbox, source + "-reading"), this::step);
    }

    void start() {
        loop.start();
    }

    /** Reads again at once, as after an operator's change. */
    void refresh() {
        urgent = true;
        loop.wake();
    }

    /** Someone has looked, and may look again soon. */
    void asked() {
        loop.wake();
    }

    void stop() {
        loop.stop(Deadline.after(Duration.ZERO));
    }

    /** Nothing if the last refresh failed or the next is overdue. */
    Optional<T> fresh() {
        Taken<T> taken = last;
        return taken == null || taken.staleAt.hasPassed() ? Optional.empty() : Optional.of(taken.value);
    }

    Optional<String> problem() {
        return fresh().isPresent()
                ? Optional.empty()
                : Optional.of(loop.failure().map(Advice::of).orElse("The " + source + " does not answer"));
    }

    private long step() {
        if (!urgent && !restUntil.hasPassed()) {
            return restUntil.nanosLeft();
        }
        urgent = false;
        long start = System.nanoTime();
        T value;
        try {
            value = read.get();
        } catch (RuntimeException e) {
            last = null;
            throw e;
        }
        long end = System.nanoTime();
        // The lesser of two, so that the first connection or one hiccup does not pass for a slow server.
        long pause =
                Math.min(MAX_PAUSE_NANOS, Math.max(MIN_PAUSE_NANOS, PAUSE_FACTOR * Math.min(lastTook, end - start)));
        lastTook = end - start;
        restUntil = new Deadline(end + pause);
        long longest = Math.max(pause, unaskedNanos);
        last = new Taken<>(value, new Deadline(end + longest + 2 * lastTook + PATIENCE_NANOS));
        return longest;
    }
}
