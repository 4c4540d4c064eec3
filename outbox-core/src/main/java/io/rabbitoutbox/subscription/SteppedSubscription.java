package io.rabbitoutbox.subscription;

import io.rabbitoutbox.observe.SubscriptionMeters;
import io.rabbitoutbox.spi.ManualBroker;
import io.rabbitoutbox.spi.Receiver;
import io.rabbitoutbox.spi.Source;
import io.rabbitoutbox.spi.StorePorts;
import io.rabbitoutbox.subscription.handle.Processor;
import io.rabbitoutbox.subscription.receive.ReceivedMessage;
import io.rabbitoutbox.subscription.retry.OutageRetry;
import io.rabbitoutbox.subscription.retry.QueueOrigin;
import io.rabbitoutbox.subscription.retry.RetryCopies;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** What {@link RunningSubscription} does on its threads, as steps that a {@link ManualBroker} takes on a test's thread. */
final class SteppedSubscription {
    private final SubscriptionSettings settings;
    private final Processor processor;
    private final HoldRunner holds;
    private final Deque<ReceivedMessage> arrived = new ArrayDeque<>();
    private final List<Receiver> receivers;
    private final Runnable leave;

    SteppedSubscription(SubscriptionSettings settings, StorePorts store, ManualBroker broker) {
        this.settings = settings;
        String name = settings.subscriber().name();
        String queue = settings.queue().name();
        RunningSubscription.declarations(settings, broker).forEach(Supplier::get);
        SubscriptionMeters meters = new SubscriptionMeters(store, name);
        OutageRetry outages = new OutageRetry(name);
        processor = settings.processor(store, meters, outages);
        holds = new HoldRunner(settings, store.holds(), processor, outages, meters, Runnable::run, () -> 0);
        RetryCopies copies =
                new RetryCopies(name, settings.subscriber(), queue, broker.openPublisher(), meters, () -> {});
        QueueOrigin.Destinations destinations =
                new QueueOrigin.Destinations(settings.subscriber(), store, copies, meters, () -> {});
        receivers = Stream.of(Source.Kind.WORK, Source.Kind.DUE)
                .map(kind -> broker.receive(
                        new Source(kind, queue),
                        settings.prefetch(),
                        incoming -> arrived.add(
                                settings.reader().read(incoming.message(), new QueueOrigin(incoming, destinations)))))
                .toList();
        leave = broker.addSubscription(name, queue, store, this::step);
    }

    void close() {
        leave.run();
        receivers.forEach(Receiver::close);
    }

    private boolean step() {
        if (arrived.isEmpty()) {
            return holds.step() == 0;
        }
        List<ReceivedMessage> jobs = new ArrayList<>(List.of(arrived.remove()));
        while (jobs.get(0).canBatch()
                && jobs.size() < settings.batchSize()
                && !arrived.isEmpty()
                && arrived.element().canBatch()) {
            jobs.add(arrived.remove());
        }
        processor.process(jobs);
        return true;
    }
}
