package io.rabbitoutbox.systemtests.crash;

import io.rabbitoutbox.Health;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.subscription.Delivery;
import io.rabbitoutbox.subscription.Subscription;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** The subscriptions of a subscriber process. A handler writes its effect first, so a failure must undo it. */
record Handlers(RunFolder folder) {
    static final int KILLED_BY_MESSAGE = 86;

    List<Supplier<Health>> subscribe(JdbcStore store, Rabbit rabbit) {
        List<Supplier<Health>> parts = new ArrayList<>();
        for (Flow flow : Flow.values()) {
            Subscription.Builder builder = Subscription.builder(flow.name(folder.run()), store, rabbit)
                    .queue(flow.queue(folder.run()))
                    .concurrency(3)
                    .shareTransactions(flow == Flow.UNORDERED)
                    .prefetch(Flow.PREFETCH)
                    .retryDelays(Flow.FIRST_RETRY, Flow.SECOND_RETRY);
            MessageType<Note> type = flow.type(folder.run());
            if (flow == Flow.BATCHED) {
                builder.onBatch(type, this::handle);
            } else {
                builder.on(type, (delivery, transaction) -> {
                    if (delivery.payload().flow() == flow) {
                        handle(List.of(delivery), transaction);
                    } else {
                        Books.addResent(transaction, delivery.payload());
                    }
                });
            }
            parts.add((flow.isOrdered() ? builder.ordered() : builder).build().start()::health);
        }
        return parts;
    }

    private void handle(List<Delivery<Note>> deliveries, Connection transaction) throws Exception {
        while (deliveries.get(0).payload().flow() == Flow.ORDERED && folder.isStalled()) {
            Thread.sleep(20);
        }
        Books.addEffects(transaction, deliveries.stream().map(Delivery::payload).toList());
        for (Delivery<Note> delivery : deliveries) {
            Note note = delivery.payload();
            if (note.nature() == Note.Nature.KILLER) {
                Runtime.getRuntime().halt(KILLED_BY_MESSAGE);
            }
            boolean fails = switch (note.nature()) {
                case FAILS_ONCE -> delivery.attempt() <= 1;
                case FAILS_TWICE -> delivery.attempt() <= 2;
                case MENDABLE -> !Books.isMended(transaction, note);
                case MISWRITTEN -> true;
                default -> note.nature().neverSucceeds();
            };
            if (fails) {
                throw new IllegalStateException("It fails by its nature: " + note.nature());
            }
        }
    }
}
