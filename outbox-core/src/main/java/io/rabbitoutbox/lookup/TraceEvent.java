package io.rabbitoutbox.lookup;

import io.rabbitoutbox.actions.LoggedAction;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.Parking;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** One thing that happened to a message, or where it waits now. It has no payload. */
public interface TraceEvent {
    /** What happened. Events of the same instant come in this order. */
    enum Kind {
        /** The broker confirmed it. Only a store that keeps sent messages knows. */
        SENT,
        /** An attempt failed, and another was planned for {@link #dueAt}. The last attempt shows as {@link #PARKED}. */
        FAILED,
        /** It was parked. It still is if {@link #parkedId} is set. */
        PARKED,
        /** An operator replayed it. */
        REPLAYED,
        /** An operator replayed it with a correction. */
        MENDED,
        /** An operator discarded it. */
        DISCARDED,
        /** An operator sent it again. */
        RESENT,
        /** A subscription began the attempt that handled it. */
        HANDLED,
        /** It was written to the outbox, by its producer, a replay or a resend. */
        ENQUEUED,
        /** It was written to the outbox for {@link #dueAt}, and has not left it. */
        SCHEDULED,
        /** An operator cancelled it. */
        CANCELLED,
        /** At the time of the look-up it waits for the relay or the subscription, for its retry, or {@link #behind} another. */
        WAITING
    }

    /** The name of the outbox whose database knows this. */
    String outbox();

    /** When, by that database's clock. It is null for a message that version 0.1.0 handled or discarded. */
    @Nullable
    Instant at();

    /** What happened. */
    Kind kind();

    /** To which message. */
    TracedMessage message();

    /** In which subscription, or null on the way to the broker. */
    @Nullable
    String subscription();

    /** How many attempts had failed. For a message that waits behind another, this and the error are that one's. */
    int attempts();

    /** The failure, or null if there was none or a discard has removed it. It can quote the payload. */
    @Nullable
    String error();

    /** Why it was parked. */
    @Nullable
    ParkCause cause();

    /** The time that it was scheduled for, or that of the next attempt. */
    @Nullable
    Instant dueAt();

    /** The id of the earlier message of its key that it waits for. */
    @Nullable
    String behind();

    /**
     * A row number of the parking table: its own while it is parked, that of the parked message that it waits behind, or
     * after a mend the one that {@link Parking#original} takes.
     */
    @Nullable
    Long parkedId();

    /** The operator's action, while the log has it. */
    @Nullable
    LoggedAction action();
}
