package io.rabbitoutbox.parking;

/** Why a message was parked. */
public enum ParkCause {
    /** Relay: the broker returned it as unroutable at every attempt. */
    RETURNED,
    /** Relay: the broker rejected it at every attempt, as for a missing exchange or permission. */
    REJECTED,
    /** Relay: its row is not a valid message, or its payload is over the relay's limit. */
    INVALID,
    /** Relay: it matched no binding, and the alternate exchange captured it. */
    CAPTURED,
    /** Subscription: the handler failed at every step of the ladder. */
    EXHAUSTED,
    /** Subscription: the handler threw an exception that is not retried, or failed after ending its transaction. */
    PERMANENT,
    /** Subscription: it has no id to drop duplicates by. */
    NO_ID,
    /** Subscription: the codec or the key extractor could not read it. */
    UNDECODABLE,
    /** Subscription: no handler takes it. */
    NO_HANDLER,
    /** Subscription: the process died, several times, while handling it, or once after its handler had committed. */
    CRASHED,
    /** Subscription: its time to live, or the queue's, ran out. */
    EXPIRED,
    /** Subscription: it was the oldest in a full queue that drops its head. */
    OVERFLOW,
    /** Subscription: the broker redelivered it more often than the queue's delivery limit. */
    DELIVERY_LIMIT,
    /** Subscription: another client rejected it or put it in the dead queue. */
    DEAD_LETTERED
}
