package io.rabbitoutbox.relay;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.relay.hold.DueHolds;
import io.rabbitoutbox.relay.hold.HoldDecisions;
import io.rabbitoutbox.relay.hold.LockedRows;
import io.rabbitoutbox.relay.publish.InFlight;
import io.rabbitoutbox.relay.publish.KeySequence;
import io.rabbitoutbox.relay.publish.PublishSettings;
import io.rabbitoutbox.relay.publish.RelayCallbacks;
import io.rabbitoutbox.relay.publish.RelayMeters;
import io.rabbitoutbox.relay.scan.FreshScan;
import io.rabbitoutbox.relay.scan.PollTiming;
import io.rabbitoutbox.relay.scan.Promoter;
import io.rabbitoutbox.spi.store.Lease;
import io.rabbitoutbox.spi.store.RelayStore;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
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
    private final StoppablePublisher publisher;
    private final Lease lease;
    private final RelayCallbacks callbacks;
    private final PollTiming timing;
    private final Progress progress;
    private final LockedRows locks;
    private final InFlight inFlight;
    private final FreshScan scan;
    private final DueHolds dueHolds;
    private final Promoter promoter;
    private final HoldDecisions decisions;
    private long deleteAt;
    private boolean spent;
    private boolean draining;

    RelaySession(
            RelayStore store,
            LockedRows locks,
            PublishSettings settings,
            RelayMeters meters,
            PollTiming timing,
            Progress progress,
            RelayCallbacks callbacks) {
        this.store = store;
        this.publisher = new StoppablePublisher(callbacks.publishers().get(), callbacks.paused());
        this.lease = locks.lease();
        this.locks = locks;
        this.progress = progress;
        this.callbacks = callbacks;
        this.timing = timing;
        this.inFlight = new InFlight(publisher, lease, settings, meters, callbacks);
        this.scan = new FreshScan(store, lease, timing::now, callbacks.background(), callbacks.wake());
        this.dueHolds = new DueHolds(store, lease, inFlight, locks, this::blockedByLock, timing::now);
        this.promoter = new Promoter(store, timing::now);
        this.decisions = new HoldDecisions(settings, dueHolds, meters);
        this.deleteAt = timing.now();
    }

    Lease lease() {
        return lease;
    }

    /** Whether the lease lapsed or was refused, or locks have come or gone, so that this session can do no more. */
    boolean isSpent() {
        return spent || inFlight.mustStartAgain();
    }

    /** Does what is due, and returns the nanoseconds until more may be. */
    long step() {
        spent |= locks.releaseEnded(scan::forget);
        if (!spent) {
            admit(scan.ahead(inFlight.rowsThatFit()));
        }
        settle(timing.now() - deleteAt >= 0);
        if (isSpent()) {
            return 0;
        }
        promoter.step(timing.isSaturated(), () -> timing.hint(true));
        long wait = dueHolds.step();
        if (hasRoom() && timing.nanosUntilPoll() == 0) {
            fetch();
        }
        loadLarge();
        if (locks.freshRowsWait() || scan.tooManyWaitForLocks()) {
            blockedByLock();
        } else if (hasRowsInFlight()) {
            progress.waitsBecause("The broker does not confirm them, as when a queue has no leader.");
        }
        if (isSpent() || inFlight.hasEnded()) {
            return 0;
        }
        wait = Math.min(wait, promoter.nanosUntilStep(timing.isSaturated()));
        wait = hasRoom() ? Math.min(wait, timing.nanosUntilPoll()) : wait;
        return inFlight.isEmpty() ? wait : Math.min(wait, DELETE_NANOS);
    }

    /** A step that reads only once more. Says whether nothing is left to wait for. */
    boolean drain() {
        settle(true);
        if (!draining && !isSpent() && hasRoom()) {
            draining = true;
            fetch();
        }
        loadLarge();
        return inFlight.isEmpty() || isSpent() || publisher.failure().isPresent();
    }

    /** A step that publishes nothing more, for a pause. Says whether all that was published has had its answer. */
    boolean stop() {
        boolean answered = publisher.stop() || publisher.failure().isPresent();
        settle(true);
        return answered || isSpent();
    }

    boolean isStopping() {
        return publisher.isStopped();
    }

    /** Stops publishing, and returns the confirmed rows that are not deleted yet. */
    List<Long> close() {
        publisher.close();
        return inFlight.close();
    }

    boolean hasRowsInFlight() {
        return !inFlight.isEmpty();
    }

    /** Deletes confirmed rows. It may also be called after the close. */
    void delete(List<Long> confirmed) {
        Set<Long> locked = locks.delete(confirmed);
        locked.forEach(scan::waitForLock);
        scan.forget(confirmed.stream().filter(id -> !locked.contains(id)).toList());
        scan.lookAhead().sent(confirmed.size());
        progress.moved();
    }

    private void blockedByLock() {
        progress.waitsBecause("Another transaction has locked rows of the outbox. Commit it or roll it back.");
    }

    private boolean hasRoom() {
        return scan.hasRoom() && inFlight.rowsThatFit() > 0;
    }

    private void fetch() {
        boolean idle = timing.isIdle();
        timing.polling();
        if (idle && scan.isQuiet()) {
            timing.polled(0, false);
            return;
        }
        FreshScan.Page page = scan.next(Math.max(1, inFlight.rowsThatFit()));
        if (page.rows().stream().anyMatch(row -> row.id() <= row.holdId())) {
            // A hold's id is that of an earlier row, so a fresh row at or below it suggests that the ids were reset.
            store.requireRisingIds();
        }
        promoter.lookSoon();
        timing.polled(page.rows().size(), page.full());
        admit(page.rows());
    }

    private void admit(List<RelayStore.Row> fresh) {
        Set<Long> waiting = locks.mustWait(fresh);
        List<RelayStore.Row> rows = new ArrayList<>(fresh.size());
        for (RelayStore.Row row : fresh) {
            if (waiting.contains(row.id())) {
                scan.waitForLock(row.id());
            } else {
                rows.add(row);
            }
        }
        RelayStore.Changes changes = new RelayStore.Changes();
        List<RelayStore.Row> held = inFlight.admit(rows, changes);
        held.forEach(row -> scan.lookAhead().joinedHold(requireNonNull(row.orderingKey())));
        scan.forget(held.stream().map(RelayStore.Row::id).toList());
        record(changes);
    }

    private void settle(boolean deleteIsDue) {
        InFlight.Results results = inFlight.results(deleteIsDue);
        if (!results.confirmed().isEmpty()) {
            // Before the holds, whose release depends on these rows being gone.
            delete(results.confirmed());
            inFlight.deleted(results.confirmed().size());
            deleteAt = timing.now() + DELETE_NANOS;
        }
        if (!results.ended().isEmpty()) {
            results.ended().forEach(this::noteRefusal);
            RelayStore.Changes changes = decisions.of(results.ended());
            if (record(changes)) {
                decisions.recorded(results.ended(), changes);
                if (results.ended().stream().anyMatch(KeySequence::wasAnswered)) {
                    progress.moved();
                }
            }
            results.ended().forEach(sequence -> scan.forget(sequence.ids()));
        }
    }

    private void noteRefusal(KeySequence sequence) {
        if (sequence.failure != null) {
            Message message = requireNonNull(sequence.head().outgoing).message();
            scan.lookAhead().refused(message, sequence.failure.kind(), sequence.isHeld() ? 0 : sequence.rows.size());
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
        while (inFlight.decodeNext()) {
            // One at a time, so that confirms can take the lock in between.
        }
    }

    private boolean record(RelayStore.Changes changes) {
        if (!changes.isEmpty() && !spent) {
            LockedRows.Recorded recorded = locks.record(changes);
            spent = recorded != LockedRows.Recorded.YES;
            if (recorded == LockedRows.Recorded.LEASE_REFUSED) {
                callbacks.leaseRefused().run();
            }
        }
        return !spent;
    }
}
