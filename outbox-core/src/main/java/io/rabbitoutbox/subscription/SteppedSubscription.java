package io.rabbitoutbox.subscription;

import io.rabbitoutbox.spi.ManualBroker;
import io.rabbitoutbox.spi.Receiver;
import io.rabbitoutbox.spi.Source;
import io.rabbitoutbox.spi.StorePorts;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.stream.Stream;

/** What {@link Running} does on its threads, as steps that a {@link ManualBroker} takes on a test's thread. */
final class SteppedSubscription {
    private final Plan plan;
    private final Processor processor;
    private final HoldRunner holds;
    private final Deque<Job> arrived = new ArrayDeque<>();
    private final List<Receiver> receivers;
    private final Runnable leave;

    SteppedSubscription(Plan plan, StorePorts store, ManualBroker broker) {
        this.plan = plan;
        String name = plan.subscriber().name();
        String queue = plan.queue().name();
        Running.declarations(plan, broker).forEach(Runnable::run);
        SubscriptionMeters meters = new SubscriptionMeters(store, name);
        Patience patience = new Patience(name);
        processor = new Processor(plan, store.inbox(), store.holds(), meters, patience);
        holds = new HoldRunner(plan, store.holds(), processor, patience, meters, Runnable::run, () -> 0);
        RetryCopies copies = new RetryCopies(name, plan, broker.openPublisher(), meters, () -> {});
        BrokerJob.Outlets outlets = new BrokerJob.Outlets(plan, store, copies, meters, () -> {});
        receivers = Stream.of(Source.Kind.WORK, Source.Kind.DUE)
                .map(kind -> broker.receive(
                        new Source(kind, queue),
                        plan.prefetch(),
                        incoming -> arrived.add(new BrokerJob(incoming, outlets))))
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
        List<Job> jobs = new ArrayList<>(List.of(arrived.remove()));
        while (jobs.get(0).canBatch()
                && jobs.size() < plan.batchSize()
                && !arrived.isEmpty()
                && arrived.element().canBatch()) {
            jobs.add(arrived.remove());
        }
        processor.process(new Turn.Fixed(jobs));
        return true;
    }
}
