package io.rabbitoutbox.sidecar.worker;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.logging.Printable;
import io.rabbitoutbox.sidecar.text.Advice;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A value that a thread of its own keeps fresh, so that scrapes and pages cost no query and never wait for one. The thread
 * is never interrupted, because an interrupt can corrupt an embedded database.
 */
final class Reading<T> {
    private static final Logger LOG = LoggerFactory.getLogger(Reading.class);
    private static final long MIN_PAUSE_NANOS = SECONDS.toNanos(1);
    private static final long MAX_PAUSE_NANOS = SECONDS.toNanos(20);
    private static final long MAX_RETRY_NANOS = SECONDS.toNanos(3);
    private static final long OVERDUE_NANOS = SECONDS.toNanos(8);

    /** Slow queries are repeated more rarely, since they are slow when the server can least afford them. */
    private static final int PAUSE_FACTOR = 20;

    private record Taken<T>(T value, long staleAtNanos) {}

    private final String source;
    private final long idleNanos;
    private final Supplier<T> read;
    private final Thread thread;
    private final Semaphore readNow = new Semaphore(0);
    private final Semaphore readSoon = new Semaphore(0);
    private volatile @Nullable Taken<T> last;
    private volatile @Nullable String failure;
    private volatile boolean stopped;
    private long lastTook;
    private long retryNanos;

    /** While nobody asks for the value, it is read only once in the idle period. */
    Reading(String outbox, String source, Duration idlePeriod, Supplier<T> read) {
        this.source = source;
        this.idleNanos = idlePeriod.toNanos();
        this.read = read;
        thread = new Thread(this::repeat, outbox + "-" + source + "-reading");
        thread.setDaemon(true);
    }

    void start() {
        thread.start();
    }

    /** Reads again at once, as after an operator's change. */
    void refresh() {
        readNow.release();
        readSoon.release();
    }

    /** Reads again after the shortest pause, since someone has looked at the value and may look again. */
    void asked() {
        readSoon.release();
    }

    void stop() {
        stopped = true;
        refresh();
    }

    /** Nothing if the last attempt failed or the next is overdue. */
    Optional<T> fresh() {
        return Optional.ofNullable(last)
                .filter(taken -> System.nanoTime() - taken.staleAtNanos < 0)
                .map(Taken::value);
    }

    Optional<String> problem() {
        return fresh().isPresent()
                ? Optional.empty()
                : Optional.ofNullable(failure).or(() -> Optional.of("The " + source + " does not answer"));
    }

    private void repeat() {
        try {
            while (!stopped) {
                long pause = readOnce();
                if (!readNow.tryAcquire(pause, NANOSECONDS) && failure == null) {
                    readSoon.tryAcquire(idleNanos - pause, NANOSECONDS);
                }
                readNow.drainPermits();
                readSoon.drainPermits();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Returns the shortest pause before the next reading, in nanoseconds. */
    private long readOnce() {
        long start = System.nanoTime();
        try {
            T value = read.get();
            long took = System.nanoTime() - start;
            // The lesser of two times counts, so that the first connection or one delay does not pass for a slow
            // server.
            long pause = Math.min(MAX_PAUSE_NANOS, Math.max(MIN_PAUSE_NANOS, PAUSE_FACTOR * Math.min(lastTook, took)));
            lastTook = took;
            last = new Taken<>(value, System.nanoTime() + Math.max(pause, idleNanos) + 2 * took + OVERDUE_NANOS);
            if (failure != null) {
                LOG.info("{} works again", thread.getName());
            }
            failure = null;
            retryNanos = 0;
            return pause;
        } catch (RuntimeException | Error e) {
            String advice = Advice.of(e);
            if (!stopped && !advice.equals(failure)) {
                Throwable trace = e instanceof OutboxException ? null : Printable.redacted(e);
                LOG.warn(thread.getName() + ": " + Printable.line(advice), trace);
            }
            failure = advice;
            last = null;
            retryNanos = Math.min(MAX_RETRY_NANOS, Math.max(MIN_PAUSE_NANOS / 10, 2 * retryNanos));
            return retryNanos;
        }
    }
}
