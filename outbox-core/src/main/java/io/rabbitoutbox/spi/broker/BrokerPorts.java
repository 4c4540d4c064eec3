package io.rabbitoutbox.spi.broker;

import io.rabbitoutbox.Broker;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.spi.Source;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.WorkQueue;
import java.time.Duration;
import java.util.Collection;
import java.util.Optional;
import java.util.function.Consumer;

/** A broker's operations. They throw {@link SetupException} for a refusal, and otherwise OutboxException. */
public interface BrokerPorts extends Broker {
    /**
     * A queue's counts at one moment.
     *
     * @param messages those that wait, not counting those that a consumer has and has not acknowledged
     */
    record Depth(long messages, int consumers) {}

    @Override
    default <T> T port(Class<T> type) {
        return type.cast(this);
    }

    /** Runs the background work of all who use this broker. */
    Scheduler scheduler();

    /** Declares an exchange with its capture queue and delay rungs. */
    Declared declare(Exchange exchange);

    /** Declares a queue with its dead queue, and binds it. Its exchanges must exist. */
    Declared declare(WorkQueue queue, boolean ordered);

    /** Declares the due queue of a work queue, and a rung into it for each delay. */
    Declared declareLadder(String queue, Collection<Duration> delays);

    /** The counts of a queue, or nothing if it does not exist. The broker logs each name that it misses. */
    Optional<Depth> depth(Source source);

    /** Starts to connect for publishing. It does not block. */
    Publisher openPublisher();

    /** Starts to consume. The sink is called on one thread, in the queue's order, and must not block. */
    Receiver receive(Source source, int prefetch, Consumer<Incoming> sink);
}
