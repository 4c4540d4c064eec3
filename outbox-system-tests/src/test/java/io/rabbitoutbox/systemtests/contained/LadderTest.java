package io.rabbitoutbox.systemtests.contained;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.subscription.Delivery;
import io.rabbitoutbox.subscription.PermanentFailure;
import io.rabbitoutbox.subscription.RetryLater;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.WorkQueue;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Retries, and the ways into the parking table. */
class LadderTest {
    @AutoClose
    private final PlainClient client = new PlainClient();

    @AutoClose
    private final Service service = new Service(Engine.POSTGRES);

    private final String queue = Service.unique("s");

    @Test
    void aDelayThatTheHandlerChoseIsKeptInTheDatabaseForAnyInstance() throws Exception {
        List<Delivery<String>> attempts = new CopyOnWriteArrayList<>();
        List<Instant> times = new CopyOnWriteArrayList<>();
        Subscription first = service.start(service.subscription(queue).onAny(Codec.text(), (delivery, transaction) -> {
            attempts.add(delivery);
            times.add(Instant.now());
            throw new RetryLater(ofMillis(1234), "busy");
        }));
        Map<String, Object> headers = Map.of("tenant", "t1", "outbox-ordering-key", "k");
        client.publish("", queue, PlainClient.withId("m").headers(headers).correlationId("c"), "text");
        Service.eventually().until(() -> service.count("retried") > 0);
        first.close();
        assertThat(client.depth(queue)).isZero();

        Service other = service.twin();
        other.start(other.subscription(queue).onAny(Codec.text(), (delivery, transaction) -> {
            attempts.add(delivery);
            times.add(Instant.now());
        }));

        Service.eventually().until(() -> other.count("handled") == 1);
        assertThat(times.get(1)).isAfter(times.get(0).plusMillis(1230));
        assertThat(attempts.get(1).attempt()).isEqualTo(2);
        assertThat(attempts.get(1).message())
                .usingRecursiveComparison()
                .isEqualTo(attempts.get(0).message());
    }

    @Test
    void aRetryWaitsItsDelayReachesOnlyTheFailingSubscriptionAndLooksLikeTheOriginal() {
        MessageType<String> type = MessageType.of(Exchange.topic(Service.unique("x")), "a.b", Codec.text());
        List<Delivery<String>> attempts = new CopyOnWriteArrayList<>();
        List<Instant> times = new CopyOnWriteArrayList<>();
        service.start(service.subscription(queue + "-healthy").on(type, (delivery, transaction) -> {}));
        service.start(service.subscription(queue)
                .retryDelays(ofMillis(300), ofMillis(20), ofMillis(20), ofMillis(300))
                .on(type, (delivery, transaction) -> {
                    attempts.add(delivery);
                    times.add(Instant.now());
                    throw new StackOverflowError("deep \0 \uD83D" + "x".repeat(1 << 20));
                }));
        service.start(service.relay());
        service.enqueue(type.message("m")
                .withTimeToLive(ofMillis(200))
                .withPersistent(false)
                .withHeader("CC", List.of(queue)));

        ParkedMessage parked = service.awaitParked(1).get(0);
        assertThat(attempts).extracting(Delivery::attempt).containsExactly(1, 2, 3, 4, 5);
        assertThat(attempts.get(4).message())
                .usingRecursiveComparison()
                .isEqualTo(attempts.get(0).message());
        assertThat(times.get(1)).isAfter(times.get(0).plusMillis(295));
        assertThat(parked)
                .extracting(ParkedMessage::cause, ParkedMessage::attempts, ParkedMessage::routingKey)
                .containsExactly(ParkCause.EXHAUSTED, 5, "a.b");
        assertThat(parked.error())
                .startsWith("java.lang.StackOverflowError: deep")
                .hasSizeLessThanOrEqualTo(4000);
        Service.eventually()
                .untilAsserted(() -> assertThat(Stream.of("handled", "duplicate", "retried", "parked")
                                .map(service::count))
                        .containsExactly(1L, 0L, 4L, 1L));
    }

