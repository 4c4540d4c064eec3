package io.rabbitoutbox.actions;

/** What an operator did. */
public enum ActionKind {
    /** Replayed parked messages as they were. */
    REPLAY,
    /** Replayed parked messages with a correction. */
    MEND,
    /** Deleted parked messages. */
    DISCARD,
    /** Cancelled a scheduled message. */
    CANCEL,
    /** Sent kept messages again. */
    RESEND,
    /** Paused a subscription or the relay. */
    PAUSE,
    /** Ended a pause. */
    RESUME,
    /** Made a waiting retry due at once. */
    RETRY_NOW,
    /** Removed a subscription, a queue or a binding that was left behind. */
    RETIRE,
    /** Returned what waited for a stopped subscription to its queue. */
    HAND_BACK
}
