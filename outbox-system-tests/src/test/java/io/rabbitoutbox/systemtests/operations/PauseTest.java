package io.rabbitoutbox.systemtests.operations;

import static io.rabbitoutbox.systemtests.support.Messages.firstArrivals;
import static io.rabbitoutbox.systemtests.support.Messages.labels;
import static io.rabbitoutbox.systemtests.support.Messages.numbered;
import static io.rabbitoutbox.systemtests.support.Messages.toQueue;
import static io.rabbitoutbox.systemtests.support.Service.eventually;
import static io.rabbitoutbox.systemtests.support.Service.unique;
import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.actions.Actor;
import io.rabbitoutbox.control.Control;
import io.rabbitoutbox.control.SubscriptionInfo;
import io.rabbitoutbox.monitor.RelayInfo;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.subscription.Delivery;
import io.rabbitoutbox.subscription.PermanentFailure;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import io.rabbitoutbox.topology.WorkQueue;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Pausing and resuming, and running retries before their time. */
class PauseTest {
    private final String name = unique("pause");
    private final List<String> handled = new CopyOnWriteArrayList<>();
    private final Set<Integer> attempts = ConcurrentHashMap.newKeySet();

    @Test
    void pauseLetsTheRunningHandlerFinishAndHoldsInAllInstancesAndAcrossARestart() throws Exception {
        try (Service service = new Service(Engine.chosenOr(Engine.POSTGRES));
                PlainClient client = new PlainClient()) {
            Control control = Control.of(service.store);
            CountDownLatch running = new CountDownLatch(1);
            CountDownLatch finish = new CountDownLatch(1);
            AtomicBoolean refuses = new AtomicBoolean(true);
            Function<Service, Subscription> start = instance -> instance.start(instance.subscription(name)
                    .ordered()
                    .prefetch(10)
                    .onAny(Codec.text(), (delivery, transaction) -> {
                        if (delivery.payload().equals("parked") && refuses.get()) {
                            throw new PermanentFailure("not yet");
                        }
                        running.countDown();
                        finish.await();
                        note(delivery);
                    }));
            List<Subscription> instances = List.of(start.apply(service), start.apply(service.twin()));
            service.start(service.relay());
            service.enqueue(toQueue(name, "parked"));
            service.awaitParked(1);
            service.enqueue(numbered(30, n -> toQueue(name, "m" + n).withOrderingKey("key")));
            running.await();

            assertThat(List.of(control.by(Actor.named("Zoë").because("deploy")).pause(name), control.pause(name)))
                    .containsExactly(true, false);
            eventually()
                    .until(() -> instances.stream().allMatch(one -> one.health().isPaused()));
            finish.countDown();
            refuses.set(false);
            service.parking.replay(ParkedFilter.all());
            eventually().until(() -> client.channel.consumerCount(name) == 0);

            assertThat(instances).allMatch(one -> one.health().toString().equals("paused"));
            instances.forEach(Subscription::close);
            eventually().until(() -> control.subscriptions().get(0).instances().isEmpty());
            Subscription restarted = start.apply(service);
            assertThat(restarted.health().isPaused()).isTrue();
            assertThat(service.meters.get("outbox.subscription.paused").gauge().value())
                    .isOne();
            assertThat(control.subscriptions()).singleElement().satisfies(info -> {
                assertThat(info.state()).isEqualTo(SubscriptionInfo.State.PAUSED);
                assertThat(info.pause().who() + ": " + info.pause().reason()).isEqualTo("Zoë: deploy");
                assertThat(info.instances()).hasSize(1);
            });
            Thread.sleep(600);
            assertThat(client.channel.consumerCount(name)).isZero();
            assertThat(handled).containsExactly("m0");

            assertThat(List.of(control.resume(name), control.resume(name))).containsExactly(true, false);
            eventually().until(() -> handled.size() == 31);
            assertThat(firstArrivals(handled, "m")).isEqualTo(labels("m", 30));
            assertThat(attempts).containsExactly(1);
            assertThatThrownBy(() -> control.pause("misspelt")).hasMessageContaining(name);
        }
    }

