package io.rabbitoutbox.relay.hold;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.relay.publish.KeySequence;
import io.rabbitoutbox.relay.publish.PublishSettings;
import io.rabbitoutbox.relay.publish.RelayMeters;
import io.rabbitoutbox.spi.Outcome;
import io.rabbitoutbox.spi.RelayStore;
import io.rabbitoutbox.text.Text;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides what becomes of chains that have left the window: wait, park, go on, or give up their hold. */
public final class HoldDecisions {
    private static final Logger LOG = LoggerFactory.getLogger("io.rabbitoutbox.relay.Relay");

    private final PublishSettings policy;
    private final DueHolds lanes;
    private final RelayMeters meters;

    public HoldDecisions(PublishSettings policy, DueHolds lanes, RelayMeters meters) {
        this.policy = policy;
        this.lanes = lanes;
        this.meters = meters;
    }

    public RelayStore.Changes of(List<KeySequence> ended) {
        RelayStore.Changes changes = new RelayStore.Changes();
        for (KeySequence chain : ended) {
            Outcome failure = chain.failure;
            if (chain.entries.isEmpty()) {
                changes.states().add(RelayStore.HoldState.ready(chain.holdId, chain.nextId));
                if (chain.complete) {
                    changes.releasedIfEmpty().add(chain.holdId);
                }
            } else if (failure == null) {
                park(chain, ParkCause.INVALID, 0, requireNonNull(chain.head().defect), changes);
            } else {
                failed(chain, failure, changes);
            }
        }
        return changes;
    }

    /** Tells those who wait for the changes that they have committed. */
    public void recorded(List<KeySequence> ended, RelayStore.Changes changes) {
        changes.states().forEach(lanes::expect);
        ended.forEach(lanes::returned);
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

    private void failed(KeySequence chain, Outcome failure, RelayStore.Changes changes) {
        Message message = requireNonNull(chain.head().outgoing).message();
        if (isBackPressure(failure)) {
            wait(chain, lanes.forBackPressure(message), Duration.ZERO, chain.attempts, failure.detail(), changes);
        } else if (chain.attempts < policy.retryDelays().size()) {
            Duration delay = policy.retryDelays().get(chain.attempts);
            if (chain.attempts == 0) {
                meters.firstFailure(message, failure, delay);
            }
            wait(chain, DueHolds.forFault(message), delay, chain.attempts + 1, failure.detail(), changes);
        } else {
            ParkCause cause = failure.kind() == Outcome.Kind.RETURNED ? ParkCause.RETURNED : ParkCause.REJECTED;
            park(chain, cause, chain.attempts + 1, failure.detail(), changes);
        }
    }

    /** A queue that does not confirm is treated like one that is full: neither is the message's fault. */
    public static boolean isBackPressure(@Nullable Outcome failure) {
        return failure != null && (failure.kind() == Outcome.Kind.NACKED || failure.kind() == Outcome.Kind.UNKNOWN);
    }

    private static void park(
            KeySequence chain, ParkCause cause, int attempts, String error, RelayStore.Changes changes) {
        long waitingHold = RelayStore.NO_HOLD;
        if (chain.key != null) {
            wait(chain, RelayStore.READY_LANE, null, attempts, error, changes);
            waitingHold = chain.holdId;
        } else if (chain.isHeld()) {
            changes.releasedIfEmpty().add(chain.holdId);
        }
        changes.parked().add(new RelayStore.Park(chain.head().id, waitingHold, cause, attempts, error));
    }

    private static void wait(
            KeySequence chain,
            int lane,
            @Nullable Duration dueIn,
            int attempts,
            String error,
            RelayStore.Changes changes) {
        if (!chain.isHeld()) {
            chain.hold(chain.head().id, changes);
        }
        changes.states().add(new RelayStore.HoldState(chain.holdId, lane, dueIn, chain.head().id, attempts, error));
    }
}
