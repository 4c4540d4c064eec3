package io.rabbitoutbox.subscription.retry;

import io.rabbitoutbox.observe.SubscriptionMeters;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.spi.broker.Incoming;
import io.rabbitoutbox.spi.store.HoldStore;
import io.rabbitoutbox.spi.store.Parked;
import io.rabbitoutbox.spi.store.Received;
import io.rabbitoutbox.spi.store.StorePorts;
import io.rabbitoutbox.spi.store.Subscriber;
import io.rabbitoutbox.subscription.receive.ReceivedMessage;
import io.rabbitoutbox.topology.WorkQueue;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A delivery from the broker. It is acknowledged only after its effect, its copy or its row is safe. */
public record QueueOrigin(Incoming delivery, Destinations destinations) implements ReceivedMessage.Origin {
    /** Where a subscription's failed deliveries go. */
    public record Destinations(
            Subscriber subscriber,
            WorkQueue queue,
            StorePorts store,
            RetryCopies copies,
            SubscriptionMeters meters,
            Runnable holdsChanged) {}

    @Override
    public int failures() {
        return delivery.failures();
    }

    @Override
    public boolean isSuspect() {
        return delivery.suspect();
    }

    @Override
    public HoldStore.@Nullable Claimed hold() {
        return null;
    }

    @Override
    public boolean isLive() {
        return delivery.isLive();
    }

    @Override
    public void acknowledge() {
        delivery.ack();
    }

    @Override
    public void retry(Received message, HoldStore.Retry retry) {
        if (message.key() == null && retry.requested() == 0) {
            destinations.copies.send(this, message, retry);
            return;
        }
        // A keyed message waits in its key's hold so that the two cannot come apart, and no rung has a requested delay.
        store(message, retry);
        destinations.meters.retried();
    }

    @Override
    public boolean store(Received message, HoldStore.Retry retry) {
        boolean isNew = destinations.store.holds().retry(destinations.subscriber, message, retry);
        destinations.holdsChanged.run();
        acknowledge();
        return isNew;
    }

    @Override
    public void park(Parked parked) {
        boolean isNew = parked.received().key() == null
                ? !destinations.store.parking().park(List.of(parked)).isEmpty()
                : destinations.store.holds().park(parked);
        if (isNew) {
            destinations.meters.parked(parked);
        }
        if (parked.cause() == ParkCause.NO_ID && destinations.queue.kind() == WorkQueue.Kind.EXISTING) {
            // AMQP cannot tell whether the queue has a dead-letter exchange that leads anywhere, hence the row as well.
            delivery.reject();
        } else {
            acknowledge();
        }
    }
}
