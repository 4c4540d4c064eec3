package io.rabbitoutbox.systemtests.setup;

import static io.rabbitoutbox.systemtests.support.PlainClient.withId;
import static io.rabbitoutbox.systemtests.support.Service.eventually;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.rabbitmq.client.AMQP;
import io.rabbitoutbox.Codec;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.subscription.Handler;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.WorkQueue;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Messages, exchanges and queues of programs that know nothing of the library. */
class OtherClientsTest {
    private final Service service = new Service(Engine.H2);
    private final PlainClient client = service.own(new PlainClient());
    private final String queue = Service.unique("q");
    private final String exchange = Service.unique("x");
    private final List<String> handled = new CopyOnWriteArrayList<>();

    record Order(String name) {}

    @AfterEach
    void close() {
        service.close();
    }

    @Test
    void aCompressedMessageKeepsItsBytesWhileItIsRetriedHeldAndParked() throws Exception {
        byte[] packed = gzip("Zoë".getBytes(ISO_8859_1));
        AtomicBoolean broken = new AtomicBoolean(true);
        List<byte[]> seen = new CopyOnWriteArrayList<>();
        service.start(service.subscription(queue)
                .ordered()
                .on(MessageType.of(Exchange.fanout(exchange), "name", Codec.text()), (delivery, transaction) -> {
                    seen.add(delivery.message().payload());
                    if (broken.get()) {
                        throw new IOException("broken");
                    }
                    handled.add(delivery.payload());
                }));
        for (String id : List.of("loose", "first", "second")) {
            Map<String, Object> key = id.equals("loose") ? Map.of() : Map.of("outbox-ordering-key", "k");
            publish("", withId(id).contentEncoding("gzip, ISO-8859-1").headers(key), packed);
        }

        for (ParkedMessage parked : service.awaitParked(2)) {
            assertThat(service.parking.message(parked.id()).orElseThrow().payload())
                    .isEqualTo(packed);
        }
        broken.set(false);
        service.parking.replay(ParkedFilter.all());

        eventually().untilAsserted(() -> assertThat(handled).containsExactly("Zoë", "Zoë", "Zoë"));
        assertThat(seen).hasSize(7).allSatisfy(bytes -> assertThat(bytes).isEqualTo(packed));
    }

    @Test
    void whatUnpacksBeyondTheLimitIsParkedAndABatchSharesTheLimit() throws Exception {
        JdbcStore small = JdbcStore.builder(service.pool).maxPayloadBytes(1000).build();
        List<Integer> batchSizes = new CopyOnWriteArrayList<>();
        client.channel.exchangeDeclare(exchange, "fanout", true);
        client.channel.queueBind(client.queue(queue, Map.of()), exchange, "");
        for (int i = 0; i < 9; i++) {
            publish("", withId("m" + i).contentEncoding("gzip"), gzip(new byte[i == 4 ? 1001 : 500]));
        }

        service.start(Subscription.builder(queue, small, service.rabbit)
                .queue(WorkQueue.existing(queue))
                .onAnyBatch(Codec.text(), (batch, transaction) -> batchSizes.add(batch.size())));

        assertThat(service.awaitParked(1).get(0).error()).contains("more than 1000 bytes (maxPayloadBytes)");
        eventually().until(() -> batchSizes.stream().mapToInt(size -> size).sum() == 8);
        assertThat(batchSizes).allMatch(size -> size <= 2);
    }

    @Test
    void cloudEventsTakeEffectOnceForEachSourceAndIdAndCanBeWritten() throws Exception {
        MessageType<Order> placed =
                MessageType.of(Exchange.fanout(exchange), "com.shop.placed", Codec.json(Order.class));
        service.start(service.subscription(queue)
                .concurrency(1)
                .on(
                        placed,
                        (delivery, transaction) -> handled.add(
                                delivery.id() + " " + delivery.payload().name()))
                .on(MessageType.of(placed.exchange(), "com.shop.paid", Codec.text()), noting("paid")));
        String structured = """
                {"specversion": "1.0", "id": "1", "source": "%s", "type": "com.shop.placed", "data": {"name": "Ada"}}""";
        AMQP.BasicProperties.Builder envelope = withId(null).contentType("application/cloudevents+json; charset=utf-8");
        Map<String, Object> binary = Map.of(
                "cloudEvents_specversion",
                "1.0",
                "cloudEvents_id",
                "1",
                "cloudEvents_source",
                "/a",
                "cloudEvents_type",
                "com.shop.placed");

        client.publish(exchange, "", withId(null).headers(binary), "{\"name\": \"Ada\"}");
        client.publish(exchange, "", envelope, structured.formatted("/a"));
        publish(
                "",
                envelope.contentEncoding("gzip"),
                gzip(structured.formatted("/b").getBytes(UTF_8)));
        eventually().untilAsserted(() -> assertThat(handled).containsExactly("/a 1 Ada", "/b 1 Ada"));

        List<PlainClient.Got> got = client.listen(client.queueBoundTo(exchange, ""));
        service.start(service.relay());
        service.enqueue(
                placed.asCloudEvent("/c").message(new Order("Bo")).withOrderingKey("k"),
                placed.asStructuredCloudEvent("/c").message(new Order("Cy")).withOrderingKey("k"));
        eventually().until(() -> got.size() == 2 && handled.size() == 4);
        List<String> ids =
                got.stream().map(one -> one.properties().getMessageId()).toList();
        assertThat(got.get(0).properties().getHeaders().get("cloudEvents:id")).hasToString(ids.get(0));
        assertThat(got.get(1).text()).contains("\"id\":\"" + ids.get(1) + "\"");
        assertThat(handled).endsWith(ids.get(0) + " Bo", ids.get(1) + " Cy");
    }

