package io.rabbitoutbox.relay;

import io.rabbitoutbox.OutboxException;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/**
 * Notices that messages are due and none has moved for 30 s, though nothing may be failing at the moment. A message
 * has moved when the broker's answer to it is recorded, so one that is refused and waits for its retry is no stall.
 */
final class Progress {
    private static final long STALL_NANOS = TimeUnit.SECONDS.toNanos(30);

    /** Longer than the pause before an unconfirmed message is sent again, which does not end its stall. */
    private static final long FORGET_NANOS = TimeUnit.SECONDS.toNanos(8);

    private final LongSupplier clock;
    private String cause = "";
    private long waitingSince;
    private long lastWaitingAt;
    private long stepStart;
    private boolean waiting;
    private boolean inStep;

    Progress(LongSupplier clock) {
        this.clock = clock;
    }

    synchronized void stepStarts() {
        stepStart = clock.getAsLong();
        inStep = true;
        waiting &= stepStart - lastWaitingAt < FORGET_NANOS;
    }

    synchronized void stepEnds() {
        inStep = false;
    }

    synchronized void moved() {
        waiting = false;
    }

    synchronized void waitsBecause(String why) {
        lastWaitingAt = clock.getAsLong();
        waitingSince = waiting ? waitingSince : lastWaitingAt;
        waiting = true;
        cause = why;
    }

    synchronized Optional<Throwable> failure() {
        long now = clock.getAsLong();
        if (inStep && now - (waiting ? waitingSince : stepStart) >= STALL_NANOS && now - stepStart >= FORGET_NANOS) {
            return stall("The database does not answer the relay, as when another transaction has locked its table.");
        }
        return waiting && now - waitingSince >= STALL_NANOS ? stall(cause) : Optional.empty();
    }

    private static Optional<Throwable> stall(String why) {
        return Optional.of(new OutboxException("The relay has moved no message for 30 s. " + why));
    }
}
