package io.rabbitoutbox.systemtests.storedformat;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.monitor.Backlog;
import io.rabbitoutbox.monitor.HeldKey;
import io.rabbitoutbox.monitor.ScheduledMessage;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.servers.Servers;
import io.rabbitoutbox.subscription.Delivery;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.WorkQueue;
import java.io.InputStream;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.MethodSource;

/** What a release left in tables and queues must open whole in every later one. Add to this; change nothing in it. */
class StoredFormatTest {
    static List<Engine> engines() {
        return FixtureWriter.ENGINES;
    }

    @ParameterizedTest
    @MethodSource("engines")
    void tablesOfFormat1(Engine engine) throws Exception {
        String name = FixtureWriter.name(engine);
        MessageType<String> type = FixtureWriter.type(engine);
        Map<String, Message> handled = Collections.synchronizedMap(new LinkedHashMap<>());
        try (Database database = restore(engine, "/format-1/" + name + ".sql");
                Service service =
                        new Service(engine, database, Rabbit.of(Servers.rabbit().uri()), pool -> {})) {
            assertThat(service.monitor.backlog())
                    .extracting(Backlog::pending, Backlog::scheduled, Backlog::held, Backlog::parked)
                    .containsExactly(2L, 1L, 1L, 2L);
            assertThat(service.monitor.heldKeys(10))
                    .extracting(HeldKey::orderingKey)
                    .containsExactlyInAnyOrder("consumer", "producer");
            assertThat(service.parked())
                    .extracting(ParkedMessage::cause)
                    .containsExactlyInAnyOrder(ParkCause.PERMANENT, ParkCause.RETURNED);
            service.start(service.subscription(name)
                    .queue(WorkQueue.quorum(name).boundTo(type.exchange(), "unbound"))
                    .ordered()
                    .on(type, (delivery, transaction) -> handled.put(delivery.id(), delivery.message())));
            service.start(service.relay());
            service.enqueue(type.message("again").withId("handled"));
            Service.eventually().until(() -> service.count("duplicate") > 0 && !handled.isEmpty());
            assertThat(handled).containsOnlyKeys("pending");

            assertThat(service.parking.forceReplay(ParkedFilter.all()).count()).isEqualTo(2);

            Service.eventually().until(() -> handled.size() == 5);
            assertThat(handled.keySet())
                    .containsSubsequence("failed", "behind-failed")
                    .containsSubsequence("returned", "behind-returned");
            for (String id : List.of("pending", "failed")) {
                assertThat(handled.get(id).withOrderingKey(null))
                        .usingRecursiveComparison()
                        .isEqualTo(FixtureWriter.rich(engine, id));
            }
            assertThat(service.monitor.scheduled(10))
                    .singleElement()
                    .extracting(ScheduledMessage::deliverAt)
                    .isEqualTo(Instant.parse("2200-01-01T00:00:00Z"));
            service.commit(
                    tx -> assertThat(service.outbox.cancel(tx, "scheduled")).isTrue());
        }
    }

