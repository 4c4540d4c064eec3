package io.rabbitoutbox.consume;

import io.rabbitoutbox.Broker;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.runtime.Errors;
import io.rabbitoutbox.spi.Source;
import io.rabbitoutbox.spi.broker.BrokerPorts;
import io.rabbitoutbox.spi.broker.Incoming;
import io.rabbitoutbox.spi.broker.QueueAdmin;
import io.rabbitoutbox.text.Text;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Empties a queue for an operator. A message is acked only when it is safe elsewhere, so a failure or a crash leaves at
 * worst a duplicate.
 */
public final class QueueMover {
    private static final int BATCH = 500;
    private static final Duration BETWEEN_COUNTS = Duration.ofMillis(200);
    private static final Duration LONGEST_SILENCE = Duration.ofSeconds(20);

    private final Broker broker;
    private final BrokerPorts ports;

    public QueueMover(Broker broker) {
        this.broker = broker;
        this.ports = broker.port(BrokerPorts.class);
    }

    /** Moves messages as {@link #take} does, each with its original destination and its count of failures. */
    public long move(Source from, Source to) {
        return take(from, deliveries -> broker.port(QueueAdmin.class).copy(deliveries, to));
    }

    /**
     * Takes at most as many messages as the queue has now, so that it ends also while more arrive, and returns their
     * number. They are passed on in order and in batches, and acked when the call for their batch has returned.
     */
    public long take(Source from, Consumer<List<Incoming>> keep) {
        long most = waitingIn(from);
        if (most == 0) {
            return 0;
        }
        Queue<Incoming> arrived = new ConcurrentLinkedQueue<>();
        QueueConsumer consumer = new QueueConsumer(
                new QueueConsumer.Owner("outbox-mover", ports, () -> true, () -> {}),
                from,
                new Prefetch((int) Math.min(BATCH, most)),
                QueueConsumer.Opener.PLAIN,
                arrived::add);
        consumer.start();
        try {
            long taken = 0;
            while (taken < most && awaitDelivery(from, consumer, arrived)) {
                List<Incoming> batch = Stream.generate(arrived::poll)
                        .takeWhile(Objects::nonNull)
                        .filter(Incoming::isLive)
                        .limit(most - taken)
                        .toList();
                if (!batch.isEmpty()) {
                    keep.accept(batch);
                }
                batch.forEach(Incoming::ack);
                taken += batch.size();
            }
            return taken;
        } finally {
            consumer.close(Deadline.after(ports.scheduler(), LONGEST_SILENCE));
        }
    }

    /** Returns false if the queue has become empty instead, as a rung does by itself. */
    private boolean awaitDelivery(Source from, QueueConsumer consumer, Queue<Incoming> arrived) {
        Deadline giveUp = Deadline.after(ports.scheduler(), LONGEST_SILENCE);
        int emptyCounts = 0;
        while (!Deadline.after(ports.scheduler(), BETWEEN_COUNTS).await(() -> !arrived.isEmpty())) {
            // A count leaves out what is on its way to this consumer, so a single one proves little.
            emptyCounts = waitingIn(from) == 0 ? emptyCounts + 1 : 0;
            if (emptyCounts == 5) {
                return false;
            } else if (giveUp.hasPassed()) {
                throw new OutboxException("Queue " + Text.quote(from.name()) + " has messages, but delivers none: "
                        + consumer.failure().map(Errors::summary).orElse("another consumer may be its active one"));
            }
        }
        return true;
    }

    private long waitingIn(Source queue) {
        return ports.depth(queue).map(BrokerPorts.Depth::messages).orElse(0L);
    }
}
