package io.rabbitoutbox.systemtests.ordered;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import com.rabbitmq.client.AMQP;
import io.rabbitoutbox.Codec;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.subscription.PermanentFailure;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.WorkQueue;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Instances of one subscription that differ in their handlers or settings, as during a deploy. */
class RollingChangeTest {
    enum OldState {
        PLACED
    }

    enum NewState {
        PLACED,
        PAID
    }

    @AutoClose
    private final PlainClient client = new PlainClient();

    private final String queue = Service.unique("s");
    private final Exchange exchange = Exchange.topic(Service.unique("x"));
    private final List<String> handled = new CopyOnWriteArrayList<>();

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void whatOnlyTheNewVersionUnderstandsWaitsForIt(boolean ordered) throws Exception {
        try (Service service = new Service(Engine.H2)) {
            Duration[] ladder = Collections.nCopies(300, ofMillis(100)).toArray(Duration[]::new);
            Subscription.Builder old = service.subscription(queue)
                    .retryDelays(ladder)
                    .queue(WorkQueue.quorum(queue).boundTo(exchange, "added"))
                    .on(type("state", OldState.class), (delivery, transaction) -> handled.add(delivery.id()));
            Subscription.Builder updated = service.subscription(queue)
                    .retryDelays(ladder)
                    .on(type("state", NewState.class), (delivery, transaction) -> handled.add(delivery.id()))
                    .on(type("added", Integer.class), (delivery, transaction) -> handled.add(delivery.id()));
            service.start(ordered ? old.ordered() : old);
            client.publish(exchange.name(), "added", keyed("a0"), "1");
            client.publish(exchange.name(), "state", keyed("a1"), "\"PLACED\"");
            client.publish(exchange.name(), "state", keyed("b0"), "\"PAID\"");
            Service.eventually().until(() -> service.count("retried") + service.count("parked") >= 2);

            service.start(ordered ? updated.ordered() : updated);

            Service.eventually().untilAsserted(() -> assertThat(handled).containsExactlyInAnyOrder("a0", "a1", "b0"));
            assertThat(service.parked()).isEmpty();
            if (ordered) {
                assertThat(handled).containsSubsequence("a0", "a1");
            }
        }
    }

    @Test
    void whatNoVersionUnderstandsIsParkedWithItsCause() throws Exception {
        try (Service service = new Service(Engine.H2)) {
            service.start(service.subscription(queue)
                    .ordered()
                    .queue(WorkQueue.quorum(queue).boundTo(exchange, "added"))
                    .on(type("state", OldState.class), (delivery, transaction) -> {}));
            client.publish(exchange.name(), "added", keyed("a0"), "1");
            client.publish(exchange.name(), "state", keyed("b0"), "\"PAID\"");
            client.publish(exchange.name(), "state", keyed("c0"), "<xml/>");

            assertThat(service.awaitParked(3))
                    .extracting(ParkedMessage::messageId, ParkedMessage::cause, ParkedMessage::attempts)
                    .containsExactlyInAnyOrder(
                            tuple("a0", ParkCause.NO_HANDLER, 2),
                            tuple("b0", ParkCause.UNDECODABLE, 2),
                            tuple("c0", ParkCause.UNDECODABLE, 0));
        }
    }