    /** A declaration that differed from these would be refused, and a queue of another name would be left unread. */
    @Test
    void queuesAndHeadersOfFormat1() throws Exception {
        String x = Service.unique("x");
        String q = Service.unique("q");
        try (Service service = new Service(Engine.H2);
                PlainClient client = new PlainClient()) {
            for (String queue : List.of(q + ".dead", q + ".due", x + ".capture.dead")) {
                client.queue(queue, quorum());
            }
            client.queue(q, deadLettering("", "x-dead-letter-routing-key", q + ".dead", "x-delivery-limit", 100));
            client.queue(
                    q + ".retry.50ms",
                    deadLettering("", "x-dead-letter-routing-key", q + ".due", "x-message-ttl", 50L));
            client.queue(x + ".capture", deadLettering("", "x-dead-letter-routing-key", x + ".capture.dead"));
            client.queue(x + ".delay.1s", deadLettering(x, "x-message-ttl", 1000L));
            for (String fanout : List.of(x + ".capture", x + ".delay.1s")) {
                client.channel.exchangeDeclare(fanout, "fanout", true);
                client.channel.queueBind(fanout, fanout, "");
            }
            client.channel.exchangeDeclare(x, "topic", true, false, Map.of("alternate-exchange", x + ".capture"));
            client.channel.queueBind(q, x, "note");
            Map<String, Object> retry = Map.of(
                    "token",
                    "t",
                    "failures",
                    2,
                    "exchange",
                    x,
                    "routingKey",
                    "note",
                    "persistent",
                    true,
                    "expiration",
                    "60000");
            client.publish(
                    "",
                    q + ".retry.50ms",
                    PlainClient.withId("retried").headers(Map.of("outbox-retry", retry, "outbox-ordering-key", "k")),
                    "");
            client.publish(x + ".delay.1s", "note", PlainClient.withId("delayed"), "");
            client.publish(x, "unbound", PlainClient.withId("captured"), "");
            client.publish(x, "note", PlainClient.withId("expired").expiration("0"), "");
            Service.eventually().until(() -> client.depth(q + ".dead") == 1);

            Exchange exchange = Exchange.topic(x).withDelays(Duration.ofSeconds(1));
            Map<String, Delivery<String>> handled = new ConcurrentHashMap<>();
            service.start(service.subscription(q)
                    .on(
                            MessageType.of(exchange, "note", Codec.text()),
                            (delivery, tx) -> handled.put(delivery.id(), delivery)));
            service.start(service.relay().declare(exchange));

            Service.eventually().untilAsserted(() -> assertThat(handled).containsOnlyKeys("retried", "delayed"));
            assertThat(handled.get("retried").attempt()).isEqualTo(3);
            assertThat(handled.get("retried").message())
                    .extracting(Message::exchange, Message::routingKey, Message::orderingKey, Message::timeToLive)
                    .containsExactly(x, "note", "k", Duration.ofMinutes(1));
            assertThat(service.awaitParked(2))
                    .extracting(ParkedMessage::cause)
                    .containsExactlyInAnyOrder(ParkCause.CAPTURED, ParkCause.EXPIRED);
        }
    }

    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#DATABASES")
    void tablesOfFormat2(Engine engine) throws Exception {
        try (Database database = restore(engine, "/format-2/" + FixtureWriter.name(engine) + ".sql");
                Service service =
                        new Service(engine, database, Rabbit.of(Servers.rabbit().uri()), pool -> {})) {
            Format2Tables tables = new Format2Tables(service);
            tables.showWhatWaits();
            tables.showEveryCauseOfParking();
            tables.showPausesAndInstances();
            tables.showHistory();
            tables.answerRepeatedRequests();
            tables.deliverEveryMessage();
        }
    }

    /** The queues are those of format 1. A resend's copy and the id of a message's cause are what format 2 adds. */
    @Test
    void headersOfFormat2() throws Exception {
        String q = Service.unique("q");
        try (Service service = new Service(Engine.H2);
                PlainClient client = new PlainClient()) {
            Map<String, Object> copy = new HashMap<>(
                    Map.of("token", "t", "failures", 0, "exchange", "x", "routingKey", "note", "persistent", false));
            copy.put("userId", null);
            copy.put("expiration", null);
            copy.put("CC", List.of("also"));
            client.queue(q, Map.of());
            client.publish(
                    "", q, PlainClient.withId("resent").headers(Map.of("outbox-retry", copy, "causation-id", "c")), "");
            Map<String, Delivery<String>> handled = new ConcurrentHashMap<>();

            service.start(service.subscription(q)
                    .queue(WorkQueue.existing(q))
                    .onAny(Codec.text(), (delivery, tx) -> handled.put(delivery.id(), delivery)));

            Service.eventually().untilAsserted(() -> assertThat(handled).containsOnlyKeys("resent"));
            assertThat(handled.get("resent").attempt()).isOne();
            assertThat(handled.get("resent").message())
                    .extracting(Message::exchange, Message::routingKey, Message::persistent, Message::headers)
                    .containsExactly("x", "note", false, Map.of("causation-id", "c", "CC", List.of("also")));
        }
    }

    private static Map<String, Object> quorum(Object... more) {
        Map<String, Object> arguments =
                new HashMap<>(Map.of("x-queue-type", "quorum", "x-delivery-limit", 1_000_000_000));
        for (int i = 0; i < more.length; i += 2) {
            arguments.put((String) more[i], more[i + 1]);
        }
        return arguments;
    }

    private static Map<String, Object> deadLettering(String exchange, Object... more) {
        Map<String, Object> arguments = quorum(more);
        arguments.putAll(Map.of(
                "x-dead-letter-exchange",
                exchange,
                "x-dead-letter-strategy",
                "at-least-once",
                "x-overflow",
                "reject-publish"));
        return arguments;
    }

    static Database restore(Engine engine, String resource) throws Exception {
        Database database = engine.newDatabase();
        try (InputStream script = StoredFormatTest.class.getResourceAsStream(resource);
                Connection connection = database.connect();
                Statement statement = connection.createStatement()) {
            for (String sql : Pattern.compile(";\\R")
                    .splitAsStream(new String(script.readAllBytes(), UTF_8))
                    .toList()) {
                statement.execute(sql);
            }
        }
        return database;
    }
}
