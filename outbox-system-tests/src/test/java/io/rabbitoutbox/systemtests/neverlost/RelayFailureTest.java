package io.rabbitoutbox.systemtests.neverlost;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.monitor.HeldKey;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.Unroutable;
import io.rabbitoutbox.topology.WorkQueue;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** What the relay does when the broker does not take a message. */
class RelayFailureTest {
    private static final Map<String, Object> ROOM_FOR_ONE = Map.of("x-max-length", 1, "x-overflow", "reject-publish");

    @AutoClose
    private final PlainClient client = new PlainClient();

    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#DATABASES")
    void aReturnedMessageHoldsOnlyItsKeyAndGoesThroughOnceBound(Engine engine) throws Exception {
        try (Service service = new Service(engine)) {
            Exchange exchange = Exchange.direct(Service.unique("x")).withUnroutable(Unroutable.RETRY);
            service.start(service.relay()
                    .declare(exchange)
                    .retryDelays(Collections.nCopies(500, ofMillis(100)).toArray(Duration[]::new)));
            String queue = client.queueBoundTo(exchange.name(), "bound");
            List<PlainClient.Got> got = client.listen(queue);

            service.enqueue(
                    Messages.to(exchange, "unbound", "a0").withOrderingKey("a").withId("shared"),
                    Messages.to(exchange, "bound", "b0").withOrderingKey("A").withId("shared"),
                    Messages.to(exchange, "bound", "a1").withOrderingKey("a"));
            Service.eventually().until(() -> service.count("returned") >= 2);
            service.enqueue(
                    Messages.to(exchange, "bound", "a2").withOrderingKey("a"),
                    Messages.to(exchange, "bound", "b1").withOrderingKey("a "));

            Service.eventually()
                    .untilAsserted(() -> assertThat(PlainClient.texts(got)).containsExactly("b0", "b1"));
            Service.eventually()
                    .untilAsserted(() -> assertThat(service.monitor.heldKeys(10))
                            .extracting(
                                    HeldKey::subscription, HeldKey::orderingKey, HeldKey::messageId, HeldKey::waiting)
                            .containsExactly(tuple(null, "a", "shared", 3L)));
            client.channel.queueBind(queue, exchange.name(), "unbound");

            Service.eventually()
                    .untilAsserted(
                            () -> assertThat(PlainClient.texts(got)).containsExactly("b0", "b1", "a0", "a1", "a2"));
            Service.eventually().until(() -> service.rows("outbox_relay_hold") == 0);
        }
    }

    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#DATABASES")
    void aParkedMessageHoldsItsKeyAcrossRestartsUntilReplayedAheadOrDiscarded(Engine engine) throws Exception {
        try (Service service = new Service(engine)) {
            String queue = client.queue();
            String late = Service.unique("late");
            List<PlainClient.Got> got = client.listen(queue);
            Relay first = service.start(service.relay().retryDelays(ofMillis(10), ofMillis(10)));
            service.enqueue(
                    Message.to(late, queue, "a0".getBytes(UTF_8))
                            .withOrderingKey("a")
                            .withId("a0"),
                    Messages.toQueue(queue, "a1").withOrderingKey("a"),
                    Messages.toQueue("nowhere", "b0").withOrderingKey("b").withId("b0"),
                    Messages.toQueue(queue, "b1").withOrderingKey("b"),
                    Message.to(late, queue, "free".getBytes(UTF_8)).withId("free"));
            assertThat(service.awaitParked(3))
                    .extracting(
                            ParkedMessage::messageId,
                            ParkedMessage::cause,
                            ParkedMessage::attempts,
                            ParkedMessage::holdsKey)
                    .containsExactlyInAnyOrder(
                            tuple("a0", ParkCause.REJECTED, 3, true),
                            tuple("b0", ParkCause.RETURNED, 3, true),
                            tuple("free", ParkCause.REJECTED, 3, false));
            first.close();
            service.start(service.relay());
            service.enqueue(Messages.toQueue(queue, "a2").withOrderingKey("a"), Messages.toQueue(queue, "other"));
            Service.eventually()
                    .untilAsserted(() -> assertThat(PlainClient.texts(got)).containsExactly("other"));

            client.channel.exchangeDeclare(late, "fanout");
            client.channel.queueBind(queue, late, "");
            assertThat(service.parking
                            .replay(ParkedFilter.all().withExchange(late))
                            .count())
                    .isEqualTo(2);
            assertThat(service.parking.discard(ParkedFilter.all())).isOne();

            Service.eventually()
                    .untilAsserted(() -> assertThat(PlainClient.texts(got))
                            .containsExactlyInAnyOrder("other", "a0", "a1", "a2", "b1", "free")
                            .containsSubsequence("a0", "a1", "a2"));
            assertThat(got)
                    .extracting(message -> message.properties().getMessageId())
                    .contains("a0", "free");
            Service.eventually().until(() -> service.rows("outbox_relay_hold") == 0);
        }
    }

    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#DATABASES")
    void aFullQueueSpendsNoAttemptsAndKeepsTheOrder(Engine engine) throws Exception {
        try (Service service = new Service(engine)) {
            String full = client.queue(Service.unique("full"), ROOM_FOR_ONE);
            String roomy = client.queue();
            List<PlainClient.Got> followers = client.listen(roomy);
            service.start(service.relay().retryDelays());
            service.enqueue(
                    Messages.numbered(20, n -> Messages.toQueue(full, "k" + n).withOrderingKey("k")));
            service.enqueue(Messages.toQueue(roomy, "behind").withOrderingKey("k"), Messages.toQueue(roomy, "beside"));

            Service.eventually().until(() -> service.count("nacked") >= 4 && !followers.isEmpty());
            assertThat(PlainClient.texts(followers)).containsExactly("beside");
            List<PlainClient.Got> got = client.listen(full);

            Service.eventually()
                    .untilAsserted(() -> assertThat(PlainClient.texts(got)).isEqualTo(Messages.labels("k", 20)));
            Service.eventually().until(() -> followers.size() == 2);
            assertThat(service.parked()).isEmpty();
        }
    }

