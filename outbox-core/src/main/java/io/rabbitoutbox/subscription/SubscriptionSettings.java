package io.rabbitoutbox.subscription;

import io.rabbitoutbox.declare.ExchangeDescriptions;
import io.rabbitoutbox.observe.SubscriptionMeters;
import io.rabbitoutbox.spi.Layout;
import io.rabbitoutbox.spi.store.StorePorts;
import io.rabbitoutbox.spi.store.Subscriber;
import io.rabbitoutbox.subscription.handle.HandlerWatch;
import io.rabbitoutbox.subscription.handle.Processor;
import io.rabbitoutbox.subscription.receive.BatchLimit;
import io.rabbitoutbox.subscription.receive.MessageReader;
import io.rabbitoutbox.subscription.retry.CircuitBreaker;
import io.rabbitoutbox.subscription.retry.Ladder;
import io.rabbitoutbox.subscription.retry.OutageRetry;
import io.rabbitoutbox.subscription.retry.StopSwitch;
import io.rabbitoutbox.text.Text;
import io.rabbitoutbox.topology.Binding;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.WorkQueue;
import io.rabbitoutbox.validation.Problems;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A subscription's settings. */
record SubscriptionSettings(
        Subscriber subscriber,
        WorkQueue queue,
        Ladder ladder,
        MessageReader reader,
        int concurrency,
        int prefetch,
        boolean prefetchIsChosen,
        int batchSize,
        boolean collect,
        Duration closeTimeout,
        Duration stallThreshold,
        @Nullable Duration handlerTimeout,
        CircuitBreaker.@Nullable Settings breaker,
        boolean logExceptionText) {

    /** Those of its bindings, and those that its handlers name. */
    Set<Exchange> exchanges() {
        return Stream.concat(
                        queue.bindings().stream().map(Binding::exchange),
                        reader.routes().exchanges())
                .collect(Collectors.toCollection(LinkedHashSet::new));
    }

    Processor processor(
            StorePorts store,
            SubscriptionMeters meters,
            OutageRetry outages,
            HandlerWatch watch,
            BatchLimit batchLimit,
            StopSwitch stops) {
        return new Processor(
                new Processor.Setup(subscriber, queue, reader, batchLimit, handlerTimeout, store, meters),
                ladder,
                outages,
                watch,
                stops);
    }

    Layout layout() {
        return new Layout(
                queue.name(),
                queue.kind() != WorkQueue.Kind.EXISTING,
                reader.isOrdered(),
                breaker != null,
                ladder.delays(),
                List.copyOf(ladder.rungs()),
                queue.bindings().stream()
                        .map(binding -> new Layout.Bound(binding.exchange().name(), binding.key(), binding.arguments()))
                        .toList(),
                subscriber.retention());
    }

    void check() {
        Problems problems = new Problems("Subscription " + Text.quote(subscriber.name()))
                .checkName(subscriber.name(), false)
                .checkRange("concurrency", concurrency, 1, 1000)
                .checkRange("prefetch", prefetch, 1, 65_535)
                .checkRange("batchSize", batchSize, 1, 1000)
                .checkBrokerTime("retention", subscriber.retention())
                .check(!closeTimeout.isNegative(), "closeTimeout is negative")
                .checkBrokerTime("stallThreshold", stallThreshold);
        if (handlerTimeout != null) {
            problems.checkBrokerTime("handlerTimeout", handlerTimeout);
        }
        if (breaker != null) {
            problems.checkRange("the circuit breaker's failures", breaker.failures(), 1, 1_000_000)
                    .checkBrokerTime("the circuit breaker's probeInterval", breaker.probeInterval())
                    .check(
                            !ladder.rungs().isEmpty(),
                            "a circuit breaker needs a retry delay, since it counts no failure that parks at once");
        }
        ExchangeDescriptions.checkAlike(problems, exchanges());
        reader.routes().check(problems, queue);
        ladder.check(problems, subscriber.retention());
        if (reader.isOrdered()) {
            problems.check(collect, "an ordered subscription needs its collector")
                    .check(
                            queue.kind() != WorkQueue.Kind.EXISTING,
                            "an ordered subscription must declare its queue, which needs a single active consumer")
                    .check(
                            queue.timeToLive().isZero()
                                    && !queue.dropsHead()
                                    && queue.maxPriority() == 0
                                    && queue.deliveryLimit() == 0,
                            "an ordered queue can have no time to live, drop-head, priorities or delivery limit,"
                                    + " which would take messages out of their order");
        }
        problems.throwIfAny();
    }
}
