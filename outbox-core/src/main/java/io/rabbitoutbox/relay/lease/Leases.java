package io.rabbitoutbox.relay.lease;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.enqueue.MessageIds;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.runtime.Loop;
import io.rabbitoutbox.spi.broker.Scheduler;
import io.rabbitoutbox.spi.store.DatabasePool;
import io.rabbitoutbox.spi.store.Lease;
import io.rabbitoutbox.spi.store.LeaseStore;
import io.rabbitoutbox.spi.store.StorePorts;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps this relay's heartbeat, and takes and gives up partitions until it has its share. It is a loop of its own,
 * so that a busy relay does not look dead. Safety does not rest on its timing: the store checks the epochs.
 */
public final class Leases {
    private static final Duration LIFETIME = Duration.ofMillis(3500);
    private static final long OWNER_PERIOD = TimeUnit.SECONDS.toNanos(1);
    private static final long STANDBY_PERIOD = TimeUnit.MILLISECONDS.toNanos(400);
    private static final long CONNECTING_PERIOD = TimeUnit.MILLISECONDS.toNanos(20);

    /** A reconnect that takes less than this is not worth a handover. */
    private static final Duration OUTAGE_GRACE = Duration.ofSeconds(3);

    private final String name = ProcessHandle.current().pid() + "-" + MessageIds.next();
    private final Scheduler scheduler;
    private final LeaseStore store;
    private final DatabasePool pool;
    private final Admission admission;
    private final int partitions;
    private final BooleanSupplier canPublish;
    private final Runnable changed;
    private final Loop loop;
    private Deadline nextPass;
    private Deadline connectedUntil;
    private volatile Deadline aliveUntil;
    private volatile @Nullable Lease lease;
    private volatile boolean connected;
    private volatile boolean paused;
    private volatile boolean leaving;
    private volatile boolean left;

    public Leases(
            Scheduler scheduler,
            String loopName,
            StorePorts store,
            Admission admission,
            int partitions,
            BooleanSupplier canPublish,
            Runnable changed) {
        this.scheduler = scheduler;
        this.store = store.leases();
        this.pool = store.pool();
        this.admission = admission;
        this.partitions = partitions;
        this.canPublish = canPublish;
        this.changed = changed;
        this.loop = new Loop(scheduler, loopName, this::step);
        this.nextPass = Deadline.after(scheduler, Duration.ZERO);
        this.connectedUntil = nextPass;
        this.aliveUntil = nextPass;
    }

    public Loop loop() {
        return loop;
    }

    /** Makes the first pass on the caller's thread, so that a wrong set-up fails the start. */
    public void join() {
        pass(false);
    }

    /** The partitions that this relay owns, or null if it has none or may have lost them. */
    public @Nullable Lease current() {
        return aliveUntil.hasPassed() ? null : lease;
    }

    /** Whether an operator has paused the relays. They keep their leases meanwhile. */
    public boolean isPaused() {
        return paused;
    }

    /** The store has refused the lease, so it is of no use until the next pass. */
    public void refused() {
        lease = null;
    }

    public Optional<Throwable> failure() {
        return loop.failure().or(admission::failure).or(pool::failure).or(() -> {
            if (aliveUntil.hasPassed()) {
                return Optional.of(new OutboxException("The database has not answered the relay's heartbeat"));
            }
            return connected ? Optional.empty() : Optional.of(new OutboxException("The relay waits for the broker"));
        });
    }

    public void close(Deadline deadline) {
        leaving = true;
        loop.wake();
        deadline.await(() -> left);
        loop.stop(deadline);
    }

    private long step() {
        if (leaving) {
            lease = null;
            try {
                if (!left) {
                    store.leave(name);
                }
            } finally {
                left = true;
            }
            return OWNER_PERIOD;
        }
        if (canPublish.getAsBoolean()) {
            connectedUntil = Deadline.after(scheduler, OUTAGE_GRACE);
        }
        boolean connectedNow = !connectedUntil.hasPassed();
        if (connectedNow != connected || nextPass.hasPassed()) {
            pass(connectedNow);
        }
        return connected ? nextPass.nanosLeft() : CONNECTING_PERIOD;
    }

    private void pass(boolean connectedNow) {
        if (pool.waitingOnce(() -> renew(connectedNow))) {
            changed.run();
        }
    }

    /** Says whether the lease or the pause has changed. */
    private boolean renew(boolean connectedNow) {
        long start = scheduler.nanoTime();
        Duration lifetime;
        LeaseStore.View view;
        String destination = connectedNow ? admission.destination() : null;
        try {
            admission.beforeJoining(name, destination);
            lifetime = store.heartbeat(new LeaseStore.Member(name, partitions, connectedNow, destination), LIFETIME);
            view = agreed(store.view());
            admission.afterJoining(name, destination, view);
        } catch (SetupException e) {
            lease = null;
            store.leave(name);
            throw e;
        }
        Map<Integer, Long> owned = connectedNow ? balance(view) : Map.of();
        Lease before = current();
        boolean wasPaused = paused;
        paused = view.paused();
        lease = owned.isEmpty() ? null : new Lease(name, partitions, owned, view.serverRun());
        aliveUntil = new Deadline(scheduler, start + lifetime.toNanos());
        nextPass = new Deadline(scheduler, start + (owned.size() == partitions ? OWNER_PERIOD : STANDBY_PERIOD));
        connected = connectedNow;
        return !Objects.equals(before, lease) || wasPaused != paused;
    }

    /** The view, with this relay's number of partitions. Its heartbeat comes first, so rivals see each other. */
    private LeaseStore.View agreed(LeaseStore.View view) {
        if (view.partitions().size() == partitions) {
            return view;
        }
        lease = null;
        for (LeaseStore.Member member : view.members()) {
            if (member.partitions() != partitions) {
                throw new SetupException(
                        SetupException.Code.INSTANCES_DISAGREE,
                        "This relay has partitions set to " + partitions + ", but a running one has "
                                + member.partitions() + ".",
                        "Stop all relays of this outbox before you change the number.");
            }
        }
        store.repartition(partitions);
        return store.view();
    }

    private Map<Integer, Long> balance(LeaseStore.View view) {
        List<String> able = view.members().stream()
                .filter(member -> member.connected() && member.partitions() == partitions)
                .map(LeaseStore.Member::name)
                .toList();
        if (!able.contains(name)) {
            return Map.of();
        }
        int most = (partitions + able.size() - 1) / able.size();
        int least = partitions / able.size();
        boolean othersLack = able.stream().anyMatch(other -> !other.equals(name) && count(view, other) < least);
        int share = othersLack ? least : most;
        Map<Integer, Long> owned = new TreeMap<>();
        for (LeaseStore.Partition partition : view.partitions()) {
            if (name.equals(partition.owner()) && owned.size() < share) {
                owned.put(partition.number(), partition.epoch());
            } else if (name.equals(partition.owner())) {
                store.assign(partition, null);
            }
        }
        for (LeaseStore.Partition partition : view.partitions()) {
            boolean free = partition.owner() == null || !able.contains(partition.owner());
            if (free && owned.size() < share && store.assign(partition, name)) {
                owned.put(partition.number(), partition.epoch() + 1);
            }
        }
        return Collections.unmodifiableMap(owned);
    }

    private static long count(LeaseStore.View view, String owner) {
        return view.partitions().stream()
                .filter(partition -> owner.equals(partition.owner()))
                .count();
    }
}
