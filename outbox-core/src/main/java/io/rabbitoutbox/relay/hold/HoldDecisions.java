package io.rabbitoutbox.relay.hold;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.relay.publish.KeySequence;
import io.rabbitoutbox.relay.publish.PublishSettings;
import io.rabbitoutbox.relay.publish.RelayMeters;
import io.rabbitoutbox.spi.broker.Outcome;
import io.rabbitoutbox.spi.store.RelayStore;
import io.rabbitoutbox.text.Text;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides what becomes of a key's rows once they are no longer in flight: they wait, are parked, or leave their hold. */
public final class HoldDecisions {
    private static final Logger LOG = LoggerFactory.getLogger("io.rabbitoutbox.relay.Relay");

    private final PublishSettings settings;
    private final DueHolds dueHolds;
    private final RelayMeters meters;

    public HoldDecisions(PublishSettings settings, DueHolds dueHolds, RelayMeters meters) {
        this.settings = settings;
        this.dueHolds = dueHolds;
        this.meters = meters;
    }

    public RelayStore.Changes of(List<KeySequence> ended) {
        RelayStore.Changes changes = new RelayStore.Changes();
        for (KeySequence sequence : ended) {
            Outcome failure = sequence.failure;
            if (sequence.rows.isEmpty()) {
                changes.states().add(RelayStore.HoldState.ready(sequence.holdId, sequence.nextId));
                if (sequence.complete) {
                    changes.releasedIfEmpty().add(sequence.holdId);
                }
            } else if (failure == null) {
                park(sequence, ParkCause.INVALID, 0, requireNonNull(sequence.head().defect), changes);
            } else {
                failed(sequence, failure, changes);
            }
        }
        return changes;
    }

    /** Schedules the next tries and reports the parked rows, once the changes have committed. */
    public void recorded(List<KeySequence> ended, RelayStore.Changes changes) {
        changes.states().forEach(dueHolds::noteDueTime);
        ended.forEach(dueHolds::sequenceEnded);
        changes.parked().forEach(park -> meters.parked(park.cause()));
        if (!changes.parked().isEmpty()) {
            RelayStore.Park first = changes.parked().get(0);
            LOG.warn(
                    "Parked {} outbox message(s) for an operator. The first is {}: {}",
                    changes.parked().size(),
                    first.cause(),
                    Text.line(first.error()));
        }
    }

    private void failed(KeySequence sequence, Outcome failure, RelayStore.Changes changes) {
        Message message = requireNonNull(sequence.head().outgoing).message();
        if (isBackPressure(failure)) {
            wait(
                    sequence,
                    dueHolds.forBackPressure(message),
                    Duration.ZERO,
                    sequence.attempts,
                    failure.detail(),
                    changes);
        } else if (sequence.attempts < settings.retryDelays().size()) {
            Duration delay = settings.retryDelays().get(sequence.attempts);
            if (sequence.attempts == 0) {
                meters.firstFailure(message, failure, delay);
            }
            wait(sequence, DueHolds.forFault(message), delay, sequence.attempts + 1, failure.detail(), changes);
        } else {
            ParkCause cause = failure.kind() == Outcome.Kind.RETURNED ? ParkCause.RETURNED : ParkCause.REJECTED;
            park(sequence, cause, sequence.attempts + 1, failure.detail(), changes);
        }
    }

    /** A queue that does not confirm is treated like one that is full: neither is the message's fault. */
    public static boolean isBackPressure(@Nullable Outcome failure) {
        return failure != null && (failure.kind() == Outcome.Kind.NACKED || failure.kind() == Outcome.Kind.UNKNOWN);
    }

    private static void park(
            KeySequence sequence, ParkCause cause, int attempts, String error, RelayStore.Changes changes) {
        long waitingHold = RelayStore.NO_HOLD;
        if (sequence.key != null) {
            wait(sequence, RelayStore.READY_LANE, null, attempts, error, changes);
            waitingHold = sequence.holdId;
        } else if (sequence.isHeld()) {
            changes.releasedIfEmpty().add(sequence.holdId);
        }
        changes.parked().add(new RelayStore.Park(sequence.head().id, waitingHold, cause, attempts, error));
    }

    private static void wait(
            KeySequence sequence,
            int lane,
            @Nullable Duration dueIn,
            int attempts,
            String error,
            RelayStore.Changes changes) {
        if (!sequence.isHeld()) {
            sequence.hold(sequence.head().id, changes);
        }
        changes.states()
                .add(new RelayStore.HoldState(sequence.holdId, lane, dueIn, sequence.head().id, attempts, error));
    }
}
