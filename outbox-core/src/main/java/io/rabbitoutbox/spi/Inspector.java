package io.rabbitoutbox.spi;

import io.rabbitoutbox.SetupException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/**
 * Asks a broker about its queues and exchanges, and changes nothing. It is thread-safe. Its methods throw
 * {@link SetupException} for a refusal, and otherwise OutboxException. The broker logs each name that it misses.
 */
public interface Inspector {
    /** What a queue is for. */
    enum Role {
        /** Consumers take messages from it. */
        WORK,
        /** Messages wait in it for a fixed time, as retries or as delayed messages. */
        RUNG,
        /** Retries whose delay has passed. */
        DUE,
        /** What the broker removed from another queue. */
        DEAD,
        /** What an exchange could not route. */
        CAPTURE
    }

    /** One of the queues that go with a work queue or an exchange. It need not exist. */
    record Queue(String name, Role role) {}

    /**
     * A queue's counts at one moment.
     *
     * @param messages those that wait, not counting those that a consumer has and has not acknowledged
     */
    record Depth(long messages, int consumers) {}

    /** A work queue, and then the rungs, the due queue and the dead queue that a subscription gives it. */
    List<Queue> ofQueue(String queue, Collection<Duration> retryDelays);

    /** The capture queue of an exchange, and then its delay rungs and the capture queue's dead queue. */
    List<Queue> ofExchange(String exchange, Collection<Duration> delays);

    /** Checks that the broker accepts the login and answers. */
    void ping();

    /** The counts of a queue, or nothing if it does not exist. */
    Optional<Depth> depth(String queue);

    /** Whether an exchange exists. */
    boolean hasExchange(String exchange);

    /** Checks that this login may publish to an exchange and that no alarm blocks it. No queue receives anything. */
    void checkPublishing(String exchange);
}
