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
 * Relays under one lease. The relay's loop calls {@link #step}, which does all database work, while confirms move the
 * {@link InFlight} along on the broker's thread. After an exception the session must be closed.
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
    private final PollTiming timing;
    private final InFlight inFlight;
    private final FreshScan scan;
    private final DueHolds dueHolds;
    private final Promoter promoter;
    private final HoldDecisions decisions;
    private long deleteAt;
    private boolean refused;
    private boolean draining;

    RelaySession(
            RelayStore store,
            Publisher publisher,
            Lease lease,
            PublishSettings settings,
            RelayMeters meters,
            PollTiming timing,
            RelayCallbacks callbacks) {
        this.store = store;
        this.publisher = publisher;
        this.lease = lease;
        this.callbacks = callbacks;
        this.timing = timing;
        this.inFlight = new InFlight(publisher, settings, meters, callbacks);
        this.scan = new FreshScan(store, lease, timing::now, callbacks.background());
        this.dueHolds = new DueHolds(store, lease, inFlight, timing::now);
        this.promoter = new Promoter(store, timing::now);
        this.decisions = new HoldDecisions(settings, dueHolds, meters);
        this.deleteAt = timing.now();
    }

    Lease lease() {
        return lease;
    }

    /** Whether the lease lapsed or was refused, so that this session can do no more. */
    boolean isSpent() {
        return refused || inFlight.mustStartAgain();
    }

    /** Does what is due, and returns the nanoseconds until more may be. */
    long step() {
        settle(timing.now() - deleteAt >= 0);
        if (isSpent()) {
            return 0;
        }
        promoter.step(timing.isSaturated(), () -> timing.hint(true));
        long wait = dueHolds.step();
        if (scan.hasRoom() && timing.nanosUntilPoll() == 0) {
            fetch();
        }
        loadLarge();
        wait = Math.min(wait, promoter.nanosUntilStep(timing.isSaturated()));
        wait = scan.hasRoom() ? Math.min(wait, timing.nanosUntilPoll()) : wait;
        return inFlight.isEmpty() ? wait : Math.min(wait, DELETE_NANOS);
    }

    /** A step that reads only once more. Says whether nothing is left to wait for. */
    boolean drain() {
        settle(true);
        if (!draining && !isSpent() && scan.hasRoom()) {
            draining = true;
            fetch();
        }
        loadLarge();
        return inFlight.isEmpty() || isSpent() || publisher.failure().isPresent();
    }

    /** Stops publishing, and returns the confirmed rows that are not deleted yet. */
    List<Long> close() {
        publisher.close();
        return inFlight.close();
    }

    private void fetch() {
        boolean idle = timing.isIdle();
        timing.polling();
        if (idle && scan.isQuiet()) {
            timing.polled(0, false);
            return;
        }
        FreshScan.Page page = scan.next();
        if (page.rows().stream().anyMatch(row -> row.id() <= row.holdId())) {
            // A hold's id is that of an earlier row, so a fresh row at or below it suggests that the ids were reset.
            store.requireRisingIds();
        }
        promoter.lookSoon();
        timing.polled(page.rows().size(), page.full());
        RelayStore.Changes changes = new RelayStore.Changes();
        scan.forget(inFlight.admit(page.rows(), changes));
        record(changes);
    }

    private void settle(boolean deleteIsDue) {
        InFlight.Results results = inFlight.results(deleteIsDue);
        if (!results.confirmed().isEmpty()) {
            // Before the holds, whose release depends on these rows being gone.
            store.delete(lease, results.confirmed());
            inFlight.deleted(results.confirmed().size());
            scan.forget(results.confirmed());
            deleteAt = timing.now() + DELETE_NANOS;
        }
        if (!results.ended().isEmpty()) {
            RelayStore.Changes changes = decisions.of(results.ended());
            if (record(changes)) {
                decisions.recorded(results.ended(), changes);
            }
            results.ended().forEach(sequence -> scan.forget(sequence.ids()));
        }
    }

    private void loadLarge() {
        List<KeySequence> sequences = inFlight.awaitingContent();
        if (!sequences.isEmpty()) {
            Map<Long, RelayStore.Content> contents = store.load(
                    sequences.stream().map(sequence -> sequence.head().id).toList());
            // After a failover the same ids may be those of other messages.
            inFlight.loaded(sequences, store.owns(lease) ? contents : Map.of());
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
