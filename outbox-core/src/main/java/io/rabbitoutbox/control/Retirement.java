package io.rabbitoutbox.control;

import io.rabbitoutbox.Broker;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.actions.ActionKind;
import io.rabbitoutbox.actions.Actor;
import io.rabbitoutbox.consume.QueueMover;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.spi.Source;
import io.rabbitoutbox.spi.broker.BrokerPorts;
import io.rabbitoutbox.spi.broker.Incoming;
import io.rabbitoutbox.spi.broker.QueueAdmin;
import io.rabbitoutbox.spi.store.ControlStore;
import io.rabbitoutbox.spi.store.Parked;
import io.rabbitoutbox.spi.store.StorePorts;
import io.rabbitoutbox.spi.store.Subscriber;
import io.rabbitoutbox.text.Text;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.LongConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Retires what one subscription has left behind. A quorum queue cannot be deleted on condition that it is empty, so this
 * unbinds first, and deletes only after all of the queues have stayed empty for a while. Each step can be repeated.
 */
final class Retirement {

    /** The time for publishes that were routed before the unbinding, and for what is on its way from a rung. */
    private static final Duration QUIET_TIME = Duration.ofSeconds(2);

    private static final int MOST_PASSES = 4;

    private final String subscription;
    private final Records records;
    private final List<Source> queues;
    private final List<Records.Binding> bindings;
    private final StorePorts store;
    private final BrokerPorts ports;
    private final QueueAdmin admin;
    private final QueueMover mover;
    private long moved;
    private long parked;

    Retirement(String subscription, Records records, StorePorts store, Broker broker) {
        this.subscription = subscription;
        this.records = records;
        this.queues = records.leftQueues(subscription);
        this.bindings = records.leftBindings(subscription);
        this.store = store;
        this.ports = broker.port(BrokerPorts.class);
        this.admin = broker.port(QueueAdmin.class);
        this.mover = new QueueMover(broker);
    }

    Retired run(Actor actor) {
        List<Source> existing =
                queues.stream().filter(queue -> ports.depth(queue).isPresent()).toList();
        existing.forEach(this::requireNoConsumer);
        existing.forEach(this::requireOutlet);
        if (!queues.isEmpty() || !bindings.isEmpty()) {
            LongConsumer log = store.control().log(ActionKind.RETIRE, subscription, describe(), actor);
            try {
                bindings.forEach(this::unbind);
                emptyForGood(existing);
                existing.forEach(this::delete);
            } finally {
                log.accept(moved + parked);
            }
        }
        return records.retired(subscription, moved, parked);
    }

    private String describe() {
        return Stream.concat(
                        queues.stream().map(queue -> ", queue " + Text.quote(queue.name())),
                        bindings.stream()
                                .map(Records.Binding::bound)
                                .map(bound ->
                                        ", binding " + Text.quote(bound.key()) + " on " + Text.quote(bound.exchange())))
                .collect(Collectors.joining());
    }

    private void unbind(Records.Binding binding) {
        requireStillLeft();
        admin.unbind(binding.queue(), binding.bound());
    }

    private void delete(Source queue) {
        requireStillLeft();
        if (!isUnused(queue)) {
            throw stillFills(queue);
        }
        admin.delete(queue);
    }

    private void emptyForGood(List<Source> existing) {
        for (int pass = 1; !existing.isEmpty(); pass++) {
            existing.forEach(this::empty);
            Deadline.after(ports.scheduler(), QUIET_TIME).await(() -> false);
            Optional<Source> inUse =
                    existing.stream().filter(queue -> !isUnused(queue)).findFirst();
            if (Thread.currentThread().isInterrupted()) {
                throw new OutboxException("Retiring was interrupted, and has deleted no queue");
            } else if (inUse.isEmpty()) {
                return;
            } else if (pass == MOST_PASSES) {
                throw stillFills(inUse.get());
            }
        }
    }

    private void empty(Source queue) {
        Optional<Source> target = targetOf(queue);
        mover.take(queue, deliveries -> {
            requireStillLeft();
            if (target.isPresent()) {
                admin.copy(deliveries, target.get());
                moved += deliveries.size();
            } else {
                park(queue, deliveries);
            }
        });
    }

