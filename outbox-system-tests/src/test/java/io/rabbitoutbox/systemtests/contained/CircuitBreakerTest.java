package io.rabbitoutbox.systemtests.contained;

import static io.rabbitoutbox.systemtests.support.Messages.firstArrivals;
import static io.rabbitoutbox.systemtests.support.Messages.labels;
import static io.rabbitoutbox.systemtests.support.Messages.numbered;
import static io.rabbitoutbox.systemtests.support.Messages.toQueue;
import static io.rabbitoutbox.systemtests.support.Service.eventually;
import static io.rabbitoutbox.systemtests.support.Service.unique;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.control.Control;
import io.rabbitoutbox.control.SubscriptionInfo;
import io.rabbitoutbox.subscription.Delivery;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import io.rabbitoutbox.topology.WorkQueue;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A subscription with a circuit breaker, through an outage of what it calls and through bad messages. Its ladder lasts 50 ms. */
class CircuitBreakerTest {
    private static final int FAILURES = 5;
    private static final int MESSAGES = Integer.getInteger("backlog", 120);

    private final String name = unique("breaker");
    private final List<String> handled = Collections.synchronizedList(new ArrayList<>());
    private final AtomicInteger failedCalls = new AtomicInteger();
    private volatile boolean away;

    @ParameterizedTest(name = "ordered and in batches: {0}")
    @ValueSource(booleans = {false, true})
    void outageLongerThanTheLadderParksNothing(boolean ordered) throws Exception {
        try (Service service = new Service(Engine.chosenOr(ordered ? Engine.MYSQL : Engine.POSTGRES));
                PlainClient client = new PlainClient()) {
            Control control = Control.of(service.store);
            Subscription.Builder builder = withBreaker(service).prefetch(20);
            Subscription subscription = service.start(
                    ordered
                            ? builder.ordered().onAnyBatch(Codec.text(), (batch, transaction) -> call(batch))
                            : builder.queue(WorkQueue.quorum(name).withDeliveryLimit(2))
                                    .onAny(Codec.text(), (delivery, transaction) -> call(List.of(delivery))));
            service.start(service.relay());
            away = true;

            service.enqueue(numbered(
                    MESSAGES, n -> toQueue(name, n % 20 + ":" + n / 20).withOrderingKey("key" + n % 20)));
            eventually().until(() -> control.subscriptions().get(0).state() == SubscriptionInfo.State.BREAKER_OPEN);
            service.awaitEmptyOutbox();
            for (int round = 0; round < Integer.getInteger("rounds", 2); round++) {
                int before = failedCalls.get();
                eventually().until(() -> failedCalls.get() >= before + 3);
            }

            assertThat(subscription.health().problems())
                    .anyMatch(problem -> problem.contains("circuit breaker is open"));
            assertThat(service.meters.get("outbox.breaker.open").gauge().value())
                    .isOne();
            eventually().until(() -> client.channel.consumerCount(name) == 0);
            away = false;
            eventually()
                    .atMost(ofSeconds(40 + MESSAGES / 100))
                    .until(() -> handled.size() + service.parked().size() == MESSAGES);
            assertThat(service.parked()).isEmpty();
            for (int key = 0; ordered && key < 20; key++) {
                assertThat(firstArrivals(handled, key + ":")).isEqualTo(labels(key + ":", MESSAGES / 20));
            }
            eventually()
                    .until(() -> subscription.health().isUp()
                            && control.subscriptions().get(0).state() == SubscriptionInfo.State.RUNNING);
        }
    }

    @Test
    void badMessagesOnAQuietQueueNeitherTripItWhenFewNorKeepItOpenWhenMany() {
        try (Service service = new Service(Engine.chosenOr(Engine.H2))) {
            Subscription subscription = service.start(
                    withBreaker(service).onAny(Codec.text(), (delivery, transaction) -> call(List.of(delivery))));
            service.start(service.relay());

            service.enqueue(numbered(FAILURES - 1, n -> toQueue(name, "bad")));
            service.awaitParked(FAILURES - 1);
            assertThat(subscription.health().isUp()).isTrue();

            service.enqueue(numbered(FAILURES - 1, n -> toQueue(name, "bad")));
            eventually().until(() -> !subscription.health().isUp());
            service.enqueue(toQueue(name, "good"));

            service.awaitParked(2 * (FAILURES - 1));
            assertThat(handled).containsExactly("good");
            eventually().until(() -> subscription.health().isUp());
        }
    }

    private Subscription.Builder withBreaker(Service service) {
        return service.subscription(name).circuitBreaker(FAILURES, ofMillis(300));
    }

    private void call(List<Delivery<String>> deliveries) throws IOException {
        if (away || deliveries.get(0).payload().equals("bad")) {
            failedCalls.incrementAndGet();
            throw new IOException("503");
        }
        deliveries.forEach(delivery -> handled.add(delivery.payload()));
    }
}