    @Test
    void aMessageThatClosesTheChannelIsChargedAlone() throws Exception {
        try (Service service = new Service(Engine.POSTGRES)) {
            String queue = client.queue();
            List<PlainClient.Got> got = client.listen(queue);
            service.enqueue(Messages.numbered(100, n -> switch (n) {
                case 30 -> Messages.toQueue(queue, "forged").withUserId("someone-else");
                case 60 -> Message.to("missing-exchange", "", new byte[0]);
                default -> Messages.toQueue(queue, "m" + n);
            }));
            // With no retry delays, a single wrong charge would park an innocent message.
            service.start(service.relay().retryDelays());

            service.awaitEmptyOutbox();
            assertThat(service.parked())
                    .extracting(ParkedMessage::error)
                    .satisfiesExactlyInAnyOrder(
                            error -> assertThat(error).contains("user_id"),
                            error -> assertThat(error).contains("no exchange 'missing-exchange'"));
            Service.eventually().until(() -> Set.copyOf(PlainClient.texts(got)).size() == 98);
            assertThat(got.size()).isLessThanOrEqualTo(98 + 30);
        }
    }

    @Test
    void whatWasDeclaredAndIsDeletedIsDeclaredAgain() throws Exception {
        try (Service service = new Service(Engine.H2)) {
            Exchange exchange = Exchange.fanout(Service.unique("x"));
            WorkQueue queue = WorkQueue.quorum(Service.unique("q")).boundTo(exchange, "");
            service.start(service.relay().declare(queue));
            client.channel.exchangeDelete(exchange.name());

            service.enqueue(Messages.to(exchange, "", "after"));

            List<PlainClient.Got> got = client.listen(queue.name());
            Service.eventually()
                    .untilAsserted(() -> assertThat(PlainClient.texts(got)).containsExactly("after"));
        }
    }

    @Test
    void afterAnExchangeIsDeletedEverySubscriptionBindsAgainBeforeTheNextMessage() throws Exception {
        try (Service service = new Service(Engine.H2)) {
            MessageType<String> type = MessageType.of(Exchange.fanout(Service.unique("x")), "event", Codec.text());
            service.start(service.relay().declare(type.exchange()).retryDelays());
            service.start(service.subscription(Service.unique("a")).on(type, (delivery, transaction) -> {}));
            service.start(service.subscription(Service.unique("b")).on(type, (delivery, transaction) -> {}));
            service.enqueue(type.message("before"));
            Service.eventually().until(() -> service.count("handled") == 2);

            client.channel.exchangeDelete(type.exchange().name());
            service.enqueue(type.message("after"));

            Service.eventually().until(() -> service.count("handled") == 4);
            assertThat(service.parked()).isEmpty();
        }
    }

    @Test
    void closingSendsWhatWasJustCommitted() throws Exception {
        try (Service service = new Service(Engine.POSTGRES)) {
            String queue = client.queue();
            Relay relay = service.start(service.relay());
            service.enqueue(
                    Messages.numbered(50, n -> Messages.toQueue(queue, "m").withOrderingKey("k")));
            relay.close();

            assertThat(service.rows("outbox_message")).isZero();
            assertThat(client.depth(queue)).isEqualTo(50);
            assertThat(relay.health().problems()).singleElement().asString().contains("closed");
        }
    }
}
