package io.rabbitoutbox.spi;

import io.rabbitoutbox.text.Text;
import java.time.Duration;

/**
 * A queue to consume, named after the work queue or the exchange that it belongs to.
 *
 * @param delay that of a retry rung, and otherwise zero
 */
public record Source(Kind kind, String owner, Duration delay) {
    /** Which of the owner's queues it is. */
    public enum Kind {
        /** The work queue itself. */
        WORK,
        /** A rung: retries that wait for their delay. */
        RETRY,
        /** Retries whose delay has passed. */
        DUE,
        /** What the broker removed from the work queue. */
        DEAD,
        /** What the exchange could not route. */
        CAPTURE,
        /** Captured messages whose time to live ended before they were collected. */
        CAPTURE_DEAD
    }

    /** Any queue but a rung. */
    public Source(Kind kind, String owner) {
        this(kind, owner, Duration.ZERO);
    }

    /** A retry rung of a work queue. */
    public static Source retry(String queue, Duration delay) {
        return new Source(Kind.RETRY, queue, delay);
    }

    /** Its name at the broker. With the delay in a rung's name, a changed ladder makes new rungs. */
    public String name() {
        return owner
                + switch (kind) {
                    case WORK -> "";
                    case RETRY -> ".retry." + Text.of(delay);
                    case DUE -> ".due";
                    case DEAD -> ".dead";
                    case CAPTURE -> ".capture";
                    case CAPTURE_DEAD -> ".capture.dead";
                };
    }
}
