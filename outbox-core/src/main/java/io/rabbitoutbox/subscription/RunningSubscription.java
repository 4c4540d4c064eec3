package io.rabbitoutbox.subscription;

import io.rabbitoutbox.Health;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.consume.Collector;
import io.rabbitoutbox.consume.Prefetch;
import io.rabbitoutbox.consume.QueueConsumer;
import io.rabbitoutbox.declare.Declarer;
import io.rabbitoutbox.observe.Meters;
import io.rabbitoutbox.observe.SubscriptionMeters;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.runtime.Loop;
import io.rabbitoutbox.spi.Source;
import io.rabbitoutbox.spi.broker.BrokerPorts;
import io.rabbitoutbox.spi.broker.Declared;
import io.rabbitoutbox.spi.broker.Incoming;
import io.rabbitoutbox.spi.broker.Scheduler;
import io.rabbitoutbox.spi.store.Parked;
import io.rabbitoutbox.spi.store.StorePorts;
import io.rabbitoutbox.spi.store.Subscriber;
import io.rabbitoutbox.subscription.handle.HandlerWatch;
import io.rabbitoutbox.subscription.handle.Processor;
import io.rabbitoutbox.subscription.receive.BatchLimit;
import io.rabbitoutbox.subscription.receive.Dispatcher;
import io.rabbitoutbox.subscription.retry.OutageRetry;
import io.rabbitoutbox.subscription.retry.QueueOrigin;
import io.rabbitoutbox.subscription.retry.RetryCopies;
import io.rabbitoutbox.subscription.retry.StopSwitch;
import io.rabbitoutbox.topology.WorkQueue;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The parts of a started subscription, connected along a message's path: consumer, dispatcher, processor. */
final class RunningSubscription {
    private static final Duration STOP_GRACE = Duration.ofSeconds(2);

    private final SubscriptionSettings settings;
    private final Scheduler scheduler;
    private final OutageRetry outages;
    private final Declarer declarer;
    private final Dispatcher dispatcher;
    private final HandlerWatch watch;
    private final QueueConsumer workConsumer;
    private final RetryCopies copies;
    private final HoldRunner holds;
    private final Collector collector;
    private final List<QueueConsumer> consumers = new ArrayList<>();
    private final List<Loop> loops = new ArrayList<>();
    private final StorePolls polls;
    private final StopSwitch stops;
    private final InstanceRecords.Entry record;
    private final List<Runnable> gaugeRemovals;
    private final @Nullable ActiveConsumerCheck activeCheck;

    RunningSubscription(SubscriptionSettings settings, StorePorts store, BrokerPorts broker) {
        this.settings = settings;
        scheduler = broker.scheduler();
        Subscriber subscriber = settings.subscriber();
        String name = "outbox-" + subscriber.name();
        String queue = settings.queue().name();
        SubscriptionMeters meters = new SubscriptionMeters(store, subscriber.name(), settings.logExceptionText());
        outages = new OutageRetry(name + "-handlers");
        declarer = new Declarer(scheduler, name + "-topology", declarations(settings, broker));
        watch = new HandlerWatch(
                scheduler, subscriber.name(), settings.stallThreshold(), store.pool(), this::isBlocked, this::isFull);
        stops = new StopSwitch(subscriber.name(), settings.breaker(), scheduler, outages, this::stopsChanged);
        BatchLimit batchLimit = new BatchLimit(settings.batchSize());
        Processor processor = settings.processor(store, meters, outages, watch, batchLimit, stops);
        dispatcher = new Dispatcher(
                settings.concurrency(),
                batchLimit,
                scheduler.executor(name + "-worker", Duration.ZERO),
                scheduler.executor(name + "-worker", Dispatcher.PAUSE),
                messages -> stops.storeIfStopped(
                        stops.stopsHandlers() ? messages : processor.process(messages, () -> true)));
        copies = new RetryCopies(name + "-retries", subscriber, queue, broker, meters, declarer::redeclare);
        holds = new HoldRunner(scheduler, settings, store.holds(), processor, outages, meters, dispatcher, stops);
        loops.addAll(List.of(declarer.loop(), holds.loop(), watch.loop()));

        QueueOrigin.Destinations destinations =
                new QueueOrigin.Destinations(subscriber, settings.queue(), store, copies, meters, holds.loop()::wake);
        Consumer<Incoming> sink = incoming ->
                dispatcher.add(settings.reader().read(incoming.message(), new QueueOrigin(incoming, destinations)));
        BooleanSupplier mayOpen = () -> declarer.isDeclared() && stops.isKnown() && !outages.isClosing();
        QueueConsumer.Owner owner =
                new QueueConsumer.Owner(name, broker, mayOpen, declarer::redeclare, stops::stopsConsumers);
        if (settings.reader().isOrdered()) {
            OrderedConsumer ordered =
                    new OrderedConsumer(name, settings, store.inbox().order(), broker, sink);
            loops.add(ordered.keyCheck());
            workConsumer = addConsumer(owner, Source.Kind.WORK, Prefetch.fixed(settings.prefetch()), ordered, ordered);
            activeCheck = new ActiveConsumerCheck(name, settings, store.inbox().order(), broker, workConsumer);
            loops.add(activeCheck.loop());
        } else {
            activeCheck = null;
            workConsumer = addConsumer(
                    owner, Source.Kind.WORK, new Prefetch(settings.prefetch()), QueueConsumer.Opener.PLAIN, sink);
        }
        addConsumer(owner, Source.Kind.DUE, new Prefetch(settings.prefetch()), QueueConsumer.Opener.PLAIN, sink);
        boolean collects = settings.collect() && settings.queue().kind() != WorkQueue.Kind.EXISTING;
        collector = new Collector(
                new QueueConsumer.Owner(name, broker, mayOpen, declarer::redeclare),
                store,
                collects ? List.of(new Source(Source.Kind.DEAD, queue)) : List.of(),
                this::dead);
        polls = StorePolls.acquire(store, scheduler, this);
        record = new InstanceRecords.Entry(settings, declarer::isDeclared, stops::isBreakerOpen);
        Meters own = new Meters(store).tagged("subscription", subscriber.name());
        gaugeRemovals = List.of(
                own.gauge("subscription.paused", null, () -> stops.isPaused() ? 1 : 0),
                own.gauge("breaker.open", null, () -> stops.isBreakerOpen() ? 1 : 0));
    }

