package io.rabbitoutbox.relay;

import io.rabbitoutbox.relay.hold.DueHolds;
import io.rabbitoutbox.relay.hold.HoldDecisions;
import io.rabbitoutbox.relay.publish.InFlight;
import io.rabbitoutbox.relay.publish.KeySequence;
import io.rabbitoutbox.relay.publish.PublishSettings;
import io.rabbitoutbox.relay.publish.RelayCallbacks;
import io.rabbitoutbox.relay.publish.RelayMeters;
import io.rabbitoutbox.relay.scan.FreshScan;
import io.rabbitoutbox.relay.scan.PollTiming;
import io.rabbitoutbox.relay.scan.Promoter;
import io.rabbitoutbox.spi.Lease;
import io.rabbitoutbox.spi.Publisher;
import io.rabbitoutbox.spi.RelayStore;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * Relays under one lease. One thread calls {@link #step}, which does all database work, while confirms move the {@link
 * InFlight} along on the broker's thread. After an exception the session must be closed.
 *
 * <p>Order rests on two rules. A key has one unconfirmed message. And a key's hold is created together with all of its
 * unsent rows, takes every later row of the key, and is deleted only when it is empty.
 */
final class RelaySession {
    private static final long DELETE_NANOS = TimeUnit.MILLISECONDS.toNanos(25);

    private final RelayStore store;
    private final Publisher publisher;
    private final Lease lease;
    private final RelayCallbacks callbacks;
    private final PollTiming pacer;
    private final InFlight window;
    private final FreshScan scan;
    private final DueHolds lanes;
    private final Promoter promoter;
    private final HoldDecisions settlement;
    private long deleteAt;
    private boolean refused;
    private boolean draining;

    RelaySession(
            RelayStore store,
            Publisher publisher,
            Lease lease,
            PublishSettings policy,
            RelayMeters meters,
            PollTiming pacer,
            RelayCallbacks callbacks) {
        this.store = store;
        this.publisher = publisher;
        this.lease = lease;
        this.callbacks = callbacks;
        this.pacer = pacer;
        this.window = new InFlight(publisher, policy, meters, callbacks);
        this.scan = new FreshScan(store, lease, pacer::now, callbacks.background());
        this.lanes = new DueHolds(store, lease, window, pacer::now);
        this.promoter = new Promoter(store, pacer::now);
        this.settlement = new HoldDecisions(policy, lanes, meters);
        this.deleteAt = pacer.now();
    }

    Lease lease() {
        return lease;
    }

    /** Whether the lease lapsed or was refused, so that this session can do no more. */
    boolean isSpent() {
        return refused || window.hasLapsed();
    }

    /** Does what is due, and returns the nanoseconds until more may be. */
    long step() {
        settle(pacer.now() - deleteAt >= 0);
        if (isSpent()) {
            return 0;
        }
        promoter.step(pacer.isSaturated(), () -> pacer.hint(true));
        long wait = lanes.step();
        if (scan.hasRoom() && pacer.nanosUntilPoll() == 0) {
            fetch();
        }
        loadLarge();
        wait = Math.min(wait, promoter.nanosUntilStep(pacer.isSaturated()));
        wait = scan.hasRoom() ? Math.min(wait, pacer.nanosUntilPoll()) : wait;
        return window.isEmpty() ? wait : Math.min(wait, DELETE_NANOS);
    }

    /** A step that reads only once more. Says whether nothing is left to wait for. */
    boolean drain() {
        settle(true);
        if (!draining && !isSpent() && scan.hasRoom()) {
            draining = true;
            fetch();
        }
        loadLarge();
        return window.isEmpty() || isSpent() || publisher.failure().isPresent();
    }

    /** Stops publishing, and returns the confirmed rows that are not deleted yet. */
    List<Long> close() {
        publisher.close();
        return window.close();
    }

    private void fetch() {
        boolean idle = pacer.isIdle();
        pacer.polling();
        if (idle && scan.isQuiet()) {
            pacer.polled(0, false);
            return;
        }
        FreshScan.Page page = scan.next();
        if (page.rows().stream().anyMatch(row -> row.id() <= row.holdId())) {
            // A hold is named after an earlier row of its key.
            store.requireRisingIds();
        }
        promoter.lookSoon();
        pacer.polled(page.rows().size(), page.full());
        RelayStore.Changes changes = new RelayStore.Changes();
        scan.forget(window.admit(page.rows(), changes));
        record(changes);
    }

    private void settle(boolean deleteIsDue) {
        InFlight.Results results = window.results(deleteIsDue);
        if (!results.confirmed().isEmpty()) {
            // Before the holds, whose release depends on these rows being gone.
            store.delete(lease, results.confirmed());
            window.deleted(results.confirmed().size());
            scan.forget(results.confirmed());
            deleteAt = pacer.now() + DELETE_NANOS;
        }
        if (!results.ended().isEmpty()) {
            RelayStore.Changes changes = settlement.of(results.ended());
            if (record(changes)) {
                settlement.recorded(results.ended(), changes);
            }
            results.ended().forEach(chain -> scan.forget(chain.ids()));
        }
    }

    private void loadLarge() {
        List<KeySequence> chains = window.awaitingContent();
        if (!chains.isEmpty()) {
            Map<Long, RelayStore.Content> contents =
                    store.load(chains.stream().map(chain -> chain.head().id).toList());
            // After a failover the same ids may be those of other messages.
            window.loaded(chains, store.owns(lease) ? contents : Map.of());
        }
    }

    private boolean record(RelayStore.Changes changes) {
        if (!changes.isEmpty() && !refused && !store.record(lease, changes)) {
            refused = true;
            callbacks.leaseRefused().run();
        }
        return !refused;
    }
}
