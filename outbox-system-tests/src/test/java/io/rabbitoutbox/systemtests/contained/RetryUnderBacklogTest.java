package io.rabbitoutbox.systemtests.contained;

import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.subscription.PermanentFailure;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A retry that is due goes ahead of a backlog, and the backlog still moves. */
class RetryUnderBacklogTest {
    private static final int MESSAGES = 240;

    private final String queue = Service.unique("s");
    private final List<String> calls = new CopyOnWriteArrayList<>();

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aRetryDoesNotWaitForThePrefetchedMessages(boolean ordered) throws Exception {
        CountDownLatch delivered = new CountDownLatch(1);
        try (Service service = new Service(Engine.H2);
                PlainClient client = new PlainClient()) {
            Subscription.Builder subscription = service.subscription(queue).concurrency(1);
            service.start((ordered ? subscription.ordered() : subscription)
                    .onAny(Codec.text(), (delivery, transaction) -> {
                        delivered.await();
                        calls.add(delivery.id());
                        if (calls.size() == 1) {
                            throw new IOException();
                        } else if (Collections.frequency(calls, "m0") == 1) {
                            Thread.sleep(50);
                        }
                    }));
            send(service, n -> "key" + n);
            Service.eventually().until(() -> client.depth(queue) == 0);
            delivered.countDown();

            Service.eventually().until(() -> service.count("handled") == MESSAGES);
            assertThat(calls.lastIndexOf("m0")).isBetween(1, MESSAGES / 2);
        }
    }

    @Test
    void aRetryDoesNotWaitForTheFollowersOfOtherHeldKeys() {
        AtomicBoolean broken = new AtomicBoolean(true);
        try (Service service = new Service(Engine.H2)) {
            service.start(service.subscription(queue)
                    .ordered()
                    .concurrency(1)
                    .onAny(Codec.text(), (delivery, transaction) -> {
                        if (broken.get()) {
                            throw new PermanentFailure("");
                        }
                        calls.add(delivery.id());
                        if (calls.size() == 1) {
                            throw new IOException();
                        } else if (Collections.frequency(calls, calls.get(0)) == 1) {
                            Thread.sleep(50);
                        }
                    }));
            send(service, n -> "key" + n % 3);
            service.awaitParked(3);
            Service.eventually().until(() -> service.monitor.backlog().held() == MESSAGES - 3);
            broken.set(false);

            service.parking.replay(ParkedFilter.all());

            Service.eventually().until(() -> service.count("handled") == MESSAGES);
            assertThat(calls.lastIndexOf(calls.get(0))).isBetween(1, MESSAGES / 3);
            for (int key = 0; key < 3; key++) {
                int own = key;
                assertThat(calls.stream()
                                .map(id -> Integer.parseInt(id.substring(1)))
                                .filter(n -> n % 3 == own))
                        .isSorted();
            }
        }
    }

    private void send(Service service, IntFunction<String> key) {
        service.enqueue(Messages.numbered(
                MESSAGES, n -> Messages.toQueue(queue, "").withId("m" + n).withOrderingKey(key.apply(n))));
        service.start(service.relay());
        service.awaitEmptyOutbox();
    }
}