    void start() {
        loops.forEach(Loop::start);
        polls.add(holds);
        polls.records().add(record);
        copies.loop().start();
        consumers.forEach(QueueConsumer::start);
        collector.start();
    }

    Stream<Optional<Throwable>> failures() {
        Stream<Optional<Throwable>> others = Stream.of(
                consumerFailure(),
                copies.failure(),
                polls.failure(),
                record.failure(),
                stops.failure(),
                outages.failure(),
                collector.failure(),
                watch.failure(),
                Optional.ofNullable(activeCheck).flatMap(ActiveConsumerCheck::failure));
        return Stream.concat(loops.stream().map(Loop::failure), others);
    }

    /** Adds what is no failure. */
    Health complete(Health health) {
        return health.withWarnings(watch.warnings()).withPaused(stops.isPaused());
    }

    /** The consumers stay open until the last ack, since closing them returns their deliveries to the queue. */
    void close() {
        outages.close();
        dispatcher.close(Deadline.after(scheduler, settings.closeTimeout()));
        Deadline grace = Deadline.after(scheduler, STOP_GRACE);
        copies.close(grace);
        polls.remove(holds);
        loops.forEach(loop -> loop.stop(grace));
        consumers.forEach(consumer -> consumer.close(grace));
        collector.close(grace);
        gaugeRemovals.forEach(Runnable::run);
        polls.records().remove(record, grace);
        polls.release(this, grace);
    }

    private void stopsChanged() {
        consumers.forEach(QueueConsumer::wake);
        holds.loop().wake();
        polls.records().loop().wake();
    }

    private boolean isBlocked() {
        return dispatcher.isBlocked(isFull());
    }

    private boolean isFull() {
        return workConsumer.isFull();
    }

    private QueueConsumer addConsumer(
            QueueConsumer.Owner owner,
            Source.Kind kind,
            Prefetch count,
            QueueConsumer.Opener opener,
            Consumer<Incoming> sink) {
        QueueConsumer.Opener afterCleanUp = (wanted, consume) -> {
            dispatcher.dropLost();
            return opener.open(wanted, consume);
        };
        QueueConsumer consumer =
                new QueueConsumer(owner, new Source(kind, settings.queue().name()), count, afterCleanUp, sink);
        consumers.add(consumer);
        return consumer;
    }

    private Optional<Throwable> consumerFailure() {
        return consumers.stream()
                .flatMap(consumer -> consumer.failure().stream())
                .findFirst()
                .or(() -> consumers.stream().allMatch(QueueConsumer::isOpen)
                        ? Optional.empty()
                        : Optional.of(new OutboxException(
                                "The " + settings.queue() + " has no consumer from this instance")));
    }

    private Parked dead(Incoming incoming) {
        ParkCause cause = incoming.deathCause();
        return new Parked(
                settings.subscriber(),
                settings.reader().identify(incoming.message()),
                cause,
                incoming.failures(),
                "The broker removed it from the " + settings.queue() + ": "
                        + cause.name().toLowerCase(Locale.ROOT).replace('_', ' '));
    }

    private static List<Supplier<Declared>> declarations(SubscriptionSettings settings, BrokerPorts broker) {
        List<Supplier<Declared>> all = new ArrayList<>();
        settings.exchanges().forEach(exchange -> all.add(() -> broker.declare(exchange)));
        all.add(() -> broker.declare(settings.queue(), settings.reader().isOrdered()));
        all.add(() ->
                broker.declareLadder(settings.queue().name(), settings.ladder().rungs()));
        return all;
    }
}