    private void park(Source queue, List<Incoming> deliveries) {
        List<ControlStore.Instance> past = records.past(subscription);
        Subscriber subscriber = new Subscriber(
                subscription,
                records.newest(subscription)
                        .orElse(past.get(past.size() - 1).layout())
                        .retention());
        parked += store.parking()
                .park(deliveries.stream()
                        .map(delivery -> parked(subscriber, queue, delivery))
                        .toList())
                .size();
    }

    /** Nothing if the messages must be parked. */
    private Optional<Source> targetOf(Source queue) {
        if (queue.kind() == Source.Kind.RETRY && records.isInUse(queue.owner())) {
            return Optional.of(new Source(Source.Kind.DUE, queue.owner()));
        }
        return records.newest(subscription)
                .filter(layout -> queue.kind() != Source.Kind.DEAD && inboxStillKnows(queue, layout.retention()))
                .map(layout -> new Source(
                        queue.kind() == Source.Kind.WORK ? Source.Kind.WORK : Source.Kind.DUE, layout.queue()));
    }

    /** An old queue gets copies of what the new one gets. Half of the retention is kept for their wait in the new one. */
    private boolean inboxStillKnows(Source queue, Duration retention) {
        return records.past(subscription).stream()
                .filter(instance -> instance.layout().queue().equals(queue.owner()))
                .anyMatch(instance ->
                        instance.seenAt().plus(retention.dividedBy(2)).isAfter(instance.now()));
    }

    private static Parked parked(Subscriber subscriber, Source queue, Incoming delivery) {
        return new Parked(
                subscriber,
                HandBack.received(delivery),
                delivery.deathCause(),
                delivery.failures(),
                "It was in the retired queue " + Text.quote(queue.name())
                        + ". If it was handled longer ago than the inbox's retention, a replay runs it again.");
    }

    /** A rollback can start at any moment. The broker does not show it for a rung, for a binding or during a pause. */
    private void requireStillLeft() {
        if (Records.of(store.control().instances()).anyRunsWith(queues, bindings)) {
            throw new OutboxException("Retiring has stopped, because a queue or a binding is in use again. " + moved
                    + " messages were moved and " + parked + " parked.");
        }
    }

    /** An instance that has just closed can keep its consumer for a moment. */
    private void requireNoConsumer(Source queue) {
        if (depth(queue).consumers() > 0) {
            Deadline.after(ports.scheduler(), QUIET_TIME).await(() -> false);
            if (depth(queue).consumers() > 0) {
                throw new OutboxException(
                        "Queue " + Text.quote(queue.name()) + " has a consumer, so nothing was retired."
                                + " Stop it first. It may be an instance of version 0.1.0, or one that has lost its database.");
            }
        }
    }

    /** What has expired in a rung and cannot leave it is in no count, and would be deleted with it. */
    private void requireOutlet(Source queue) {
        Source due = new Source(Source.Kind.DUE, queue.owner());
        if (queue.kind() == Source.Kind.RETRY && ports.depth(due).isEmpty()) {
            ports.declareLadder(queue.owner(), List.of());
            throw new OutboxException(
                    "Queue " + Text.quote(due.name()) + " was missing, so retries may be stuck on their"
                            + " way to it. It has been declared again. The broker takes up to 3 minutes to pass them on; retire after that.");
        }
    }

    private boolean isUnused(Source queue) {
        BrokerPorts.Depth depth = depth(queue);
        return depth.messages() == 0 && depth.consumers() == 0;
    }

    private BrokerPorts.Depth depth(Source queue) {
        return ports.depth(queue).orElse(new BrokerPorts.Depth(0, 0));
    }

    private OutboxException stillFills(Source queue) {
        return new OutboxException(
                "Queue " + Text.quote(queue.name())
                        + " is kept, because messages still arrive in it or it has a consumer again. " + moved
                        + " were moved and " + parked
                        + " parked. Remove the binding or stop the program that the subscription did not record, and retire again.");
    }
}
