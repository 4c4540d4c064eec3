package io.rabbitoutbox.systemtests.contained;

import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.subscription.Delivery;
import io.rabbitoutbox.subscription.Inbox;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import io.rabbitoutbox.topology.WorkQueue;
import java.io.IOException;
import java.sql.Connection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Batches stay batches. */
class BatchTest {
    @AutoClose
    private final PlainClient client = new PlainClient();

    private final String queue = Service.unique("s");
    private final List<List<String>> batches = new CopyOnWriteArrayList<>();
    private final CountDownLatch delivered = new CountDownLatch(1);

    @Test
    void aDuplicateOfAMessageInARunningBatchLeavesItsOwnBatchWhole() throws Exception {
        CountDownLatch slow = new CountDownLatch(1);
        try (Service service = new Service(Engine.H2)) {
            service.start(service.subscription(queue)
                    .concurrency(2)
                    .onAnyBatch(Codec.text(), (deliveries, transaction) -> {
                        note(deliveries);
                        (deliveries.get(0).id().equals("slow") ? slow : delivered).await();
                    }));
            occupyWorkers("slow", "first");
            publish(Messages.labels("a", 20));
            publish(List.of("slow"));
            publish(Messages.labels("b", 20));
            release();

            Service.eventually().until(() -> service.count("handled") == 41);
            assertThat(batches).hasSizeLessThan(6);
            slow.countDown();
            Service.eventually().until(() -> service.count("handled") == 42 && service.count("duplicate") == 1);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"H2", "POSTGRES", "MARIADB"})
    void anIdThatAnotherInstanceIsBusyWithHoldsBackOnlyItsKey(Engine engine) throws Exception {
        try (Service service = new Service(engine);
                Inbox inbox = Inbox.of(queue, service.store);
                Connection other = service.begin()) {
            inbox.runOnce(other, "k1", () -> {});
            service.start(service.subscription(queue)
                    .ordered()
                    .concurrency(1)
                    .onAnyBatch(Codec.text(), (deliveries, transaction) -> {
                        note(deliveries);
                        delivered.await();
                    }));
            occupyWorkers("first");
            publish(Messages.labels("a", 20));
            publish(Messages.labels("k", 3));
            publish(Messages.labels("b", 20));
            release();

            Service.eventually().until(() -> service.rows("outbox_inbox") == 42);
            assertThat(batches).hasSizeLessThan(5);
            other.rollback();
            Service.eventually().until(() -> service.rows("outbox_inbox") == 44);
            assertThat(batches.stream().flatMap(List::stream).filter(id -> id.startsWith("k")))
                    .containsExactly("k0", "k1", "k2");
        }
    }

    @Test
    void replayedMessagesComeInBatchesInWhichABadOneFailsAlone() throws Exception {
        AtomicBoolean broken = new AtomicBoolean(true);
        try (Service service = new Service(Engine.POSTGRES)) {
            service.start(service.subscription(queue)
                    .retryDelays()
                    .onAnyBatch(Codec.text(), (deliveries, transaction) -> {
                        if (broken.get()
                                || deliveries.stream()
                                        .anyMatch(delivery -> delivery.id().equals("m7"))) {
                            throw new IOException();
                        }
                        note(deliveries);
                    }));
            publish(Messages.labels("m", 80));
            service.awaitParked(80);
            broken.set(false);

            service.parking.replay(ParkedFilter.all());

            Service.eventually()
                    .until(() -> service.count("handled") == 79 && service.rows("outbox_subscription_hold") == 0);
            assertThat(service.awaitParked(1).get(0).messageId()).isEqualTo("m7");
            assertThat(batches).hasSizeLessThan(15);
        }
    }

    @Test
    void redeliveredMessagesComeInBatches() throws Exception {
        try (Service service = new Service(Engine.POSTGRES)) {
            client.queue(queue, Map.of());
            client.leaveAsRedelivered(queue, Messages.labels("m", 60));

            service.start(service.subscription(queue)
                    .queue(WorkQueue.existing(queue))
                    .concurrency(1)
                    .onAnyBatch(Codec.text(), (deliveries, transaction) -> {
                        note(deliveries);
                        delivered.await();
                    }));
            release();

            Service.eventually().until(() -> service.count("handled") == 60 && service.rows("outbox_suspect") == 0);
            assertThat(batches).hasSizeLessThan(10);
        }
    }

    private void note(List<Delivery<String>> deliveries) {
        batches.add(deliveries.stream().map(Delivery::id).toList());
    }

    private void occupyWorkers(String... ids) throws Exception {
        for (String id : ids) {
            publish(List.of(id));
            Service.eventually().until(() -> batches.contains(List.of(id)));
        }
    }

    private void release() {
        Service.eventually().until(() -> client.depth(queue) == 0);
        delivered.countDown();
    }

    /** The first letter of an id is its key. */
    private void publish(List<String> ids) throws Exception {
        for (String id : ids) {
            client.publish(
                    "", queue, PlainClient.withId(id).headers(Map.of("outbox-ordering-key", id.substring(0, 1))), "");
        }
    }
}
