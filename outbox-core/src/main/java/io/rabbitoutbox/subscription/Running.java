package io.rabbitoutbox.subscription;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.consume.Collector;
import io.rabbitoutbox.consume.Prefetch;
import io.rabbitoutbox.consume.ReconnectingConsumer;
import io.rabbitoutbox.declare.Declarer;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.runtime.Loop;
import io.rabbitoutbox.spi.BrokerPorts;
import io.rabbitoutbox.spi.Incoming;
import io.rabbitoutbox.spi.Parked;
import io.rabbitoutbox.spi.Source;
import io.rabbitoutbox.spi.StorePorts;
import io.rabbitoutbox.topology.WorkQueue;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The threads and consumers of a started subscription. */
final class Running {
    private static final long SUPERVISE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final long STARTING_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
    private static final Duration STOP_GRACE = Duration.ofSeconds(2);

    private final Plan plan;
    private final Patience patience;
    private final Declarer declarer;
    private final Dispatcher dispatcher;
    private final RetryCopies copies;
    private final Collector collector;
    private final List<ReconnectingConsumer> feeds;
    private final @Nullable OrderedConsumer ordered;
    private final Loop supervisor;
    private final Loop holds;
    private final Loop purge;
    private final List<Loop> workers = new ArrayList<>();

    Running(Plan plan, StorePorts store, BrokerPorts broker) {
        this.plan = plan;
        String name = "outbox-" + plan.subscriber().name();
        String queue = plan.queue().name();
        SubscriptionMeters meters =
                new SubscriptionMeters(store, plan.subscriber().name());
        patience = new Patience(name + "-handlers");
        declarer = new Declarer(name + "-topology", declarations(plan, broker));
        Processor processor = new Processor(plan, store.inbox(), store.holds(), meters, patience);
        dispatcher = new Dispatcher(plan.batchSize(), processor::process);
        copies = new RetryCopies(name + "-retries", plan, broker.openPublisher(), meters, declarer::redeclare);
        HoldRunner runner =
                new HoldRunner(plan, store.holds(), processor, patience, meters, this::runHold, System::nanoTime);
        holds = new Loop(name + "-holds", () -> {
            long wait = runner.step();
            if (dispatcher.isIdle()) {
                // Otherwise a failure whose delivery was then lost would be reported until the next message.
                patience.succeeded();
            }
            return wait;
        });
        BrokerJob.Outlets outlets = new BrokerJob.Outlets(plan, store, copies, meters, holds::wake);
        Consumer<Incoming> sink = incoming -> dispatcher.add(new BrokerJob(incoming, outlets));
        supervisor = new Loop(name, this::supervise);
        ordered = plan.intake().isOrdered()
                ? new OrderedConsumer(plan, store.inbox().order(), broker, sink, supervisor::wake)
                : null;
        Source work = new Source(Source.Kind.WORK, queue);
        Source due = new Source(Source.Kind.DUE, queue);
        feeds = List.of(
                ordered == null
                        ? new ReconnectingConsumer(
                                broker, work, new Prefetch(plan.prefetch()), sink, declarer::redeclare)
                        : new ReconnectingConsumer(
                                broker, work, Prefetch.fixed(plan.prefetch()), ordered, ordered, declarer::redeclare),
                new ReconnectingConsumer(broker, due, new Prefetch(plan.prefetch()), sink, declarer::redeclare));
        boolean collects = plan.collect() && plan.queue().kind() != WorkQueue.Kind.EXISTING;
        collector = new Collector(
                name + "-collector",
                store,
                broker,
                collects ? List.of(new Source(Source.Kind.DEAD, queue)) : List.of(),
                this::dead,
                declarer::isDeclared,
                declarer::redeclare);
        purge = InboxPurge.loop(name, store.inbox());
        for (int i = 1; i <= plan.concurrency(); i++) {
            workers.add(new Loop(name + "-worker-" + i, () -> dispatcher.work() ? 0 : SUPERVISE_NANOS));
        }
    }

    void start() {
        workers.forEach(Loop::start);
        Stream.of(declarer.loop(), copies.loop(), collector.loop(), supervisor, holds, purge)
                .forEach(Loop::start);
    }

    Stream<Optional<Throwable>> failures() {
        Optional<Throwable> consumer = feeds.stream().allMatch(ReconnectingConsumer::isOpen)
                ? Optional.empty()
                : Optional.of(new OutboxException("The " + plan.queue() + " has no consumer from this instance"));
        return Stream.of(
                declarer.loop().failure(),
                supervisor.failure().or(() -> consumer),
                copies.failure(),
                holds.failure(),
                patience.failure(),
                collector.loop().failure());
    }

    /** The consumers are never cancelled: after a cancel, the broker hands their deliveries on out of order. */
    void close() {
        Deadline deadline = Deadline.after(plan.closeTimeout());
        patience.close();
        dispatcher.close();
        workers.forEach(worker -> worker.stop(deadline));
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
        if (!patience.isClosing()) {
            if (!feeds.stream().allMatch(ReconnectingConsumer::isOpen)) {
                dispatcher.dropDead();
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
                plan.subscriber(),
                plan.intake().identify(incoming.message()).received(),
                cause,
                incoming.failures(),
                "The broker removed it from the " + plan.queue() + ": "
                        + cause.name().toLowerCase(Locale.ROOT).replace('_', ' '));
    }

    static List<Runnable> declarations(Plan plan, BrokerPorts broker) {
        List<Runnable> all = new ArrayList<>();
        plan.exchanges().forEach(exchange -> all.add(() -> broker.declare(exchange)));
        all.add(() -> broker.declare(plan.queue(), plan.intake().isOrdered()));
        all.add(() -> broker.declareLadder(plan.queue().name(), plan.ladder().rungs()));
        return all;
    }
}
