package io.rabbitoutbox.relay;

import io.rabbitoutbox.relay.lease.Leases;
import io.rabbitoutbox.relay.publish.PublishSettings;
import io.rabbitoutbox.relay.publish.RelayCallbacks;
import io.rabbitoutbox.relay.publish.RelayMeters;
import io.rabbitoutbox.relay.scan.PollTiming;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.runtime.Loop;
import io.rabbitoutbox.spi.BrokerPorts;
import io.rabbitoutbox.spi.Lease;
import io.rabbitoutbox.spi.StorePorts;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The relay's main thread. It runs one {@link RelaySession} for each lease, and starts a new one after any failure, because
 * the tables alone say what is true.
 */
final class RelayLoop {
    private static final long IDLE_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private final StorePorts store;
    private final BrokerPorts broker;
    private final Leases leases;
    private final PublishSettings policy;
    private final Runnable redeclare;
    private final Consumer<String> published;
    private final Executor background;
    private final RelayMeters meters;
    private final PollTiming pacer = new PollTiming(System::nanoTime);
    private final Loop loop;

    /** Confirmed rows outlive their session, so that a database outage does not send them again. */
    private @Nullable Runnable deleteLeftovers;

    private volatile @Nullable RelaySession session;
    private volatile @Nullable Deadline closing;
    private volatile boolean closed;

    RelayLoop(
            String name,
            StorePorts store,
            BrokerPorts broker,
            Leases leases,
            PublishSettings policy,
            Runnable redeclare,
            Consumer<String> published,
            Executor background) {
        this.store = store;
        this.broker = broker;
        this.leases = leases;
        this.policy = policy;
        this.redeclare = redeclare;
        this.published = published;
        this.background = background;
        this.meters = new RelayMeters(store);
        this.loop = new Loop(name, this::step);
    }

    Loop loop() {
        return loop;
    }

    void written(boolean committed) {
        if (session != null && pacer.hint(committed)) {
            loop.wake();
        }
    }

    void close(Deadline deadline) {
        closing = deadline;
        loop.wake();
        deadline.await(() -> closed);
        Deadline grace = Deadline.after(Duration.ofMillis(500));
        grace.await(() -> closed);
        loop.stop(grace);
        RelaySession current = session;
        if (current != null) {
            current.close();
        }
    }

    private long step() {
        try {
            return closed ? IDLE_NANOS : relay();
        } catch (RuntimeException | Error e) {
            endSession();
            closed = closing != null;
            throw e;
        }
    }

    private long relay() {
        Deadline deadline = closing;
        Lease lease = leases.current();
        RelaySession current = session;
        if (current != null && (current.isSpent() || !current.lease().equals(lease))) {
            endSession();
            current = null;
        }
        deleteLeftovers();
        if (lease == null) {
            closed = deadline != null;
            return IDLE_NANOS;
        }
        if (current == null) {
            store.relay().requireRisingIds();
            RelayCallbacks callbacks = new RelayCallbacks(
                    () -> lease.equals(leases.current()),
                    leases::refused,
                    loop::wake,
                    redeclare,
                    published,
                    background);
            current = new RelaySession(store.relay(), broker.openPublisher(), lease, policy, meters, pacer, callbacks);
            session = current;
        }
        if (deadline == null) {
            return current.step();
        }
        if (current.drain() || deadline.hasPassed()) {
            endSession();
            deleteLeftovers();
            closed = true;
        }
        return TimeUnit.MILLISECONDS.toNanos(2);
    }

    private void endSession() {
        RelaySession current = session;
        session = null;
        if (current != null) {
            List<Long> confirmed = current.close();
            deleteLeftovers = confirmed.isEmpty() ? null : () -> store.relay().delete(current.lease(), confirmed);
        }
    }

    private void deleteLeftovers() {
        if (deleteLeftovers != null) {
            deleteLeftovers.run();
            deleteLeftovers = null;
        }
    }
}
