package io.rabbitoutbox.subscription.handle;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.runtime.Errors;
import io.rabbitoutbox.runtime.FailureLog;
import io.rabbitoutbox.runtime.Loop;
import io.rabbitoutbox.spi.broker.Scheduler;
import io.rabbitoutbox.spi.store.DatabasePool;
import io.rabbitoutbox.subscription.retry.CrashSuspects;
import io.rabbitoutbox.text.Text;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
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
    /** The time in which each attempt has met a lock, with the last such attempt and what it found. */
    private record LockWait(long since, long lastAt, String attempt, boolean onTable) {
        boolean goesOn() {
            return System.nanoTime() - lastAt < LOCKED_OUT_NANOS;
        }
    }

    private static final Logger LOG = LoggerFactory.getLogger("io.rabbitoutbox.subscription.Subscription");
    private static final long LOOK_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** A pool ends its waits after 30 s by default, so that cause must be named sooner. */
    private static final long POOL_STALL_NANOS = TimeUnit.SECONDS.toNanos(3);

    /** A message whose id is locked is tried again sooner than this. */
    private static final long LOCKED_OUT_NANOS = TimeUnit.SECONDS.toNanos(15);

    /** A handler that ignores the interrupt at its time limit keeps its thread, and there must be an end to those. */
    private static final int MOST_ABANDONED = 100;

    private static final int NAMED_IN_HEALTH = 5;
    private static final int FRAMES_IN_HEALTH = 20;

    private final Scheduler scheduler;
    private final String subscription;
    private final Duration threshold;
    private final DatabasePool pool;
    private final BooleanSupplier workIsBlocked;
    private final BooleanSupplier consumerIsFull;
    private final AtomicInteger abandoned = new AtomicInteger();
    private final Set<Attempt> running = ConcurrentHashMap.newKeySet();
    private final Set<Attempt> logged = new HashSet<>();
    private final AtomicBoolean looking = new AtomicBoolean();
    private final FailureLog stalls;
    private final Loop loop;
    private volatile long movedAt = System.nanoTime();

    /** It is null if the last attempt met no lock. */
    private volatile @Nullable LockWait lockWait;

    /**
     * @param workIsBlocked whether work is due that no worker is free to take
     * @param consumerIsFull whether unsettled messages keep further ones from being delivered
     */
    public HandlerWatch(
            Scheduler scheduler,
            String subscription,
            Duration threshold,
            DatabasePool pool,
            BooleanSupplier workIsBlocked,
            BooleanSupplier consumerIsFull) {
        this.scheduler = scheduler;
        this.subscription = subscription;
        this.threshold = threshold;
        this.pool = pool;
        this.workIsBlocked = workIsBlocked;
        this.consumerIsFull = consumerIsFull;
        this.stalls = new FailureLog("Subscription " + Text.quote(subscription));
        this.loop = new Loop(scheduler, "outbox-" + subscription + "-watch", this::log);
    }

    public Loop loop() {
        return loop;
    }

    /** A sentence for each slow handler, up to a few, and for a locked id. They are no failure, since the rest may be flowing. */
    public List<String> warnings() {
        return Stream.concat(
                        slow().limit(NAMED_IN_HEALTH).map(attempt -> describe(attempt) + ", " + frames(attempt)),
                        longLockWait()
                                .filter(wait -> !wait.onTable)
                                .map(wait -> "Another transaction has kept an id locked for " + Text.of(threshold)
                                        + " or more, which delays " + wait.attempt)
                                .stream())
                .toList();
    }

    public Optional<Throwable> failure() {
        if (hasTooManyAbandoned()) {
            return Optional.of(new OutboxException(
                    "No handler is started while " + MOST_ABANDONED + " that are past their time limit still run"));
        }
        long stillNanos = System.nanoTime() - movedAt;
        Optional<Throwable> ofPool = stillNanos < POOL_STALL_NANOS ? Optional.empty() : poolFailure();
        Optional<LockWait> lock = longLockWait().filter(wait -> wait.onTable || consumerIsFull.getAsBoolean());
        if (ofPool.isEmpty() && lock.isPresent()) {
            return stall(
                    lock.get().onTable
                            ? "another transaction keeps the inbox table locked"
                            : "those whose ids another transaction keeps locked fill the prefetch, such as "
                                    + lock.get().attempt);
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
            if (result != Attempt.Result.BUSY) {
                lockWait = null;
            }
            return result;
        } finally {
            moved();
            running.remove(attempt);
        }
    }

    /** Finds out what a busy attempt has waited for, and says whether that is a lock on the whole table. */
    boolean examineLock(Attempt attempt) {
        long metAt = System.nanoTime();
        boolean onTable = attempt.findsTableLocked();
        LockWait earlier = lockWait;
        lockWait = new LockWait(
                earlier != null && earlier.goesOn() ? earlier.since : metAt,
                System.nanoTime(),
                attempt.toString(),
                onTable);
        moved();
        loop.wake();
        return onTable;
    }

    void countAsAbandonedUntil(CompletableFuture<?> threadIsFree) {
        abandoned.incrementAndGet();
        CompletableFuture<Void> unused = threadIsFree.thenRun(abandoned::decrementAndGet);
    }

    boolean hasTooManyAbandoned() {
        return abandoned.get() >= MOST_ABANDONED;
    }

    private Optional<LockWait> longLockWait() {
        return Optional.ofNullable(lockWait)
                .filter(wait -> wait.goesOn() && System.nanoTime() - wait.since >= threshold.toNanos());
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
