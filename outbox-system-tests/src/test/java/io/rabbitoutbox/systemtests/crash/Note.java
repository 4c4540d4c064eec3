package io.rabbitoutbox.systemtests.crash;

import io.rabbitoutbox.Message;
import java.time.Duration;

/**
 * The payload of a test message.
 *
 * @param number also the message's id; within a transaction, numbers rise in the order of enqueueing
 * @param key null outside the ordered flows
 */
record Note(long number, Flow flow, String key, Nature nature) {
    /** How a message is sent, and what its handler does after it has written the effect. */
    enum Nature {
        PLAIN,
        /** Too large for the relay to read with the rest. */
        LARGE,
        /** Waits in the broker's delay rung. */
        DELAYED,
        /** Waits in the outbox. */
        SCHEDULED,
        FAILS_ONCE,
        FAILS_TWICE,
        /** Fails until it has been parked, its cause mended, and it is replayed. */
        MENDABLE,
        /** Fails until it has been parked, and is replayed with the payload of a plain one. */
        MISWRITTEN,
        /** Always fails. */
        POISON,
        /** Halts the JVM that handles it. */
        KILLER;

        boolean neverSucceeds() {
            return this == POISON || this == KILLER;
        }

        boolean isHealthy() {
            return this != MENDABLE && this != MISWRITTEN && !neverSucceeds();
        }
    }

    Note numbered(long value) {
        return new Note(value, flow, key, nature);
    }

    Note corrected() {
        return new Note(number, flow, key, Nature.PLAIN);
    }

    Message message(String run) {
        Message message =
                flow.type(run).message(this).withId(Long.toString(number)).withOrderingKey(key);
        return switch (nature) {
            case LARGE -> message.withHeader("padding", "x".repeat(20_000));
            case DELAYED -> message.withDelay(Flow.DELAY);
            case SCHEDULED -> message.withDelay(Duration.ofMillis(700));
            default -> message;
        };
    }
}
