package io.rabbitoutbox.control;

import io.rabbitoutbox.Broker;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.actions.ActionKind;
import io.rabbitoutbox.actions.Actor;
import io.rabbitoutbox.consume.QueueMover;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.Parking;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.runtime.HeapSize;
import io.rabbitoutbox.spi.Layout;
import io.rabbitoutbox.spi.Source;
import io.rabbitoutbox.spi.broker.Incoming;
import io.rabbitoutbox.spi.broker.QueueAdmin;
import io.rabbitoutbox.spi.store.HoldStore;
import io.rabbitoutbox.spi.store.InboxStore;
import io.rabbitoutbox.spi.store.Received;
import io.rabbitoutbox.spi.store.StorePorts;
import io.rabbitoutbox.spi.store.Subscriber;
import io.rabbitoutbox.subscription.receive.MessageReader;
import io.rabbitoutbox.text.Text;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Returns all that waits for a stopped subscription to its work queue, for a consumer that knows only that queue. A message
 * leaves its place only after the broker's confirm, so a failure or a crash leaves at worst a duplicate.
 */
final class HandBack {
    /** The time for what is on its way from a rung to the due queue, and is in neither's count. */
    private static final Duration QUIET_TIME = Duration.ofSeconds(1);

    private static final Duration CLAIM_LIFETIME = Duration.ofSeconds(5);
    private static final int MOST_PASSES = 30;
    private static final int HOLDS_AT_ONCE = 100;
    private static final long BYTES_AT_ONCE = 4 << 20;

    private final Subscriber subscriber;
    private final String queue;
    private final List<Source> sources;
    private final StorePorts store;
    private final Broker broker;
    private long returned;

    HandBack(String subscription, Records records, StorePorts store, Broker broker) {
        Layout layout = records.newest(subscription).orElseThrow();
        this.subscriber = new Subscriber(subscription, layout.retention());
        this.queue = layout.queue();
        this.sources = Stream.concat(records.leftQueues(subscription).stream(), records.queues(subscription).stream())
                .filter(source -> source.kind() != Source.Kind.WORK)
                .toList();
        this.store = store;
        this.broker = broker;
    }

    long run(Actor actor) {
        LongConsumer log =
                store.control().log(ActionKind.HAND_BACK, subscriber.name(), ", to queue " + Text.quote(queue), actor);
        try {
            for (int pass = 1; pass <= MOST_PASSES; pass++) {
                long found = emptyQueues();
                // A replay turns them into holds, each ahead of the later messages of its key.
                Parking parking = Parking.of(store).by(actor);
                ParkedFilter own = ParkedFilter.all().withSubscription(subscriber.name());
                if (parking.count(own) > 0) {
                    parking.forceReplay(own);
                }
                if (emptyHolds() && found == 0 && pass > 1) {
                    return returned;
                }
                Deadline.after(QUIET_TIME).await(() -> false);
            }
            throw new OutboxException("Messages keep arriving for subscription " + Text.quote(subscriber.name())
                    + ", after " + returned + " were handed back. Stop what still runs it, and hand back again.");
        } finally {
            log.accept(returned);
        }
    }

    private long emptyQueues() {
        QueueMover mover = new QueueMover(broker);
        return sources.stream()
                .mapToLong(source -> mover.take(
                        source,
                        deliveries ->
                                send(deliveries.stream().map(HandBack::received).toList())))
                .sum();
    }

    /** Returns false if a hold is left, which an earlier claim hides for the moment. */
    private boolean emptyHolds() {
        store.control().makeDue(subscriber.name(), null);
        while (true) {
            HoldStore.NextDue next =
                    store.holds().nextDue(Set.of(subscriber.name()), null).get(subscriber.name());
            List<HoldStore.Claimed> claims = next == null
                    ? List.of()
                    : store.holds().claim(subscriber, next.dueAt(), HOLDS_AT_ONCE, CLAIM_LIFETIME);
            if (claims.isEmpty()) {
                return next == null;
            }
            for (int from = 0; from < claims.size(); ) {
                from += sendSome(claims.subList(from, claims.size()));
            }
        }
    }

    /** Sends the first messages of as many of the holds as memory allows, and returns the number of those holds. */
    private int sendSome(List<HoldStore.Claimed> claims) {
        Map<HoldStore.Claimed, List<Long>> rows = new LinkedHashMap<>();
        List<Received> messages = new ArrayList<>();
        for (long bytes = 0; rows.size() < claims.size() && bytes < BYTES_AT_ONCE; ) {
            HoldStore.Claimed claim = claims.get(rows.size());
            List<HoldStore.Held> held = store.holds().read(claim);
            rows.put(claim, held.stream().map(HoldStore.Held::id).toList());
            for (HoldStore.Held row : held) {
                messages.add(row.received());
                bytes += HeapSize.of(row.received().message());
            }
        }
        send(messages);
        rows.forEach((claim, ids) -> store.holds().finish(claim, new HoldStore.Progress(ids, null, null, null)));
        return rows.size();
    }

    /** The next consumer has no inbox, so what has taken effect since it failed is dropped here. */
    private void send(List<Received> messages) {
        Set<String> ids = messages.stream()
                .flatMap(message -> Stream.ofNullable(message.id()))
                .collect(Collectors.toSet());
        InboxStore.Claim known = store.inbox().look(subscriber, ids, Set.of());
        List<Message> unhandled = messages.stream()
                .filter(message -> !known.isHandled(message.id()))
                .map(message -> plain(message.message()))
                .toList();
        broker.port(QueueAdmin.class).publish(unhandled, queue);
        returned += unhandled.size();
    }

    /** It must reach only this queue, must not expire for its wait so far, and is not sent by its first user. */
    private static Message plain(Message message) {
        var headers = new LinkedHashMap<>(message.headers());
        headers.keySet().removeAll(Set.of("CC", "BCC"));
        return message.withHeaders(headers)
                .withUserId(null)
                .withTimeToLive(null)
                .withPersistent(true);
    }

    static Received received(Incoming delivery) {
        Message message = delivery.message();
        return new Received(message, MessageReader.isUsableId(message.id()) ? message.id() : null, null);
    }
}