    @Test
    void rulesChooseTheLadderByExceptionType() throws Exception {
        Map<String, Exception> failures = Map.of(
                "default", new IllegalStateException(),
                "permanent", new IllegalStateException(new PermanentFailure("no")),
                "subclass", new NumberFormatException(),
                "cause", new IllegalStateException(new IOException()));
        service.start(service.subscription(queue)
                .parkOn(IllegalArgumentException.class)
                .retryOn(IOException.class, ofMillis(10), ofMillis(10), ofMillis(10))
                .onAny(Codec.text(), (delivery, transaction) -> {
                    throw failures.get(delivery.id());
                }));
        for (String id : failures.keySet()) {
            client.publish("", queue, PlainClient.withId(id), "");
        }

        assertThat(service.awaitParked(4))
                .extracting(ParkedMessage::messageId, ParkedMessage::cause, ParkedMessage::attempts)
                .containsExactlyInAnyOrder(
                        tuple("default", ParkCause.EXHAUSTED, 2),
                        tuple("permanent", ParkCause.PERMANENT, 1),
                        tuple("subclass", ParkCause.PERMANENT, 1),
                        tuple("cause", ParkCause.EXHAUSTED, 4));
    }

    @Test
    void foreignMessagesThatCannotBeHandledAreParkedWithTheReason() throws Exception {
        Exchange exchange = Exchange.fanout(Service.unique("x"));
        List<Integer> handled = new CopyOnWriteArrayList<>();
        service.start(service.subscription(queue)
                .on(
                        MessageType.of(exchange, "number", Codec.json(Integer.class)),
                        (delivery, transaction) -> handled.add(delivery.payload())));
        client.channel.basicPublish(exchange.name(), "number", null, "1".getBytes(UTF_8));
        client.publish(exchange.name(), "number", PlainClient.withId(""), "2");
        client.publish(exchange.name(), "number", PlainClient.withId("garbled"), "{");
        client.publish(exchange.name(), "un\0known", PlainClient.withId("unknown"), "3");
        for (Object forged : List.of("text", -1L, Map.of("failures", -5), new byte[1])) {
            client.publish(
                    exchange.name(),
                    "number",
                    PlainClient.withId("" + forged).headers(Map.of("outbox-retry", forged)),
                    "4");
        }

        assertThat(service.awaitParked(4))
                .extracting(ParkedMessage::cause)
                .containsExactlyInAnyOrder(
                        ParkCause.NO_ID, ParkCause.NO_ID, ParkCause.UNDECODABLE, ParkCause.NO_HANDLER);
        long unknown = service.parking
                .list(ParkedFilter.all().withCause(ParkCause.NO_HANDLER), 1)
                .get(0)
                .id();
        assertThat(service.parking.message(unknown).orElseThrow().routingKey()).isEqualTo("un\0known");
        Service.eventually().untilAsserted(() -> assertThat(handled).containsExactly(4, 4, 4, 4));
    }

    @Test
    void anExistingQueueWithNoDeadLetterExchangeGetsRetriesParkingAndReplayWithoutARelay() throws Exception {
        client.queue(queue, Map.of());
        List<Integer> attempts = new CopyOnWriteArrayList<>();
        service.start(service.subscription("adopter")
                .queue(WorkQueue.existing(queue))
                .onAny(Codec.text(), (delivery, transaction) -> {
                    attempts.add(delivery.attempt());
                    if (attempts.size() < 4) {
                        throw new IOException();
                    }
                }));
        client.publish("", queue, PlainClient.withId("one"), "");
        service.awaitParked(1);
        service.parking.replay(ParkedFilter.all());

        Service.eventually().until(() -> service.count("handled") == 1);
        assertThat(attempts).containsExactly(1, 2, 1, 2);
        assertThat(service.column("SELECT message_id FROM outbox_inbox")).containsExactly("one");
    }

