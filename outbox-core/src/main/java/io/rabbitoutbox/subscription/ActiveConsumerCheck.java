package io.rabbitoutbox.subscription;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.consume.QueueConsumer;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.runtime.Loop;
import io.rabbitoutbox.spi.Source;
import io.rabbitoutbox.spi.broker.BrokerPorts;
import io.rabbitoutbox.spi.store.OrderStore;
import io.rabbitoutbox.text.Text;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Notices that an ordered queue's single active consumer is none of the subscription's instances, as when RabbitMQ 4.3
 * waits for one whose node has died. AMQP does not tell a standby consumer whether another is receiving, so the instance
 * that receives keeps noting that in the database.
 */
final class ActiveConsumerCheck {
    private static final long LONGEST_PERIOD_NANOS = TimeUnit.SECONDS.toNanos(4);
    private static final int LOOKS_IN_THRESHOLD = 6;

    private final SubscriptionSettings settings;
    private final OrderStore store;
    private final BrokerPorts broker;
    private final QueueConsumer consumer;
    private final long periodNanos;
    private final Loop loop;
    private long version;

    /** It is null while the queue is empty or some instance receives. It goes by the real clock, also in the test kit. */
    private volatile @Nullable Deadline stalledAt;

    ActiveConsumerCheck(
            String name, SubscriptionSettings settings, OrderStore store, BrokerPorts broker, QueueConsumer consumer) {
        this.settings = settings;
        this.store = store;
        this.broker = broker;
        this.consumer = consumer;
        this.periodNanos = Math.min(
                LONGEST_PERIOD_NANOS, TimeUnit.NANOSECONDS.convert(settings.stallThreshold()) / LOOKS_IN_THRESHOLD);
        this.loop = new Loop(broker.scheduler(), name + "-active", this::look);
    }

    Loop loop() {
        return loop;
    }

    Optional<Throwable> failure() {
        Deadline deadline = stalledAt;
        return deadline == null || !deadline.hasPassed()
                ? Optional.empty()
                : Optional.of(new OutboxException("Messages wait in the " + settings.queue()
                        + ", but no instance has received one for " + Text.of(settings.stallThreshold())
                        + ". Its single active consumer is another program, or was on a broker node that has gone."));
    }

    private long look() {
        try {
            if (!waitsForOthers()) {
                stalledAt = null;
            } else {
                long seen = shared().version();
                if (stalledAt == null || seen != version) {
                    // The last delivery may have been up to a period ago.
                    stalledAt = Deadline.after(settings.stallThreshold().minusNanos(periodNanos));
                }
                version = seen;
            }
        } catch (OutboxException e) {
            // The subscription's other parts report an outage.
            stalledAt = null;
        }
        // The waits vary, so that subscriptions that started together do not all need a thread at the same moment.
        return ThreadLocalRandom.current().nextLong(periodNanos / 2, periodNanos + 1);
    }

    private boolean waitsForOthers() {
        String queue = settings.queue().name();
        if (!consumer.isOpen() || consumer.isStopped()) {
            return false;
        } else if (consumer.hasReceived()) {
            store.noteConsumer(queue, shared().count());
            return false;
        }
        return broker.depth(new Source(Source.Kind.WORK, queue))
                .filter(depth -> depth.messages() > 0)
                .isPresent();
    }

    private OrderStore.SharedPrefetch shared() {
        return store.prefetch(settings.queue().name(), settings.prefetch());
    }
}
