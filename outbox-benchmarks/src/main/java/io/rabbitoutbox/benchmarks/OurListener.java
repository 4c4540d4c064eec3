package io.rabbitoutbox.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.subscription.RetryLater;
import io.rabbitoutbox.subscription.Subscription;
import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Arrays;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** A subscription with its default settings, which may be {@code ordered} or {@code shared}, or take a {@code batch}. */
final class OurListener implements Listener {
    static final String QUEUE = "bench.work";

    private final Rig rig;
    private final JdbcStore store;
    private final Rabbit rabbit;
    private @Nullable Subscription running;

    OurListener(Rig rig) {
        this.rig = rig;
        store = Stores.of(rig);
        rabbit = Rabbit.of(rig.amqpUri());
        try (Subscription declaring = subscription(n -> {})) {
            declaring.start().awaitReady(Duration.ofSeconds(30));
        }
    }

    @Override
    public String queue() {
        return rig.settings.is("ordered") ? "bench.ordered" : QUEUE;
    }

    @Override
    public void start(IntConsumer handled) {
        running = subscription(handled).start();
    }

    private Subscription subscription(IntConsumer handled) {
        Subscription.Builder builder =
                Subscription.builder(queue(), store, rabbit).shareTransactions(rig.settings.is("shared"));
        if (rig.settings.is("ordered")) {
            builder.ordered();
        }
        if (rig.settings.values().containsKey("concurrency")) {
            builder.concurrency(rig.settings.number("concurrency", 0));
        }
        if (rig.settings.is("limits")) {
            builder.circuitBreaker().handlerTimeout(Duration.ofMinutes(1));
        }
        if (rig.settings.is("batch")) {
            return builder.onAnyBatch(Codec.bytes(), (deliveries, transaction) -> {
                        int[] numbers = deliveries.stream()
                                .mapToInt(delivery -> Event.numberIn(delivery.payload()))
                                .toArray();
                        insertOrders(transaction, numbers);
                        Arrays.stream(numbers).forEach(handled);
                    })
                    .build();
        } else if (rig.settings.is("gzip")) {
            // The codec for bytes would leave them packed.
            return builder.onAny(
                            Codec.text(),
                            (delivery, transaction) -> handle(delivery.payload().getBytes(UTF_8), transaction, handled))
                    .build();
        }
        boolean failFirst = rig.settings.is("failFirst");
        boolean retryLater = rig.settings.is("retryLater");
        return builder.onAny(Codec.bytes(), (delivery, transaction) -> {
                    if (failFirst && delivery.attempt() == 1) {
                        throw new IOException("The first attempt fails");
                    } else if (retryLater && delivery.attempt() == 1) {
                        throw new RetryLater(Duration.ofMillis(50), "The first attempt asks for a retry");
                    }
                    handle(delivery.payload(), transaction, handled);
                })
                .build();
    }

    private static void handle(byte[] payload, Connection transaction, IntConsumer handled) throws SQLException {
        int n = Event.numberIn(payload);
        Rig.insertOrder(transaction, n);
        handled.accept(n);
    }

    private static void insertOrders(Connection transaction, int[] numbers) throws SQLException {
        try (PreparedStatement insert =
                transaction.prepareStatement(Rig.INSERT_ORDER + ", (?, 'an order')".repeat(numbers.length - 1))) {
            for (int i = 0; i < numbers.length; i++) {
                insert.setLong(i + 1, numbers[i]);
            }
            insert.executeUpdate();
        }
    }

    @Override
    public void close() throws IOException {
        if (running != null) {
            running.close();
        }
        rabbit.close();
        rig.queues.delete(queue());
    }
}