    @Test
    void aRetryComesBackWhileTheWorkQueueIsFull() throws Exception {
        CountDownLatch full = new CountDownLatch(1);
        CountDownLatch retried = new CountDownLatch(1);
        service.start(service.subscription(queue)
                .queue(WorkQueue.quorum(queue).withMaxLength(1))
                .prefetch(2)
                .onAny(Codec.text(), (delivery, transaction) -> {
                    if (!delivery.id().equals("failing")) {
                        retried.await();
                    } else if (delivery.attempt() == 1) {
                        full.await();
                        throw new IOException();
                    } else {
                        retried.countDown();
                    }
                }));
        client.publish("", queue, PlainClient.withId("failing"), "");
        service.start(service.relay());
        Service.eventually().until(() -> {
            service.enqueue(Messages.toQueue(queue, ""));
            return service.count("nacked") > 0;
        });

        full.countDown();

        assertThat(retried.await(Service.TIMEOUT.toSeconds(), TimeUnit.SECONDS)).isTrue();
    }

    @Test
    void aDeletedRungOrQueueIsDeclaredAgainAndNothingIsLostOrRepeated() throws Exception {
        List<String> attempts = new CopyOnWriteArrayList<>();
        Subscription subscription =
                service.start(service.subscription(queue).onAny(Codec.text(), (delivery, transaction) -> {
                    attempts.add(delivery.id() + delivery.attempt());
                    if (delivery.attempt() == 1) {
                        throw new IOException();
                    }
                }));
        client.channel.queueDelete(queue + ".retry.50ms");
        client.publish("", queue, PlainClient.withId("a"), "");
        Service.eventually().until(() -> service.count("handled") == 1);

        client.channel.queueDelete(queue);
        client.channel.queueDelete(queue + ".due");
        service.start(service.relay());
        service.enqueue(Messages.toQueue(queue, "").withId("b"));

        Service.eventually().until(() -> service.count("handled") == 2);
        assertThat(attempts).containsExactly("a1", "a2", "b1", "b2");
        Service.eventually().until(() -> subscription.health().isUp());
    }

    @Test
    void aMessageWhoseHeadersLeaveNoRoomForARetryIsParkedWhole() throws Exception {
        client.queue(queue, Map.of());
        service.start(service.subscription("s")
                .queue(WorkQueue.existing(queue))
                .onAny(Codec.text(), (delivery, transaction) -> {
                    if (delivery.id().equals("huge") || delivery.attempt() == 1) {
                        throw new IOException();
                    }
                }));
        String filler = "x".repeat(131_072 - 150);
        client.publish("", queue, PlainClient.withId("huge").headers(Map.of("filler", filler)), "");
        client.publish("", queue, PlainClient.withId("small"), "");

        ParkedMessage parked = service.awaitParked(1).get(0);
        assertThat(service.parking.message(parked.id()).orElseThrow().headers()).containsEntry("filler", filler);
        Service.eventually().until(() -> service.count("handled") == 1);
    }

    @Test
    void closingWaitsForTheRunningHandlerAndReturnsTheRestUncharged() throws Exception {
        CountDownLatch running = new CountDownLatch(1);
        List<Integer> attempts = new CopyOnWriteArrayList<>();
        Supplier<Subscription.Builder> slow =
                () -> service.subscription(queue).concurrency(1).onAny(Codec.text(), (delivery, transaction) -> {
                    attempts.add(delivery.attempt());
                    running.countDown();
                    Thread.sleep(100);
                });
        Subscription first = service.start(slow.get());
        for (int n = 0; n < 10; n++) {
            client.publish("", queue, PlainClient.withId("m" + n), "");
        }
        running.await();
        first.close();
        assertThat(service.rows("outbox_inbox")).isEqualTo(attempts.size());

        service.start(slow.get());
        Service.eventually().until(() -> service.count("handled") == 10);
        assertThat(attempts).hasSize(10).containsOnly(1);
        assertThat(service.count("duplicate")).isZero();
    }
}
