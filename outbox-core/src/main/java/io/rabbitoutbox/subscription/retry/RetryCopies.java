package io.rabbitoutbox.subscription.retry;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.observe.SubscriptionMeters;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.runtime.Loop;
import io.rabbitoutbox.spi.broker.BrokerPorts;
import io.rabbitoutbox.spi.broker.Outcome;
import io.rabbitoutbox.spi.broker.Publisher;
import io.rabbitoutbox.spi.store.HoldStore;
import io.rabbitoutbox.spi.store.Parked;
import io.rabbitoutbox.spi.store.Received;
import io.rabbitoutbox.spi.store.Subscriber;
import io.rabbitoutbox.subscription.receive.ReceivedMessage;
import io.rabbitoutbox.text.Text;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Moves failed deliveries onto their rungs. The original is acked only when the broker has confirmed the copy; until
 * then it stays unacked, never requeued, and the worker has gone on to other messages.
 */
public final class RetryCopies {
    private record Unsent(ReceivedMessage.Origin origin, Received message, HoldStore.Retry retry, Outcome outcome) {}

    private final Subscriber subscriber;
    private final String queue;
    private final Publisher publisher;
    private final SubscriptionMeters meters;
    private final Runnable redeclare;
    private final Queue<Unsent> unsent = new ConcurrentLinkedQueue<>();
    private final AtomicInteger outstanding = new AtomicInteger();
    private final Loop loop;
    private volatile @Nullable OutboxException refusal;

    public RetryCopies(
            String name,
            Subscriber subscriber,
            String queue,
            BrokerPorts broker,
            SubscriptionMeters meters,
            Runnable redeclare) {
        this.subscriber = subscriber;
        this.queue = queue;
        this.publisher = broker.openPublisher();
        this.meters = meters;
        this.redeclare = redeclare;
        this.loop = new Loop(broker.scheduler(), name, this::step);
    }

    public Loop loop() {
        return loop;
    }

    /** Originals whose copies are refused again and again stay unacked, and in the end take up the whole prefetch. */
    public Optional<Throwable> failure() {
        return publisher.failure().or(() -> Optional.ofNullable(outstanding.get() > 0 ? refusal : null));
    }

    public void send(ReceivedMessage.Origin origin, Received message, HoldStore.Retry retry) {
        outstanding.incrementAndGet();
        publish(origin, message, retry);
    }

    public void close(Deadline deadline) {
        deadline.await(() -> outstanding.get() == 0 || publisher.failure().isPresent());
        loop.stop(deadline);
        publisher.close();
    }

    private void publish(ReceivedMessage.Origin origin, Received message, HoldStore.Retry retry) {
        publisher.retry(message.message(), queue, retry.delay(), retry.attempts(), outcome -> {
            if (outcome.kind() == Outcome.Kind.CONFIRMED) {
                refusal = null;
                meters.retried();
                origin.acknowledge();
                outstanding.decrementAndGet();
            } else {
                // A return means that the rung is missing.
                redeclare.run();
                unsent.add(new Unsent(origin, message, retry, outcome));
                loop.wake();
            }
        });
    }

    private long step() {
        OutboxException repeated = null;
        for (int waiting = unsent.size(); waiting > 0; waiting--) {
            Unsent next = unsent.remove();
            if (!next.origin.isLive()) {
                outstanding.decrementAndGet();
            } else if (next.outcome.kind() == Outcome.Kind.REJECTED) {
                park(next);
            } else {
                repeated = new OutboxException("The broker has not taken a failed message into a retry queue of "
                        + Text.quote(queue) + ": " + Text.line(next.outcome.detail()));
                refusal = repeated;
                publish(next.origin, next.message, next.retry);
            }
        }
        if (repeated != null) {
            // This makes the loop back off before it publishes them yet again.
            throw repeated;
        }
        return Loop.UNTIL_WOKEN;
    }

    /** No copy of it will ever be taken, as when its headers leave no room for ours. */
    private void park(Unsent copy) {
        String error = "Its copy for a retry was rejected (" + copy.outcome.detail() + ") after: " + copy.retry.error();
        try {
            copy.origin.park(new Parked(subscriber, copy.message, ParkCause.EXHAUSTED, copy.retry.attempts(), error));
            outstanding.decrementAndGet();
        } catch (RuntimeException | Error e) {
            unsent.add(copy);
            throw e;
        }
    }
}
