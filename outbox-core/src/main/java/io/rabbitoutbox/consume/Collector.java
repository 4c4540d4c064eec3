package io.rabbitoutbox.consume;

import io.rabbitoutbox.observe.Meters;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.runtime.Loop;
import io.rabbitoutbox.spi.BrokerPorts;
import io.rabbitoutbox.spi.Incoming;
import io.rabbitoutbox.spi.Parked;
import io.rabbitoutbox.spi.Source;
import io.rabbitoutbox.spi.StorePorts;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Function;

/** Files the messages of a dead or capture queue in the parking table, and acks them once that has committed. */
public final class Collector {
    private static final int PREFETCH = 128;
    private static final long CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private final StorePorts store;
    private final Function<Incoming, Parked> filing;
    private final Deque<Incoming> arrived = new ConcurrentLinkedDeque<>();
    private final Loop loop;
    private final List<ReconnectingConsumer> feeds;
    private int batch = PREFETCH;

    /** The topology must be declared by someone else, whom {@code redeclare} asks to do it again. */
    public Collector(
            String name,
            StorePorts store,
            BrokerPorts broker,
            List<Source> sources,
            Function<Incoming, Parked> filing,
            BooleanSupplier declared,
            Runnable redeclare) {
        this.store = store;
        this.filing = filing;
        this.feeds = sources.stream()
                .map(source ->
                        new ReconnectingConsumer(broker, source, new Prefetch(PREFETCH), this::accept, redeclare))
                .toList();
        this.loop = new Loop(name, () -> declared.getAsBoolean() ? step() : CHECK_NANOS / 25);
    }

    public Loop loop() {
        return loop;
    }

    public void close(Deadline deadline) {
        loop.stop(deadline);
        feeds.forEach(ReconnectingConsumer::close);
    }

    private void accept(Incoming incoming) {
        arrived.add(incoming);
        loop.wake();
    }

    private long step() {
        file();
        ReconnectingConsumer.keepOpen(feeds);
        return arrived.isEmpty() ? CHECK_NANOS : 0;
    }

    private void file() {
        arrived.removeIf(incoming -> !incoming.isLive());
        List<Incoming> taken = new ArrayList<>();
        while (taken.size() < batch && !arrived.isEmpty()) {
            taken.add(arrived.remove());
        }
        if (taken.isEmpty()) {
            return;
        }
        List<Parked> filed;
        try {
            filed = store.parking().park(taken.stream().map(filing).toList());
        } catch (RuntimeException e) {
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
    }
}