    @Test
    void aDeadLetterThatIsMovedBackFindsItsHandlerAlsoForARetry() throws Exception {
        String dead = client.queue();
        client.channel.exchangeDeclare(exchange, "topic", true);
        client.channel.queueBind(client.queue(queue, deadLetteringTo(dead)), exchange, "#");
        client.publish(exchange, "paid", withId("id"), "moved");
        client.channel.basicReject(
                client.channel.basicGet(queue, false).getEnvelope().getDeliveryTag(), false);
        List<PlainClient.Got> got = client.listen(dead);
        eventually().until(() -> got.size() == 1);
        service.start(service.subscription(queue)
                .queue(WorkQueue.existing(queue))
                .on(MessageType.of(Exchange.existing(exchange), "placed", Codec.text()), noting("placed"))
                .on(MessageType.of(Exchange.existing(exchange), "paid", Codec.text()), (delivery, transaction) -> {
                    if (delivery.attempt() == 1) {
                        throw new IOException("once");
                    }
                    handled.add("paid " + delivery.payload());
                }));

        client.publish("", queue, got.get(0).properties().builder(), got.get(0).text());

        eventually().untilAsserted(() -> assertThat(handled).containsExactly("paid moved"));
    }

    @Test
    void anExistingQueueDeadLettersWhatHasNoIdAndOnlyThat() throws Exception {
        String dead = client.queue();
        client.queue(queue, deadLetteringTo(dead));
        List<PlainClient.Got> got = client.listen(dead);
        for (int i = 0; i < 20; i++) {
            client.publish("", queue, withId(i % 4 == 0 ? null : "m" + i), "m" + i);
        }

        service.start(
                service.subscription(queue).queue(WorkQueue.existing(queue)).onAny(Codec.text(), noting("")));

        assertThat(service.awaitParked(5)).allMatch(parked -> parked.cause() == ParkCause.NO_ID);
        eventually()
                .untilAsserted(() ->
                        assertThat(PlainClient.texts(got)).containsExactlyInAnyOrder("m0", "m4", "m8", "m12", "m16"));
        eventually().until(() -> handled.size() == 15);
    }

    @Test
    void aDeadLetterExchangeThatLeadsBackMakesNoLoop() throws Exception {
        client.queue(queue, deadLetteringTo(queue));
        client.publish("", queue, withId(null), "round");
        Subscription subscription = service.start(service.subscription(queue)
                .concurrency(1)
                .queue(WorkQueue.existing(queue))
                .onAny(Codec.text(), noting("")));
        eventually().until(() -> service.parked().size() >= 2);

        client.publish("", queue, withId("last"), "last");
        eventually().until(() -> handled.size() == 1);
        subscription.close();

        assertThat(service.parked()).hasSize(2);
        assertThat(client.depth(queue)).isZero();
    }

    @Test
    void aSharedExchangeThatWeDeclareFirstSuitsAPlainDeclarationAndLosesNothingMeanwhile() throws Exception {
        Exchange shared = Exchange.topic(exchange).shared();
        service.start(service.relay()
                .declare(shared)
                .retryDelays(Collections.nCopies(400, ofMillis(100)).toArray(Duration[]::new)));
        service.enqueue(Messages.to(shared, "k", "early"));
        eventually().until(() -> service.rows("outbox_relay_hold") == 1);

        client.channel.exchangeDeclare(exchange, "topic", true);
        List<PlainClient.Got> got = client.listen(client.queueBoundTo(exchange, "k"));

        eventually().untilAsserted(() -> assertThat(PlainClient.texts(got)).containsExactly("early"));
    }

    @Test
    void aSharedExchangeThatOthersDeclareFirstIsTakenUnlessItsTypeDiffers() throws Exception {
        client.channel.exchangeDeclare(exchange, "topic", true);
        Exchange capturing = Exchange.topic(Service.unique("capturing"));
        service.start(service.relay().declare(capturing)).close();

        assertThatThrownBy(() -> service.start(subscriptionTo(Exchange.topic(exchange))))
                .hasMessageContaining("add shared()");
        assertThatThrownBy(() ->
                        service.start(subscriptionTo(Exchange.direct(exchange).shared())))
                .isInstanceOf(SetupException.class)
                .hasMessageContaining("'type'");
        service.start(service.relay().declare(Exchange.topic(exchange).shared()).declare(capturing.shared()));
        service.enqueue(Messages.to(capturing.shared(), "unbound", ""));

        assertThat(service.awaitParked(1).get(0).cause()).isEqualTo(ParkCause.CAPTURED);
    }

    private Subscription.Builder subscriptionTo(Exchange described) {
        return service.subscription(queue).on(MessageType.of(described, "k", Codec.text()), noting(""));
    }

    private Handler<String> noting(String handler) {
        return (delivery, transaction) -> handled.add(handler + " " + delivery.payload());
    }

    private void publish(String key, AMQP.BasicProperties.Builder properties, byte[] body) throws Exception {
        client.channel.basicPublish(exchange, key, properties.build(), body);
        client.channel.waitForConfirmsOrDie(Service.TIMEOUT.toMillis());
    }

    private static Map<String, Object> deadLetteringTo(String queue) {
        return Map.of("x-dead-letter-exchange", "", "x-dead-letter-routing-key", queue);
    }

    private static byte[] gzip(byte[] bytes) throws IOException {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(packed)) {
            out.write(bytes);
        }
        return packed.toByteArray();
    }
}
