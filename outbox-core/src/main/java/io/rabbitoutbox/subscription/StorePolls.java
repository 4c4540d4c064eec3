package io.rabbitoutbox.subscription;

import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.runtime.DueCursor;
import io.rabbitoutbox.runtime.Loop;
import io.rabbitoutbox.spi.broker.Scheduler;
import io.rabbitoutbox.spi.store.ControlStore;
import io.rabbitoutbox.spi.store.HoldStore;
import io.rabbitoutbox.spi.store.StorePorts;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The polling that all subscriptions and inboxes of one store share, so that its cost does not grow with their number.
 * One statement asks for the due holds of all subscriptions, another for their pauses, and a third is their heartbeat. One loop
 * deletes the ids whose retention has passed.
 */
final class StorePolls {
    /** How often it looks for holds that another process has made due. */
    static final long HOLDS_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private static final long PURGE_NANOS = TimeUnit.SECONDS.toNanos(10);
    private static final long BETWEEN_BATCHES_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    /** It is weak, so that it does not keep a store whose scheduler has been dropped with subscriptions unclosed. */
    private static final Map<Key, WeakReference<StorePolls>> IN_USE = new WeakHashMap<>();

    private record Key(StorePorts store, Scheduler scheduler) {}

    private final Key key;
    private final Set<HoldRunner> runners = ConcurrentHashMap.newKeySet();
    private final DueCursor cursor;
    private final Loop holds;
    private final Loop purge;
    private final InstanceRecords records;

    /** They are held weakly, so that an inbox that is dropped without being closed leaves no polling behind. */
    private final Set<Object> users = Collections.newSetFromMap(new WeakHashMap<>());

    private StorePolls(Key key) {
        this.key = key;
        this.cursor = new DueCursor(key.scheduler::nanoTime);
        this.holds = new Loop(key.scheduler, Loop.name(key.store.name(), "holds"), this::pollHolds);
        this.records = new InstanceRecords(key.store, key.scheduler);
        this.purge = new Loop(key.scheduler, Loop.name(key.store.name(), "inbox-purge"), this::purge);
    }

    /** Starts the polling unless it runs already. It lasts until each user is released or garbage-collected. */
    static StorePolls acquire(StorePorts store, Scheduler scheduler, Object user) {
        synchronized (IN_USE) {
            Key key = new Key(store, scheduler);
            WeakReference<StorePolls> known = IN_USE.get(key);
            StorePolls polls = known == null ? null : known.get();
            if (polls == null) {
                polls = new StorePolls(key);
                IN_USE.put(key, new WeakReference<>(polls));
            }
            polls.users.add(user);
            // A further start only asks for a pass.
            polls.holds.start();
            polls.purge.start();
            polls.records.loop().start();
            return polls;
        }
    }

    void release(Object user, Deadline deadline) {
        synchronized (IN_USE) {
            users.remove(user);
        }
        stopIfUnused(deadline);
    }

    InstanceRecords records() {
        return records;
    }

    void add(HoldRunner runner) {
        runners.add(runner);
        holds.wake();
    }

    void remove(HoldRunner runner) {
        runners.remove(runner);
    }

    Optional<Throwable> failure() {
        return holds.failure().or(records.loop()::failure);
    }

    private boolean stopIfUnused(Deadline deadline) {
        synchronized (IN_USE) {
            if (!users.isEmpty()) {
                return false;
            }
            IN_USE.computeIfPresent(key, (same, polls) -> equals(polls.get()) ? null : polls);
        }
        holds.stop(deadline);
        purge.stop(deadline);
        records.loop().stop(deadline);
        return true;
    }

    private long purge() {
        return !stopIfUnused(Deadline.after(key.scheduler, Duration.ZERO))
                        && Stream.of(
                                        key.store.inbox().purge(),
                                        key.store.history().purge())
                                .anyMatch(more -> more)
                ? BETWEEN_BATCHES_NANOS
                : PURGE_NANOS;
    }

    private long pollHolds() {
        // One that is added meanwhile must not be told of an answer from before its start.
        List<HoldRunner> asking = List.copyOf(runners);
        Set<String> names = asking.stream().map(HoldRunner::subscription).collect(Collectors.toSet());
        if (!names.isEmpty()) {
            Map<String, HoldStore.NextDue> next = new HashMap<>();
            cursor.read(from -> {
                next.putAll(key.store.holds().nextDue(names, from));
                return next.values().stream()
                        .sorted(Comparator.comparing(HoldStore.NextDue::dueAt))
                        .toList();
            });
            List<String> paused = key.store.control().pauses().stream()
                    .map(ControlStore.Paused::name)
                    .toList();
            asking.forEach(
                    runner -> runner.polled(next.get(runner.subscription()), paused.contains(runner.subscription())));
        }
        return names.isEmpty() ? Loop.UNTIL_WOKEN : HOLDS_NANOS;
    }
}
