package io.rabbitoutbox.subscription;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.enqueue.MessageIds;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.runtime.Loop;
import io.rabbitoutbox.spi.broker.Scheduler;
import io.rabbitoutbox.spi.store.ControlStore;
import io.rabbitoutbox.spi.store.StorePorts;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** Keeps the database's record of the subscriptions that run on one store in this process, with one heartbeat for all. */
final class InstanceRecords {
    /** One running subscription. */
    static final class Entry {
        private final String id = MessageIds.next();
        private final SubscriptionSettings settings;
        private final BooleanSupplier declared;
        private final BooleanSupplier breakerOpen;
        private boolean recordedAsOpen;
        private volatile boolean recorded;
        private volatile boolean leaving;

        /** It is recorded only once it has declared, so that a refused layout does not pass for the present one. */
        Entry(SubscriptionSettings settings, BooleanSupplier declared, BooleanSupplier breakerOpen) {
            this.settings = settings;
            this.declared = declared;
            this.breakerOpen = breakerOpen;
        }

        Optional<Throwable> failure() {
            return recorded || !declared.getAsBoolean()
                    ? Optional.empty()
                    : Optional.of(new OutboxException("The subscription has not recorded itself in the database yet"));
        }
    }

    private static final Duration LIFETIME = Duration.ofSeconds(15);
    private static final Duration PERIOD = Duration.ofSeconds(3);
    private static final long UNDECLARED_NANOS = TimeUnit.MILLISECONDS.toNanos(30);

    private final ControlStore store;
    private final Scheduler scheduler;
    private final Set<Entry> entries = ConcurrentHashMap.newKeySet();
    private final Loop loop;
    private Deadline heartbeatAt;

    InstanceRecords(StorePorts store, Scheduler scheduler) {
        this.store = store.control();
        this.scheduler = scheduler;
        this.loop = new Loop(scheduler, Loop.name(store.name(), "subscribers"), this::step);
        this.heartbeatAt = Deadline.after(scheduler, PERIOD);
    }

    /** Wake it when a circuit breaker has changed. */
    Loop loop() {
        return loop;
    }

    void add(Entry entry) {
        entries.add(entry);
        loop.wake();
    }

    /** If the database is away, the record runs out by itself. */
    void remove(Entry entry, Deadline deadline) {
        entry.leaving = true;
        loop.wake();
        deadline.await(() -> !entries.contains(entry) || loop.failure().isPresent());
    }

    private long step() {
        if (heartbeatAt.hasPassed()) {
            List<Entry> recorded =
                    entries.stream().filter(entry -> entry.recorded).toList();
            if (!store.heartbeat(recorded.stream().map(entry -> entry.id).toList(), LIFETIME)) {
                // Some ran out during an outage and were deleted, or were lost in a failover.
                recorded.forEach(this::register);
            }
            heartbeatAt = Deadline.after(scheduler, PERIOD);
        }
        entries.forEach(this::update);
        if (entries.isEmpty()) {
            return Loop.UNTIL_WOKEN;
        }
        return entries.stream().allMatch(entry -> entry.recorded) ? heartbeatAt.nanosLeft() : UNDECLARED_NANOS;
    }

    private void update(Entry entry) {
        if (entry.leaving) {
            try {
                store.heartbeat(List.of(entry.id), Duration.ZERO);
            } finally {
                entries.remove(entry);
            }
        } else if (!entry.recorded && entry.declared.getAsBoolean()) {
            register(entry);
        }
        boolean open = entry.breakerOpen.getAsBoolean();
        if (entry.recorded && open != entry.recordedAsOpen) {
            store.noteBreaker(entry.id, open);
            entry.recordedAsOpen = open;
        }
    }

    private void register(Entry entry) {
        store.register(entry.id, entry.settings.subscriber().name(), entry.settings.layout(), LIFETIME);
        if (entry.recordedAsOpen) {
            store.noteBreaker(entry.id, true);
        }
        entry.recorded = true;
    }
}
