package io.rabbitoutbox.systemtests.neverlost;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.GetResponse;
import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.amqp.Inspector;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.servers.Servers;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.WorkQueue;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What RabbitMQ and its client do that would lose or stall messages if the library did not allow for it. */
class BrokerPitfallsTest {
    @AutoClose
    private final PlainClient client = new PlainClient();

    @AutoClose
    private final Service service = new Service(Engine.H2);

    private final String queue = Service.unique("s");
    private final List<String> handled = new CopyOnWriteArrayList<>();

    @Test
    void headersThatTheClientWouldRefuseToReadStopNoConsumer() throws Exception {
        service.start(service.relay().declare(WorkQueue.quorum(queue)));
        String filler = "x".repeat(131_072 - 100);
        Object deep = "core";
        for (int level = 0; level < 2000; level++) {
            deep = List.of(deep);
        }
        // The broker adds x-death to this one, which then exceeds a frame.
        client.publish("", queue, PlainClient.withId("wide").expiration("0").headers(Map.of("filler", filler)), "");
        Service.eventually().until(() -> client.depth(queue + ".dead") == 1);
        client.publish("", queue, PlainClient.withId("deep").headers(Map.of("deep", deep)), "");
        client.publish("", queue, PlainClient.withId("plain"), "");

        service.start(failingOnce(queue));

        ParkedMessage wide = service.awaitParked(1).get(0);
        assertThat(service.parking.message(wide.id()).orElseThrow().headers()).containsEntry("filler", filler);
        Service.eventually().untilAsserted(() -> assertThat(handled).containsExactlyInAnyOrder("deep", "plain"));
    }

    @Test
    void aHeadersBindingAlsoMatchesNamesThatStartWithX() throws Exception {
        Exchange exchange = Exchange.headers(Service.unique("x"));
        service.start(
                service.relay().declare(WorkQueue.quorum(queue).boundToAll(exchange, Map.of("x-tenant", "ours"))));

        for (String tenant : List.of("ours", "theirs")) {
            service.enqueue(Messages.to(exchange, "", "").withId(tenant).withHeader("x-tenant", tenant));
        }

        assertThat(service.awaitParked(1).get(0).messageId()).isEqualTo("theirs");
        Service.eventually().until(() -> client.depth(queue) == 1);
    }

    @Test
    void aBrokerThatAllowsFewChannelsStillGetsTheMessagesOfEveryExchange() throws Exception {
        client.queue(queue, Map.of());
        for (int n = 0; n < 12; n++) {
            client.channel.exchangeDeclare(queue + n, "fanout");
            client.channel.queueBind(queue, queue + n, "");
        }
        Service narrow = service.twin(Rabbit.of(Servers.rabbit().uri() + "?channel_max=4"), pool -> {});
        service.enqueue(Messages.numbered(120, n -> Message.to(queue + n % 12, "", new byte[0])));

        narrow.start(narrow.relay().retryDelays());

        service.awaitEmptyOutbox();
        assertThat(client.depth(queue)).isEqualTo(120);
        assertThat(narrow.count("unknown")).isZero();
    }

    @Test
    void retriesThatHaveNowhereToGoDelayNoOtherSubscription() throws Exception {
        String retired = Service.unique("retired");
        service.start(failingOnce(retired)).close();
        client.channel.queueDelete(retired + ".due");
        // More than the 32 that a rung forwards at a time.
        for (int n = 0; n < 40; n++) {
            client.publish("", retired + ".retry.50ms", PlainClient.withId("orphan" + n), "");
        }
        service.start(failingOnce(queue));

        client.publish("", queue, PlainClient.withId("one"), "");

        Service.eventually().untilAsserted(() -> assertThat(handled).containsExactly("one"));
    }

    @Test
    void delayedMessagesThatRouteNowhereAreCapturedRatherThanJammingTheirRung() throws Exception {
        Exchange exchange = Exchange.direct(Service.unique("x")).withDelays(ofMillis(50));
        service.start(service.relay().declare(exchange));
        List<PlainClient.Got> got = client.listen(client.queueBoundTo(exchange.name(), "40"));

        service.enqueue(
                Messages.numbered(41, n -> Messages.to(exchange, "" + n, "").withDelay(ofMillis(50))));

        assertThat(service.awaitParked(40)).extracting(ParkedMessage::cause).containsOnly(ParkCause.CAPTURED);
        Service.eventually().until(() -> got.size() == 1);
    }

    /** The broker accepts a second declaration only with equal arguments, so that shows what a queue has. */
    @Test
    void aRungDeadLettersAtLeastOnceAndNeverExpires() throws Exception {
        service.start(failingOnce(queue));
        String rung = queue + ".retry.50ms";

        String declared = client.queue(
                rung,
                Map.of(
                        "x-queue-type",
                        "quorum",
                        "x-dead-letter-strategy",
                        "at-least-once",
                        "x-overflow",
                        "reject-publish",
                        "x-message-ttl",
                        50L,
                        "x-dead-letter-exchange",
                        "",
                        "x-dead-letter-routing-key",
                        queue + ".due",
                        "x-delivery-limit",
                        1_000_000_000));

        assertThat(declared).isEqualTo(rung);
    }

    @Test
    void twoReleasesWithDifferentLaddersRunSideBySide() throws Exception {
        service.start(failingOnce(queue));
        Subscription newer = service.start(failingOnce(queue).retryDelays(ofMillis(100)));

        for (String id : Messages.labels("m", 10)) {
            client.publish("", queue, PlainClient.withId(id), "");
        }

        Service.eventually()
                .untilAsserted(() -> assertThat(handled).containsExactlyInAnyOrderElementsOf(Messages.labels("m", 10)));
        assertThat(newer.health().isUp()).isTrue();
    }

