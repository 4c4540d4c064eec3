package io.rabbitoutbox.systemtests.setup;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.GetResponse;
import io.rabbitoutbox.Codec;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.servers.Servers;
import io.rabbitoutbox.subscription.Handler;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.Unroutable;
import io.rabbitoutbox.topology.WorkQueue;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Exchanges, queues and their arguments, and what the broker removes or cannot route. */
class TopologyTest {
    @AutoClose
    private final PlainClient client = new PlainClient();

    @AutoClose
    private final Service service = new Service(Engine.H2);

    private final List<String> handled = new CopyOnWriteArrayList<>();

    @Test
    void everyKindOfExchangeRoutesByItsBindingsAndCapturesTheRest() {
        Exchange direct = Exchange.direct(Service.unique("direct"));
        Exchange topic = Exchange.topic(Service.unique("topic"));
        Exchange fanout = Exchange.fanout(Service.unique("fanout"));
        Exchange headers = Exchange.headers(Service.unique("headers"));
        WorkQueue queue = WorkQueue.quorum(Service.unique("q"))
                .boundToAll(headers, Map.of("a", 1, "b", "x"))
                .boundToAny(headers, Map.of("c", 1, "d", 1));
        service.start(service.subscription("s")
                .queue(queue)
                .on(MessageType.of(direct, "key", Codec.text()), noting("direct"))
                .on(MessageType.of(topic, "order.#", Codec.text()), noting("pattern"))
                .on(MessageType.of(topic, "order.paid", Codec.text()), noting("exact"))
                .on(MessageType.of(fanout, "event", Codec.text()), noting("fanout"))
                .onAny(Codec.text(), noting("any")));
        service.start(service.relay().declare(direct, topic, fanout, headers));

        service.enqueue(
                Messages.to(direct, "key", "1"),
                Messages.to(topic, "order.eu.placed", "2"),
                Messages.to(topic, "order.paid", "3"),
                Messages.to(fanout, "", "4").withType("event"),
                Messages.to(headers, "", "5").withHeaders(Map.of("a", 1, "b", "x")),
                Messages.to(headers, "", "6").withHeader("d", 1),
                Messages.to(direct, "other", "lost"),
                Messages.to(topic, "user.new", "lost"),
                Messages.to(headers, "", "lost").withHeader("a", 1));

        assertThat(service.awaitParked(3)).extracting(ParkedMessage::cause).containsOnly(ParkCause.CAPTURED);
        Service.eventually()
                .untilAsserted(() -> assertThat(handled)
                        .containsExactlyInAnyOrder("direct 1", "pattern 2", "exact 3", "fanout 4", "any 5", "any 6"));
    }

    @Test
    void aCapturedMessageIsReplayedToItsExchangeEvenIfItExpiredOrHadNoId() throws Exception {
        Exchange exchange = Exchange.topic(Service.unique("x"));
        service.start(service.relay().declare(exchange).withoutCollector()).close();
        client.publish(exchange.name(), "a.b", PlainClient.withId("expired").expiration("1"), "expired");
        client.publish(exchange.name(), "a.b", new AMQP.BasicProperties.Builder(), "anonymous");
        client.publish(exchange.name(), "a.b", PlainClient.withId("twice"), "twice");
        client.publish(exchange.name(), "a.b", PlainClient.withId("twice"), "twice");
        client.publish(exchange.name(), "a.b", PlainClient.withId("twice"), "same id");
        Service.eventually().until(() -> client.depth(exchange.name() + ".capture.dead") == 1);

        service.start(service.relay().declare(exchange));
        assertThat(service.awaitParked(4))
                .extracting(ParkedMessage::cause, ParkedMessage::exchange, ParkedMessage::routingKey)
                .containsOnly(tuple(ParkCause.CAPTURED, exchange.name(), "a.b"));
        List<PlainClient.Got> got = client.listen(client.queueBoundTo(exchange.name(), "a.*"));
        service.parking.replay(ParkedFilter.all());

        Service.eventually()
                .untilAsserted(() -> assertThat(PlainClient.texts(got))
                        .containsExactlyInAnyOrder("expired", "anonymous", "twice", "same id"));
    }

