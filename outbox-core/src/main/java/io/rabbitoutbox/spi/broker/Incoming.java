package io.rabbitoutbox.spi.broker;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.parking.ParkCause;

/** A delivery that has not been acked. */
public interface Incoming {
    /** The message as its producer sent it, without the traces of retries. */
    Message message();

    /** How many attempts have failed before this one. */
    int failures();

    /** Whether a consumer has had it before, and has given it back or died. */
    default boolean redelivered() {
        return false;
    }

    /** Whether it was delivered so often without an ack that it may be what kills its consumers. */
    boolean suspect();

    /** Why the broker put it in a dead queue. */
    ParkCause deathCause();

    /** False for good once the broker has taken it back. */
    boolean isLive();

    /** Acks it soon, from any thread and without blocking. */
    void ack();

    /**
     * Like {@link #ack}, but has the work queue pass it to its dead-letter exchange, if it has one. One that has come back
     * from there is acked, or it could go round for ever.
     */
    default void reject() {
        ack();
    }

    /** Sets the one action that an ack also runs. It must be set before the delivery is passed to another thread. */
    void whenAcked(Runnable action);
}
