package io.rabbitoutbox.subscription;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.consume.Collector;
import io.rabbitoutbox.consume.Prefetch;
import io.rabbitoutbox.consume.ReconnectingConsumer;
import io.rabbitoutbox.declare.Declarer;
import io.rabbitoutbox.observe.SubscriptionMeters;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.runtime.Loop;
import io.rabbitoutbox.spi.BrokerPorts;
import io.rabbitoutbox.spi.Declared;
import io.rabbitoutbox.spi.Incoming;
import io.rabbitoutbox.spi.Parked;
import io.rabbitoutbox.spi.Source;
import io.rabbitoutbox.spi.StorePorts;
import io.rabbitoutbox.subscription.handle.Processor;
import io.rabbitoutbox.subscription.receive.Dispatcher;
import io.rabbitoutbox.subscription.retry.OutageRetry;
import io.rabbitoutbox.subscription.retry.QueueOrigin;
import io.rabbitoutbox.subscription.retry.RetryCopies;
import io.rabbitoutbox.topology.WorkQueue;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The threads and consumers of a started subscription. */
final class RunningSubscription {
    private static final long SUPERVISE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final long STARTING_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
    private static final Duration STOP_GRACE = Duration.ofSeconds(2);

    private final SubscriptionSettings settings;
    private final OutageRetry outages;
    private final Declarer declarer;
    private final Dispatcher dispatcher;
    private final RetryCopies copies;
    private final Collector collector;
    private final List<ReconnectingConsumer> feeds;
    private final @Nullable OrderedConsumer ordered;
    private final Loop supervisor;
    private final Loop holds;
    private final Loop purge;
    private final ExecutorService workers = Executors.newCachedThreadPool(task -> {
        Thread thread = new Thread(task, "outbox-worker");
        thread.setDaemon(true);
        return thread;
    });

    RunningSubscription(SubscriptionSettings settings, StorePorts store, BrokerPorts broker) {
        this.settings = settings;
        String name = "outbox-" + settings.subscriber().name();
        String queue = settings.queue().name();
        SubscriptionMeters meters =
                new SubscriptionMeters(store, settings.subscriber().name());
        outages = new OutageRetry(name + "-handlers");
        declarer = new Declarer(broker.scheduler(), name + "-topology", declarations(settings, broker));
        Processor processor = settings.processor(store, meters, outages);
        dispatcher = new Dispatcher(
                settings.concurrency(),
                settings.batchSize(),
                workers,
                CompletableFuture.delayedExecutor(Dispatcher.PAUSE.toMillis(), TimeUnit.MILLISECONDS),
                processor::process);
        copies = new RetryCopies(
                name + "-retries", settings.subscriber(), queue, broker.openPublisher(), meters, declarer::redeclare);
        HoldRunner runner =
                new HoldRunner(settings, store.holds(), processor, outages, meters, this::runHold, System::nanoTime);
        holds = new Loop(name + "-holds", () -> {
            long wait = runner.step();
            if (dispatcher.isIdle()) {
                // Otherwise a failure whose delivery was then lost would be reported until the next message.
                outages.succeeded();
            }
            return wait;
        });
        QueueOrigin.Destinations destinations =
                new QueueOrigin.Destinations(settings.subscriber(), store, copies, meters, holds::wake);
        Consumer<Incoming> sink = incoming ->
                dispatcher.add(settings.reader().read(incoming.message(), new QueueOrigin(incoming, destinations)));
        supervisor = new Loop(name, this::supervise);
        ordered = settings.reader().isOrdered()
                ? new OrderedConsumer(settings, store.inbox().order(), broker, sink, supervisor::wake)
                : null;
        Source work = new Source(Source.Kind.WORK, queue);
        Source due = new Source(Source.Kind.DUE, queue);
        feeds = List.of(
                ordered == null
                        ? new ReconnectingConsumer(
                                broker, work, new Prefetch(settings.prefetch()), sink, declarer::redeclare)
                        : new ReconnectingConsumer(
                                broker,
                                work,
                                Prefetch.fixed(settings.prefetch()),
                                ordered,
                                ordered,
                                declarer::redeclare),
                new ReconnectingConsumer(broker, due, new Prefetch(settings.prefetch()), sink, declarer::redeclare));
        boolean collects = settings.collect() && settings.queue().kind() != WorkQueue.Kind.EXISTING;
        collector = new Collector(
                name + "-collector",
                store,
                broker,
                collects ? List.of(new Source(Source.Kind.DEAD, queue)) : List.of(),
                this::dead,
                declarer::isDeclared,
                declarer::redeclare);
        purge = InboxPurge.loop(name, store.inbox());
    }

    void start() {

        Stream.of(declarer.loop(), copies.loop(), collector.loop(), supervisor, holds, purge)
                .forEach(Loop::start);
    }

    Stream<Optional<Throwable>> failures() {
        Optional<Throwable> consumer = feeds.stream().allMatch(ReconnectingConsumer::isOpen)
                ? Optional.empty()
                : Optional.of(new OutboxException("The " + settings.queue() + " has no consumer from this instance"));
        return Stream.of(
                declarer.loop().failure(),
                supervisor.failure().or(() -> consumer),
                copies.failure(),
                holds.failure(),
                outages.failure(),
                collector.loop().failure());
    }

    /** The consumers are never cancelled: after a cancel, the broker hands their deliveries on out of order. */
    void close() {
        Deadline deadline = Deadline.after(settings.closeTimeout());
        outages.close();
        dispatcher.close(deadline);
        workers.shutdown();
        Deadline grace = Deadline.after(STOP_GRACE);
        copies.close(grace);
        Stream.of(supervisor, holds, purge, declarer.loop()).forEach(loop -> loop.stop(grace));
        feeds.forEach(ReconnectingConsumer::close);
        collector.close(grace);
    }

    private long supervise() {
        if (!declarer.isDeclared()) {
            return STARTING_NANOS;
        }
        if (!outages.isClosing()) {
            if (!feeds.stream().allMatch(ReconnectingConsumer::isOpen)) {
                dispatcher.dropLost();
            }
            try {
                ReconnectingConsumer.keepOpen(feeds);
            } finally {
                if (ordered != null) {
                    ordered.checkKeys();
                }
            }
        }
        return SUPERVISE_NANOS;
    }

    private void runHold(Runnable task) {
        dispatcher.add(() -> {
            task.run();
            holds.wake();
        });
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

    static List<Supplier<Declared>> declarations(SubscriptionSettings settings, BrokerPorts broker) {
        List<Supplier<Declared>> all = new ArrayList<>();
        settings.exchanges().forEach(exchange -> all.add(() -> broker.declare(exchange)));
        all.add(() -> broker.declare(settings.queue(), settings.reader().isOrdered()));
        all.add(() ->
                broker.declareLadder(settings.queue().name(), settings.ladder().rungs()));
        return all;
    }
}