    @Test
    void aDiscardingExchangeDropsTheUnroutableAndCountsIt() {
        Exchange exchange = Exchange.topic(Service.unique("x")).withUnroutable(Unroutable.DISCARD);
        service.start(service.relay().declare(exchange).retryDelays());
        service.enqueue(Messages.to(exchange, "nobody", "").withOrderingKey("k"));

        service.awaitEmptyOutbox();
        assertThat(service.parked()).isEmpty();
        assertThat(service.count("unroutable.discarded")).isOne();
    }

    @Test
    void aClassicQueueDeliversByPriority() throws Exception {
        WorkQueue queue = WorkQueue.classic(Service.unique("q")).withMaxPriority(5);
        service.start(service.relay().declare(queue));
        service.enqueue(
                Messages.toQueue(queue.name(), "low"),
                Messages.toQueue(queue.name(), "high").withPriority(5));
        service.awaitEmptyOutbox();

        service.start(service.subscription("s").queue(queue).concurrency(1).onAny(Codec.text(), noting("got")));
        Service.eventually().untilAsserted(() -> assertThat(handled).containsExactly("got high", "got low"));
    }

    @Test
    void aQueueWithAMaximumLengthRefusesAndLosesNothing() {
        WorkQueue queue = WorkQueue.quorum(Service.unique("q")).withMaxLength(2);
        service.start(service.relay().declare(queue).retryDelays());
        service.enqueue(Messages.numbered(
                20, n -> Messages.toQueue(queue.name(), "" + n).withOrderingKey("k")));
        Service.eventually().until(() -> service.count("nacked") > 0);

        service.start(service.subscription("s").queue(queue).concurrency(1).onAny(Codec.text(), noting("got")));
        Service.eventually().untilAsserted(() -> assertThat(handled).isEqualTo(Messages.labels("got ", 20)));
        assertThat(service.parked()).isEmpty();
    }

    @Test
    void whatTheBrokerRemovesIsParkedWithItsCauseAndCanBeReplayed() throws Exception {
        Exchange exchange = Exchange.direct(Service.unique("x"));
        Map<ParkCause, WorkQueue> queues = Map.of(
                ParkCause.EXPIRED, WorkQueue.quorum(Service.unique("q")).withTimeToLive(ofMillis(10)),
                ParkCause.OVERFLOW, WorkQueue.quorum(Service.unique("q")).withMaxLengthDroppingHead(1),
                ParkCause.DELIVERY_LIMIT, WorkQueue.quorum(Service.unique("q")).withDeliveryLimit(1));
        Relay.Builder relay = service.relay();
        queues.forEach((cause, queue) -> relay.declare(queue.boundTo(exchange, cause.name())));
        service.start(relay);
        queues.keySet().forEach(cause -> service.enqueue(Messages.to(exchange, cause.name(), "first")));
        service.enqueue(Messages.to(exchange, "OVERFLOW", "second"));
        service.awaitEmptyOutbox();
        for (int deliveries = 0; deliveries < 2; ) {
            GetResponse got =
                    client.channel.basicGet(queues.get(ParkCause.DELIVERY_LIMIT).name(), false);
            if (got != null) {
                client.channel.basicReject(got.getEnvelope().getDeliveryTag(), true);
                deliveries++;
            }
        }
        for (WorkQueue queue : queues.values()) {
            Service.eventually().until(() -> client.depth(queue.name() + ".dead") == 1);
        }

        queues.forEach((cause, queue) -> service.start(service.subscription(cause.name())
                .queue(queue)
                .on(MessageType.of(exchange, cause.name(), Codec.text()), noting(cause.name()))));
        assertThat(service.awaitParked(3))
                .allSatisfy(parked -> assertThat(parked)
                        .extracting(ParkedMessage::exchange, ParkedMessage::routingKey, ParkedMessage::subscription)
                        .containsExactly(
                                exchange.name(),
                                parked.cause().name(),
                                parked.cause().name()));
        service.parking.replay(ParkedFilter.all());

        Service.eventually()
                .untilAsserted(() -> assertThat(handled)
                        .containsExactlyInAnyOrder(
                                "EXPIRED first", "OVERFLOW first", "OVERFLOW second", "DELIVERY_LIMIT first"));
    }

