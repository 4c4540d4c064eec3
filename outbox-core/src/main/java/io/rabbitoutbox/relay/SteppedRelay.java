package io.rabbitoutbox.relay;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.relay.publish.PublishSettings;
import io.rabbitoutbox.relay.publish.RelayCallbacks;
import io.rabbitoutbox.relay.publish.RelayMeters;
import io.rabbitoutbox.relay.scan.PollTiming;
import io.rabbitoutbox.spi.Incoming;
import io.rabbitoutbox.spi.Lease;
import io.rabbitoutbox.spi.LeaseStore;
import io.rabbitoutbox.spi.ManualBroker;
import io.rabbitoutbox.spi.Source;
import io.rabbitoutbox.spi.StorePorts;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** What a relay does on its threads, as steps that a {@link ManualBroker} takes on a test's thread. */
final class SteppedRelay {
    private static final String OWNER = "test-kit";

    private final StorePorts store;
    private final ManualBroker broker;
    private final RelayTopology declared;
    private final PublishSettings policy;
    private final List<Source> captureSources;
    private final Deque<Incoming> captured = new ArrayDeque<>();
    private final List<Runnable> onClose = new ArrayList<>();
    private boolean woken;

    SteppedRelay(
            StorePorts store, ManualBroker broker, RelayTopology declared, PublishSettings policy, boolean collect) {
        this.store = store;
        this.broker = broker;
        this.declared = declared;
        this.policy = policy;
        this.captureSources = collect ? declared.captureSources() : List.of();
    }

    void start() {

        RelayMeters meters = new RelayMeters(store);
        declared.declarations(broker).forEach(Supplier::get);
        captureSources.forEach(source -> onClose.add(broker.receive(source, 1, captured::add)::close));
        onClose.add(broker.addRelay(store, () -> {
            publish(takeLease(), meters);
            collect(meters);
        }));
    }

    void close() {
        onClose.forEach(Runnable::run);
    }

    /** Stepped relays never run at the same time, so they all share one lease that needs no heartbeat. */
    private Lease takeLease() {
        LeaseStore leases = store.leases();
        if (leases.view().partitions().size() != 1) {
            leases.repartition(1);
        }
        LeaseStore.Partition partition = leases.view().partitions().get(0);
        if (!OWNER.equals(partition.owner())) {
            leases.assign(partition, OWNER);
        }
        LeaseStore.View view = leases.view();
        return new Lease(OWNER, 1, Map.of(0, view.partitions().get(0).epoch()), view.serverRun());
    }

    /** A new session looks at everything once, and with a clock that stands still it then comes to rest. */
    private void publish(Lease lease, RelayMeters meters) {
        RelayCallbacks callbacks =
                new RelayCallbacks(() -> true, () -> {}, () -> woken = true, () -> {}, exchange -> {}, Runnable::run);
        RelaySession session = new RelaySession(
                store.relay(), broker.openPublisher(), lease, policy, meters, new PollTiming(() -> 0), callbacks);
        try {
            boolean more = true;
            while (more) {
                woken = false;
                more = session.step() == 0;
                more |= !session.drain() || woken;
                if (session.isSpent()) {
                    throw new OutboxException("A relay outside the test kit has taken over this outbox");
                }
            }
        } finally {
            session.close();
        }
    }

    private void collect(RelayMeters meters) {
        while (!captured.isEmpty()) {
            store.parking()
                    .park(List.of(Relay.captured(captured.element())))
                    .forEach(parked -> meters.parked(parked.cause()));
            captured.remove().ack();
        }
    }
}
