package io.rabbitoutbox.relay.hold;

import io.rabbitoutbox.runtime.Backoff;
import io.rabbitoutbox.runtime.DueCursor;
import java.time.Duration;
import java.util.function.LongSupplier;

/**
 * How fast the holds of one lane are retried. A lane is a number, stored with each hold, that stands for an exchange or
 * for an exchange and a routing key.
 *
 * <p>Holds are read in rounds. While a full queue refuses their messages, a round takes a single hold and the pause
 * between rounds grows. Progress brings the rounds back to full size.
 */
final class DestinationBackoff {
    static final int MAX_ROUND = 512;

    final int id;
    final DueCursor cursor;
    private final Backoff backoff = new Backoff(Duration.ofMillis(50), Duration.ofSeconds(5));

    int roundSize = 1;

    /** The last hold served by a round that ran out of room, so that the next one starts after it. */
    long servedUpTo;

    /** When a hold is expected to be due. */
    long dueAt;

    private long pausedUntil;
    private int sequences;
    private int rows;
    private boolean progressed;
    private boolean refused;

    DestinationBackoff(int id, LongSupplier clock) {
        this.id = id;
        this.cursor = new DueCursor(clock);
        this.dueAt = clock.getAsLong();
        this.pausedUntil = dueAt;
    }

    /** The rows of its current round that are in flight. */
    int rows() {
        return rows;
    }

    long nanosUntilRound(long now) {
        return sequences > 0 ? Long.MAX_VALUE : Math.max(0, Math.max(dueAt - now, pausedUntil - now));
    }

    void pause(long now) {
        pausedUntil = now + backoff.nextNanos();
    }

    void took(int sequenceRows) {
        sequences++;
        rows += sequenceRows;
    }

    void sequenceEnded(boolean sentSome, boolean wasRefused, long now) {
        progressed |= sentSome;
        refused |= wasRefused;
        if (--sequences > 0) {
            return;
        }
        if (progressed) {
            backoff.reset();
        }
        if (refused) {
            roundSize = progressed ? Math.max(1, roundSize / 2) : 1;
            pause(now);
        } else {
            roundSize = Math.min(MAX_ROUND, roundSize * 4);
        }
        rows = 0;
        progressed = false;
        refused = false;
    }
}