    @Test
    void aClashNamesTheArgumentAndDeletesNothing() throws Exception {
        WorkQueue queue = WorkQueue.quorum(Service.unique("q"));
        service.start(service.relay().declare(queue));
        client.publish("", queue.name(), PlainClient.withId("1"), "waiting");

        assertThatThrownBy(() -> service.start(
                        service.subscription("s").queue(queue.withMaxLength(5)).onAny(Codec.text(), noting(""))))
                .isInstanceOf(SetupException.class)
                .hasMessageContainingAll(queue.name(), "x-max-length", "It was left as it is");
        assertThatThrownBy(() -> service.start(
                        service.subscription("s").queue(queue).ordered().onAny(Codec.text(), noting(""))))
                .isInstanceOf(SetupException.class);
        assertThatThrownBy(() -> service.start(service.relay().declare(Exchange.existing("absent-exchange"))))
                .hasMessageContaining("no exchange 'absent-exchange'");
        Service.eventually().until(() -> client.depth(queue.name()) == 1);
    }

    @Test
    void aClashOnAQueueWithTimeoutInItsNameStopsNothingElse() throws Exception {
        String clashing = client.queue(Service.unique("order-timeout"), Map.of());
        String other = client.queue();
        Relay relay = service.own(
                        service.relay().declare(WorkQueue.quorum(clashing)).build())
                .start();

        service.enqueue(Messages.toQueue(other, ""));

        assertThatThrownBy(() -> relay.awaitReady(Service.TIMEOUT)).isInstanceOf(SetupException.class);
        service.awaitEmptyOutbox();
        assertThat(client.depth(other)).isOne();
    }

    @Test
    void aStreamIsRefusedToASubscriptionButARelayMayPublishToIt() throws Exception {
        String stream = client.queue(Service.unique("stream"), Map.of("x-queue-type", "stream"));
        Service verifying =
                service.twin(Rabbit.builder(Servers.rabbit().uri()).verifyOnly().build(), pool -> {});
        client.queue(stream + ".dead", Map.of("x-queue-type", "quorum"));

        BiConsumer<Service, WorkQueue> assertRefused = (instance, queue) -> assertThatThrownBy(() ->
                        instance.start(instance.subscription("s").queue(queue).onAny(Codec.text(), noting(""))))
                .isInstanceOf(SetupException.class)
                .hasMessageContaining("is a stream");
        assertRefused.accept(service, WorkQueue.existing(stream));
        assertRefused.accept(verifying, WorkQueue.existing(stream));
        assertRefused.accept(verifying, WorkQueue.quorum(stream));

        service.start(service.relay().declare(WorkQueue.existing(stream)));
        service.enqueue(Messages.toQueue(stream, ""));
        service.awaitEmptyOutbox();
        assertThat(service.parked()).isEmpty();
    }

    @Test
    void anExistingQueueThatIsReplacedByAStreamIsNamed() throws Exception {
        String queue = client.queue();
        Subscription subscription = service.start(
                service.subscription("s").queue(WorkQueue.existing(queue)).onAny(Codec.text(), noting("")));

        client.channel.queueDelete(queue);
        client.queue(queue, Map.of("x-queue-type", "stream"));

        Service.eventually().until(() -> subscription.health().toString().contains("is a stream"));
    }

    private Handler<String> noting(String handler) {
        return (delivery, transaction) -> handled.add(handler + " " + delivery.payload());
    }
}
