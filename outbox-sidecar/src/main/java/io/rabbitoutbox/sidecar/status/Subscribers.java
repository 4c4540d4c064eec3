package io.rabbitoutbox.sidecar.status;

import io.rabbitoutbox.control.QueueInfo;
import io.rabbitoutbox.control.SubscriptionInfo;
import java.util.List;
import java.util.stream.Stream;

/**
 * Whose queues belong to an outbox.
 *
 * @param guessed the other names that have an inbox, as a plain listener or version 0.1.0 has. Each may name a queue.
 */
public record Subscribers(List<SubscriptionInfo> recorded, List<String> guessed) {
    public static final Subscribers NONE = new Subscribers(List.of(), List.of());

    public static Subscribers of(List<SubscriptionInfo> recorded, List<String> withInbox) {
        List<String> known = recorded.stream().map(SubscriptionInfo::name).toList();
        return new Subscribers(
                recorded,
                withInbox.stream().filter(name -> !known.contains(name)).toList());
    }

    public List<String> workQueues() {
        Stream<String> known = recorded.stream()
                .flatMap(subscription -> subscription.queues().stream())
                .map(QueueInfo::workQueue);
        return Stream.concat(known, guessed.stream()).distinct().toList();
    }
}
