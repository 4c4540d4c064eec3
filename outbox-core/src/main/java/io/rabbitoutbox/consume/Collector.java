package io.rabbitoutbox.consume;

import io.rabbitoutbox.observe.Meters;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.runtime.Loop;
import io.rabbitoutbox.spi.Source;
import io.rabbitoutbox.spi.broker.Incoming;
import io.rabbitoutbox.spi.store.Parked;
import io.rabbitoutbox.spi.store.StorePorts;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.function.Function;

/** Files the messages of a dead or capture queue in the parking table, and acks them once that has committed. */
public final class Collector {
    private static final int PREFETCH = 128;

    private final StorePorts store;
    private final Function<Incoming, Parked> filing;
    private final Deque<Incoming> arrived = new ConcurrentLinkedDeque<>();
    private final Loop loop;
    private final List<QueueConsumer> consumers;
    private int batch = PREFETCH;

    public Collector(
            QueueConsumer.Owner owner, StorePorts store, List<Source> sources, Function<Incoming, Parked> filing) {
        this.store = store;
        this.filing = filing;
        this.loop = new Loop(owner.broker().scheduler(), owner.name() + "-collector", this::file);
        this.consumers = sources.stream()
                .map(source -> new QueueConsumer(
                        owner, source, new Prefetch(PREFETCH), QueueConsumer.Opener.PLAIN, this::accept))
                .toList();
    }

    public void start() {
        loop.start();
        consumers.forEach(QueueConsumer::start);
    }

    public Optional<Throwable> failure() {
        return loop.failure()
                .or(() -> consumers.stream()
                        .flatMap(consumer -> consumer.failure().stream())
                        .findFirst());
    }

    public void close(Deadline deadline) {
        loop.stop(deadline);
        consumers.forEach(consumer -> consumer.close(deadline));
    }

    private void accept(Incoming incoming) {
        arrived.add(incoming);
        loop.wake();
    }

    private long file() {
        arrived.removeIf(incoming -> !incoming.isLive());
        List<Incoming> taken = new ArrayList<>();
        while (taken.size() < batch && !arrived.isEmpty()) {
            taken.add(arrived.remove());
        }
        if (taken.isEmpty()) {
            return Loop.UNTIL_WOKEN;
        }
        List<Parked> filed;
        try {
            filed = store.parking().park(taken.stream().map(filing).toList());
        } catch (RuntimeException | Error e) {
            // Go on singly and in turn, so that one message that the database refuses holds up no other.
            batch = 1;
            arrived.addAll(taken);
            throw e;
        }
        batch = PREFETCH;
        taken.forEach(Incoming::ack);
        Meters meters = new Meters(store);
        filed.forEach(parked ->
                meters.parked(parked.subscriptionName(), parked.cause()).increment());
        return 0;
    }
}
