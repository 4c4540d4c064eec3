package io.rabbitoutbox.control;

import java.time.Duration;

/** One of a subscription's queues at the broker. */
public interface QueueInfo {
    /** What a queue is for. */
    enum Role {
        /** New messages arrive in it. */
        WORK,
        /** Failed messages wait in it for a fixed time. */
        RETRY,
        /** Retries whose wait is over. */
        DUE,
        /** What the broker removed from the work queue. */
        DEAD
    }

    /** Its name. */
    String name();

    /** What it is for. */
    Role role();

    /** The work queue that it belongs to, or is. */
    String workQueue();

    /** How long messages wait in a retry queue, and otherwise zero. */
    Duration delay();
}
