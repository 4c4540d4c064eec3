package io.rabbitoutbox.spi;

/** A queue to consume, named after the work queue or the exchange that it belongs to. */
public record Source(Kind kind, String owner) {
    /** Which of the owner's queues it is. */
    public enum Kind {
        /** The work queue itself. */
        WORK,
        /** Retries whose delay has passed. */
        DUE,
        /** What the broker removed from the work queue. */
        DEAD,
        /** What the exchange could not route. */
        CAPTURE,
        /** Captured messages whose time to live ended before they were collected. */
        CAPTURE_DEAD
    }
}