    @Test
    void orderSurvivesHandoversBetweenInstancesWithAndWithoutABatchHandler() throws Exception {
        try (Service service = new Service(Engine.H2)) {
            List<Semaphore> allowed = List.of(new Semaphore(0), new Semaphore(0), new Semaphore(10_000));
            Subscription first = service.start(
                    gated(service, allowed.get(0)).onBatch(type("other", Integer.class), (all, transaction) -> {}));
            Subscription second = service.start(gated(service, allowed.get(1)));
            service.start(gated(service, allowed.get(2)));
            // Some stay in the queue, and would overtake the others if a consumer were cancelled before its channel
            // closes.
            publish(1100);

            closeAtWork(first, allowed.get(0));
            closeAtWork(second, allowed.get(1));

            Service.eventually().until(() -> handled.size() >= 1100);
            assertThat(handled).isEqualTo(Messages.labels("a", 1100));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"H2", "POSTGRES", "MARIADB"})
    void anotherPrefetchIsRefusedUntilItIsSafe(Engine engine) throws Exception {
        try (Service service = new Service(engine)) {
            Semaphore allowed = new Semaphore(0);
            Subscription first = service.start(gated(service, allowed).prefetch(20));
            assertRefused(gated(service, allowed).prefetch(30), "prefetch is 30", "20");
            publish(20);
            closeAtWork(first, allowed);
            awaitNoConsumer();

            // The returned messages are still in the queue.
            assertRefused(gated(service, allowed).prefetch(5), "prefetch is 5", "20");
            allowed.release(100);
            Subscription higher = service.start(gated(service, allowed).prefetch(30));
            Service.eventually().until(() -> handled.size() == 20);
            higher.close();
            awaitNoConsumer();
            service.start(gated(service, allowed).prefetch(5));

            assertThat(handled).isEqualTo(Messages.labels("a", 20));
        }
    }

    @Test
    void anInstanceThatIsNotOrderedIsRefused() {
        try (Service service = new Service(Engine.H2)) {
            service.start(gated(service, new Semaphore(0)));

            assertRefused(service.subscription(queue).onAny(Codec.text(), (delivery, transaction) -> {}), "x-");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"H2", "POSTGRES", "MARIADB"})
    void otherKeysOvertakeNoMessageThatIsHeldUnderItsOldKey(Engine engine) throws Exception {
        try (Service service = new Service(engine)) {
            Subscription old =
                    service.start(service.subscription(queue).ordered().onAny(Codec.text(), (delivery, transaction) -> {
                        throw new PermanentFailure("no");
                    }));
            Subscription updated = service.start(
                    gated(service, new Semaphore(100)).orderedBy(message -> "tenant/" + message.orderingKey()));
            client.publish("", queue, keyed("a0"), "");
            service.awaitParked(1);
            old.close();
            client.publish("", queue, keyed("a1"), "");

            Service.eventually()
                    .until(() ->
                            !handled.isEmpty() || updated.health().toString().contains("orderedBy"));
            service.parking.replay(ParkedFilter.all());

            Service.eventually().untilAsserted(() -> assertThat(handled).containsExactly("a0", "a1"));
        }
    }

    private Subscription.Builder gated(Service service, Semaphore allowed) {
        return service.subscription(queue).ordered().onAny(Codec.text(), (delivery, transaction) -> {
            allowed.acquire();
            handled.add(delivery.id());
        });
    }

    /** Closes an instance while it has a full prefetch, of which it handles one message. */
    private static void closeAtWork(Subscription instance, Semaphore allowed) throws InterruptedException {
        Service.eventually().until(allowed::hasQueuedThreads);
        Thread closer = new Thread(instance::close);
        closer.start();
        Service.eventually().until(() -> closer.getState() == Thread.State.TIMED_WAITING);
        allowed.release();
        closer.join();
    }

    private void awaitNoConsumer() {
        Service.eventually().until(() -> client.channel.consumerCount(queue) == 0);
    }

    private static void assertRefused(Subscription.Builder builder, String... words) {
        try (Subscription subscription = builder.build()) {
            assertThatThrownBy(() -> subscription.start().awaitReady(Service.TIMEOUT))
                    .isInstanceOf(SetupException.class)
                    .hasMessageContainingAll(words);
        }
    }

    private void publish(int count) throws Exception {
        for (String id : Messages.labels("a", count)) {
            client.channel.basicPublish("", queue, keyed(id).build(), id.getBytes(UTF_8));
        }
        client.channel.waitForConfirmsOrDie();
    }

    private <T> MessageType<T> type(String name, Class<T> payload) {
        return MessageType.of(exchange, name, Codec.json(payload));
    }

    private static AMQP.BasicProperties.Builder keyed(String id) {
        return PlainClient.withId(id).headers(Map.of("outbox-ordering-key", id.substring(0, 1)));
    }
}