    @Test
    void browsingOrLosingADeliveryManyTimesDeletesNothing() throws Exception {
        Exchange exchange = Exchange.topic(Service.unique("x"));
        service.start(service.relay()
                .declare(WorkQueue.quorum(queue).boundTo(exchange, "key"))
                .withoutCollector());

        for (String browsed : List.of(queue, queue + ".dead", exchange.name() + ".capture")) {
            client.publish("", browsed, PlainClient.withId("kept"), "");
            // RabbitMQ 4's default limit is 20.
            for (int n = 0; n < 25; n++) {
                GetResponse got =
                        Service.eventually().until(() -> client.channel.basicGet(browsed, false), Objects::nonNull);
                client.channel.basicReject(got.getEnvelope().getDeliveryTag(), true);
            }
            Service.eventually().until(() -> client.depth(browsed) == 1);
        }
    }

    @Test
    void aBrokenCaptureIsNoticedByTheReturn() throws Exception {
        Exchange exchange = Exchange.topic(Service.unique("x"));
        service.start(service.relay().declare(exchange)).close();
        client.channel.queueUnbind(exchange.name() + ".capture", exchange.name() + ".capture", "");
        service.start(service.relay().retryDelays());

        service.enqueue(Messages.to(exchange, "mistyped", ""));

        assertThat(service.awaitParked(1).get(0).cause()).isEqualTo(ParkCause.RETURNED);
    }

    @Test
    void theCopiesThatAFullQueueCausesTakeEffectOnceInAHealthyOne() throws Exception {
        MessageType<String> type = MessageType.of(Exchange.fanout(Service.unique("x")), "event", Codec.text());
        service.start(service.subscription(queue).on(type, (delivery, transaction) -> handled.add(delivery.id())));
        String full = client.queue(Service.unique("full"), Map.of("x-max-length", 0, "x-overflow", "reject-publish"));
        client.channel.queueBind(full, type.exchange().name(), "");
        service.start(service.relay().retryDelays());

        service.enqueue(type.message(""));

        Service.eventually().until(() -> service.count("duplicate") >= 3 && service.count("nacked") >= 4);
        assertThat(service.rows("outbox_message")).isOne();
        assertThat(handled).hasSize(1);
    }

    @Test
    void aRetryMovedBackByHandStartsAFreshLadder() throws Exception {
        List<Integer> attempts = new CopyOnWriteArrayList<>();
        service.start(
                service.subscription(queue).retryDelays(ofHours(1)).onAny(Codec.text(), (delivery, transaction) -> {
                    attempts.add(delivery.attempt());
                    throw new IOException();
                }));
        client.publish("", queue, PlainClient.withId("one"), "");
        GetResponse copy =
                Service.eventually().until(() -> client.channel.basicGet(queue + ".retry.1h", true), Objects::nonNull);

        client.publish("", queue, copy.getProps().builder(), "");

        Service.eventually().until(() -> service.count("retried") == 2);
        assertThat(attempts).containsExactly(1, 1);
    }

    /** As after an acknowledgement timeout, for which RabbitMQ 4.3 cancels the consumer and leaves its channel open. */
    @Test
    void aHandlerThatOutlivesItsCancelledConsumerAcksNothingOnTheNextOne() throws Exception {
        CountDownLatch running = new CountDownLatch(1);
        CountDownLatch replaced = new CountDownLatch(1);
        WorkQueue classic = WorkQueue.classic(queue);
        service.start(service.subscription(queue)
                .queue(classic)
                .concurrency(1)
                .onAny(Codec.text(), (delivery, transaction) -> {
                    running.countDown();
                    replaced.await();
                    handled.add(delivery.id());
                }));
        client.publish("", queue, PlainClient.withId("slow"), "");
        client.publish("", queue, PlainClient.withId("buffered"), "");
        running.await();

        client.channel.queueDelete(queue);
        Service.eventually()
                .until(() -> service.rabbit
                        .port(Inspector.class)
                        .depth(queue)
                        .filter(depth -> depth.consumers() == 1)
                        .isPresent());
        for (String id : List.of("slow", "next")) {
            client.publish("", queue, PlainClient.withId(id), "");
        }
        replaced.countDown();

        Service.eventually().until(() -> service.count("handled") == 2 && service.count("duplicate") == 1);
        assertThat(handled).containsExactly("slow", "next");
    }

    @Test
    void aQueueThatIsDeletedAndAtOnceDeclaredAgainIsStillConsumed() throws Exception {
        Map<String, Object> quorum = Map.of("x-queue-type", "quorum");
        client.queue(queue, quorum);
        service.start(service.subscription(queue)
                .queue(WorkQueue.existing(queue))
                .onAny(Codec.text(), (delivery, transaction) -> handled.add(delivery.id())));

        for (String id : List.of("first", "second")) {
            client.channel.queueDelete(queue);
            client.queue(queue, quorum);
            try (PlainClient publisher = new PlainClient()) {
                publisher.publish("", queue, PlainClient.withId(id), "");
            }

            Service.eventually().untilAsserted(() -> assertThat(handled).contains(id));
        }
    }

    private Subscription.Builder failingOnce(String name) {
        return service.subscription(name).onAny(Codec.text(), (delivery, transaction) -> {
            if (delivery.attempt() == 1) {
                throw new IOException();
            }
            handled.add(delivery.id());
        });
    }
}