    /** Each pause lets one handler finish, so without storing, the same messages would go back to the broker every time. */
    @Test
    void repeatedPausesReachNoDeliveryLimitAndMakeNoSuspect() throws Exception {
        try (Service service = new Service(Engine.chosenOr(Engine.MARIADB));
                PlainClient client = new PlainClient()) {
            Control control = Control.of(service.store);
            Semaphore permits = new Semaphore(0);
            AtomicLong suspects = new AtomicLong();
            Subscription subscription = service.start(service.subscription(name)
                    .queue(WorkQueue.quorum(name).withDeliveryLimit(1))
                    .concurrency(1)
                    .prefetch(8)
                    .onAny(Codec.text(), (delivery, transaction) -> {
                        suspects.addAndGet(service.rows("outbox_suspect"));
                        permits.acquire();
                        note(delivery);
                    }));
            service.start(service.relay());
            service.enqueue(numbered(40, n -> toQueue(name, "m" + n)));
            service.awaitEmptyOutbox();

            for (int pauses = 0; pauses < Integer.getInteger("pauses", 3); pauses++) {
                eventually().until(() -> permits.hasQueuedThreads() && client.channel.consumerCount(name) == 1);
                control.pause(name);
                eventually().until(() -> subscription.health().isPaused());
                permits.release();
                eventually().until(() -> client.channel.consumerCount(name) == 0);
                control.resume(name);
            }
            permits.release(40);

            eventually().until(() -> handled.size() + service.parked().size() == 40);
            assertThat(handled).containsExactlyInAnyOrderElementsOf(labels("m", 40));
            assertThat(attempts).containsExactly(1);
            assertThat(suspects).hasValue(0);
        }
    }

    @Test
    void pausedRelaysSendNothingAndThenEachMessageOnceAndInOrder() throws Exception {
        try (Service service = new Service(Engine.chosenOr(Engine.MYSQL));
                PlainClient client = new PlainClient()) {
            Control control = Control.of(service.store);
            String queue = client.queue();
            List<PlainClient.Got> got = client.listen(queue);
            Relay first = service.start(service.relay());
            AtomicInteger written = new AtomicInteger();

            control.pauseRelay();
            // The pause takes hold in the middle of a stream.
            while (!first.health().isPaused() || service.rows("outbox_message") < 100) {
                service.enqueue(numbered(
                        20, n -> toQueue(queue, "m" + written.getAndIncrement()).withOrderingKey("key")));
            }
            Relay second = service.start(service.relay());
            service.enqueue(toQueue(queue, "late"));
            Thread.sleep(600);

            assertThat(List.of(first, second))
                    .allMatch(relay -> relay.health().toString().equals("paused"));
            assertThat(service.monitor.relays()).hasSize(2).allMatch(relay -> relay.role() == RelayInfo.Role.PAUSED);
            assertThat(service.meters.get("outbox.relay.paused").gauge().value())
                    .isOne();
            assertThat(control.relayPause()).isPresent();
            assertThat(PlainClient.texts(got)).doesNotContain("late");

            control.resumeRelay();
            eventually().until(() -> PlainClient.texts(got).containsAll(List.of("late", "m" + (written.get() - 1))));
            assertThat(PlainClient.texts(got))
                    .filteredOn(text -> text.startsWith("m"))
                    .isEqualTo(labels("m", written.get()));
        }
    }

    @Test
    void retryNowRunsWhatWaitsInAHoldInARungAndInTheRelay() throws Exception {
        try (Service service = new Service(Engine.chosenOr(Engine.H2));
                PlainClient client = new PlainClient()) {
            Control control = Control.of(service.store, service.rabbit);
            service.start(service.subscription(name)
                    .ordered()
                    .retryDelays(ofHours(1))
                    .onAny(Codec.text(), (delivery, transaction) -> {
                        if (delivery.attempt() == 1) {
                            throw new IllegalStateException("not yet");
                        }
                        handled.add(delivery.payload() + " to "
                                + delivery.message().routingKey() + " at " + delivery.attempt());
                    }));
            service.start(service.relay().retryDelays(ofHours(1)));
            service.enqueue(
                    toQueue(name, "a").withOrderingKey("a"),
                    toQueue(name, "b").withOrderingKey("b"),
                    toQueue(name, "c"),
                    toQueue(name + "-later", "d"));
            eventually()
                    .until(() ->
                            service.count("retried") == 3 && service.rows("outbox_relay_hold WHERE attempts = 1") == 1);

            assertThat(control.retryNow(name, "a")).isOne();
            eventually().until(() -> handled.size() == 1);
            assertThat(control.retryNow(name)).isEqualTo(2);
            List<PlainClient.Got> got = client.listen(client.queue(name + "-later", Map.of()));
            assertThat(control.retryRelayNow()).isOne();

            eventually().until(() -> handled.size() == 3 && got.size() == 1);
            assertThat(handled)
                    .containsExactlyInAnyOrderElementsOf(Stream.of("a", "b", "c")
                            .map(text -> text + " to " + name + " at 2")
                            .toList());
            assertThat(client.depth(name + ".retry.1h")).isZero();
        }
    }

    private void note(Delivery<String> delivery) {
        attempts.add(delivery.attempt());
        handled.add(delivery.payload());
    }
}
