package io.rabbitoutbox.subscription.handle;

import static java.util.Objects.requireNonNullElse;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.runtime.Errors;
import io.rabbitoutbox.runtime.FailureLog;
import io.rabbitoutbox.runtime.Loop;
import io.rabbitoutbox.spi.DatabasePool;
import io.rabbitoutbox.spi.Scheduler;
import io.rabbitoutbox.subscription.retry.CrashSuspects;
import io.rabbitoutbox.text.Text;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Names a subscription's slow handlers, and says why it has stalled. It goes by the real clock, which is the one that
 * handlers spend.
 */
public final class HandlerWatch {
    private static final Logger LOG = LoggerFactory.getLogger("io.rabbitoutbox.subscription.Subscription");
    private static final long LOOK_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** A pool ends its waits after 30 s by default, so that cause must be named sooner. */
    private static final long POOL_STALL_NANOS = TimeUnit.SECONDS.toNanos(3);

    /** A message whose id is locked is tried again sooner than this. */
    private static final long LOCKED_OUT_NANOS = TimeUnit.SECONDS.toNanos(10);

    private static final int NAMED_IN_HEALTH = 5;
    private static final int FRAMES_IN_HEALTH = 20;

    private final Scheduler scheduler;
    private final String subscription;
    private final Duration threshold;
    private final DatabasePool pool;
    private final BooleanSupplier workIsBlocked;
    private final Set<Attempt> running = ConcurrentHashMap.newKeySet();
    private final Set<Attempt> logged = new HashSet<>();
    private final AtomicBoolean looking = new AtomicBoolean();
    private final FailureLog stalls;
    private final Loop loop;
    private volatile long movedAt = System.nanoTime();

    /** Since when each attempt has found its ids locked. It is null if the last one did not. */
    private volatile @Nullable Long lockedOutSince;

    /** The last argument says whether work is due that no worker is free to take. */
    public HandlerWatch(
            Scheduler scheduler,
            String subscription,
            Duration threshold,
            DatabasePool pool,
            BooleanSupplier workIsBlocked) {
        this.scheduler = scheduler;
        this.subscription = subscription;
        this.threshold = threshold;
        this.pool = pool;
        this.workIsBlocked = workIsBlocked;
        this.stalls = new FailureLog("Subscription " + Text.quote(subscription));
        this.loop = new Loop(scheduler, "outbox-" + subscription + "-watch", this::log);
    }

    public Loop loop() {
        return loop;
    }

    /** A sentence for each slow handler, up to a few. They are no failure, since the rest may be flowing. */
    public List<String> warnings() {
        return slow().limit(NAMED_IN_HEALTH)
                .map(attempt -> describe(attempt) + ", " + frames(attempt))
                .toList();
    }

    public Optional<Throwable> failure() {
        long stillNanos = System.nanoTime() - movedAt;
        Optional<Throwable> ofPool = stillNanos < POOL_STALL_NANOS ? Optional.empty() : poolFailure();
        if (ofPool.isEmpty() && stillNanos < LOCKED_OUT_NANOS && isLockedOut()) {
            return stall("another transaction keeps their ids or the inbox table locked");
        } else if (ofPool.isPresent() || stillNanos < threshold.toNanos() || !workIsBlocked.getAsBoolean()) {
            return ofPool;
        }
        Optional<Attempt> longest = running.stream().max(Comparator.comparing(Attempt::timeInHandlers));
        String cause = CrashSuspects.isOneRunningAlone()
                ? "a message that may have killed the process runs alone"
                : longest.filter(attempt -> !attempt.timeInHandlers().isZero())
                        .map(attempt -> "they wait for handlers that do not end, such as that of " + attempt + ", "
                                + frames(attempt))
                        .or(() -> pool.failure().map(Errors::summary))
                        .orElse("the workers wait for the database");
        return stall(cause);
    }

    private Optional<Throwable> stall(String cause) {
        return Optional.of(
                new OutboxException("Messages are due, but none has moved for " + Text.of(threshold) + ": " + cause));
    }

    /** A worker has taken up work, or an attempt has ended. */
    void moved() {
        movedAt = System.nanoTime();
    }

    /** An attempt has failed by a fault of its handlers or its messages. */
    void failed(Attempt attempt) {
        scheduler.attemptFailed(subscription, attempt.failure());
    }

    Attempt.Result run(Attempt attempt) {
        running.add(attempt);
        if (!looking.get() && looking.compareAndSet(false, true)) {
            loop.wake();
        }
        try {
            Attempt.Result result = attempt.run();
            lockedOutSince =
                    result == Attempt.Result.BUSY ? requireNonNullElse(lockedOutSince, System.nanoTime()) : null;
            return result;
        } finally {
            moved();
            running.remove(attempt);
        }
    }

    /** If a handler is running here, they may only be duplicates of its messages. */
    private boolean isLockedOut() {
        Long since = lockedOutSince;
        return since != null
                && System.nanoTime() - since >= threshold.toNanos()
                && running.stream().allMatch(attempt -> attempt.timeInHandlers().isZero());
    }

    /** Pools have no common way to list who waits for them, but all are called through this method. */
    private Optional<Throwable> poolFailure() {
        return pool.failure().flatMap(failure -> {
            List<Attempt> waiting = running.stream()
                    .filter(attempt -> Stream.of(attempt.stack())
                            .anyMatch(frame -> frame.getMethodName().equals("getConnection")))
                    .toList();
            String advice = waiting.stream()
                            .anyMatch(attempt -> !attempt.isExternal()
                                    && !attempt.timeInHandlers().isZero())
                    ? " Handlers that hold one connection wait for a second. Use the one that they are given, or make the pool larger than the concurrency of all subscriptions together."
                    : "";
            return waiting.isEmpty()
                    ? Optional.empty()
                    : Optional.of(new OutboxException(Errors.summary(failure) + advice));
        });
    }

    private long log() {
        logged.retainAll(running);
        slow().filter(logged::add).forEach(attempt -> {
            Throwable trace = new Throwable("The handler's stack");
            trace.setStackTrace(attempt.stack());
            LOG.warn("Subscription '{}': {}", subscription, describe(attempt), trace);
        });
        failure().ifPresentOrElse(stalls::report, stalls::clear);
        // An attempt that starts after this line wakes the loop, and one that started before it is seen below.
        looking.set(false);
        if (running.isEmpty() && System.nanoTime() - movedAt > LOOK_NANOS) {
            return Loop.UNTIL_WOKEN;
        }
        looking.set(true);
        return LOOK_NANOS;
    }

    private Stream<Attempt> slow() {
        return running.stream().filter(attempt -> attempt.timeInHandlers().compareTo(threshold) >= 0);
    }

    private static String describe(Attempt attempt) {
        return "The handler of " + attempt + " has run for "
                + attempt.timeInHandlers().toSeconds() + " s";
    }

    private static String frames(Attempt attempt) {
        return Stream.of(attempt.stack())
                .limit(FRAMES_IN_HEALTH)
                .map(frame -> "at " + frame)
                .collect(Collectors.joining(" "));
    }
}
