package io.rabbitoutbox.systemtests.bounded;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.rabbitoutbox.Codec;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.WorkQueue;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;

/** Subscriptions with default settings, whose handlers are slower than the broker, on backlogs larger than the heap. */
final class SlowSubscriptions {
    static final int HANDLED = 700 + 5 * 140 + 20 * 40;

    private enum Kind {
        BATCH,
        ORDERED,
        PLAIN
    }

    private final JdbcStore store;
    private final Rabbit rabbit;
    private final PlainClient client;

    private SlowSubscriptions(JdbcStore store, Rabbit rabbit, PlainClient client) {
        this.store = store;
        this.rabbit = rabbit;
        this.client = client;
    }

    public static void main(String[] arguments) throws Exception {
        try (HikariDataSource pool = SmallHeap.pool();
                Rabbit rabbit = SmallHeap.rabbit();
                PlainClient client = new PlainClient(SmallHeap.brokerUri())) {
            SlowSubscriptions service = new SlowSubscriptions(JdbcStore.of(pool), rabbit, client);
            Map<String, Object> smallHeaders = new HashMap<>();
            IntStream.range(0, 2000).forEach(n -> smallHeaders.put("h" + n, n));
            service.handle(Kind.BATCH, 1, 700, smallHeaders, 0);
            service.handle(Kind.ORDERED, 5, 140, Map.of("outbox-ordering-key", "k"), 200_000);
            service.handle(Kind.PLAIN, 20, 40, Map.of(), 200_000);
        }
    }

    private void handle(Kind kind, int subscriptions, int messages, Map<String, Object> headers, int bytes)
            throws Exception {
        MessageType<byte[]> type = MessageType.of(Exchange.fanout(Service.unique("x")), "large", Codec.bytes());
        rabbit.ports().declare(type.exchange());
        List<WorkQueue> queues = IntStream.range(0, subscriptions)
                .mapToObj(n -> WorkQueue.classic(Service.unique("s")).boundTo(type.exchange(), ""))
                .toList();
        queues.forEach(queue -> rabbit.ports().declare(queue, kind == Kind.ORDERED));
        for (int n = 0; n < messages; n++) {
            client.channel.basicPublish(
                    type.exchange().name(),
                    "large",
                    PlainClient.withId("" + n).headers(headers).build(),
                    new byte[bytes]);
        }
        client.channel.waitForConfirmsOrDie();

        CountDownLatch piledUp = new CountDownLatch(1);
        List<List<Integer>> handled = new ArrayList<>();
        List<Subscription> started = new ArrayList<>();
        try {
            for (WorkQueue queue : queues) {
                List<Integer> ids = new CopyOnWriteArrayList<>();
                handled.add(ids);
                started.add(subscription(kind, queue, type, piledUp, ids).start());
            }
            for (WorkQueue queue : queues) {
                Service.eventually().until(() -> client.depth(queue.name()) < messages);
            }
            Thread.sleep(1500);
            piledUp.countDown();
            Service.eventually()
                    .atMost(Duration.ofSeconds(90))
                    .until(() -> handled.stream().allMatch(ids -> ids.size() >= messages));
        } finally {
            piledUp.countDown();
            started.parallelStream().forEach(Subscription::close);
        }
        for (WorkQueue queue : queues) {
            client.channel.queueDelete(queue.name());
        }
        if (kind == Kind.ORDERED) {
            assertThat(handled).allSatisfy(ids -> assertThat(ids).isSorted());
        }
    }

    private Subscription subscription(
            Kind kind, WorkQueue queue, MessageType<byte[]> type, CountDownLatch piledUp, List<Integer> ids) {
        Subscription.Builder builder =
                Subscription.builder(queue.name(), store, rabbit).queue(queue).retryDelays();
        if (kind == Kind.BATCH) {
            return builder.onBatch(type, (batch, transaction) -> {
                        piledUp.await();
                        batch.forEach(delivery -> ids.add(Integer.valueOf(delivery.id())));
                    })
                    .build();
        }
        return (kind == Kind.ORDERED ? builder.ordered() : builder)
                .on(type, (delivery, transaction) -> {
                    piledUp.await();
                    ids.add(Integer.valueOf(delivery.id()));
                })
                .build();
    }
}
