package io.rabbitoutbox.systemtests.storedformat;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.actions.Actor;
import io.rabbitoutbox.control.Control;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.monitor.Schedule;
import io.rabbitoutbox.parking.Correction;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.Parking;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.sent.SentFilter;
import io.rabbitoutbox.sent.SentMessages;
import io.rabbitoutbox.subscription.Delivery;
import io.rabbitoutbox.subscription.Inbox;
import io.rabbitoutbox.subscription.PermanentFailure;
import io.rabbitoutbox.subscription.RetryLater;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.Unroutable;
import io.rabbitoutbox.topology.WorkQueue;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CountDownLatch;

/**
 * Fills each database with every kind of row through the public API, and dumps it as SQL into a new folder below
 * the argument. {@code scripts/write-fixtures} runs it once for each new format.
 */
final class FixtureWriter {
    /** Those of format 1. Later formats have every database. */
    static final List<Engine> ENGINES = List.of(Engine.H2, Engine.POSTGRES, Engine.MARIADB);

    private static final int FORMAT = 2;
    private static final Actor ACTOR = Actor.named("operator").because("a reason \uD83D\uDC07");

    private final Service service;
    private final PlainClient client;
    private final String name;
    private final MessageType<String> type;
    private final Control control;
    private final Parking parking;

    private FixtureWriter(Service service) {
        this.service = service;
        client = service.own(new PlainClient());
        name = name(FORMAT, service.engine);
        type = type(FORMAT, service.engine);
        control = Control.of(service.store, service.rabbit).by(ACTOR);
        parking = service.parking.by(ACTOR);
    }

    /** The name of a fixture's file. In format 1 it is also that of its exchange and subscription. */
    static String name(Engine engine) {
        return "fixture-" + engine.name().toLowerCase(Locale.ROOT);
    }

    /** The name of a later fixture's exchange and subscription. The tests of all formats share a broker. */
    static String name(int format, Engine engine) {
        return name(engine) + "-" + format;
    }

    static MessageType<String> type(Engine engine) {
        return MessageType.of(Exchange.topic(name(engine)).withUnroutable(Unroutable.RETRY), "note", Codec.text());
    }

    static MessageType<String> type(int format, Engine engine) {
        Exchange exchange = Exchange.topic(name(format, engine)).withUnroutable(Unroutable.RETRY);
        return MessageType.of(exchange, "note", Codec.text());
    }

    /** On an exchange whose delays wait in the broker. */
    static MessageType<String> delayedType(int format, Engine engine) {
        Exchange exchange = Exchange.topic(name(format, engine) + "-delays").withDelays(Duration.ofSeconds(1));
        return MessageType.of(exchange, "reminder", Codec.text());
    }

    static Message rich(Engine engine, String id) {
        return rich(type(engine), id);
    }

    /** A message with every property, and a header of every type. */
    static Message rich(MessageType<String> type, String id) {
        return type.message(id + " \0 \uD83D\uDC07")
                .withId(id)
                .withHeaders(Messages.headersOfEveryType())
                .withContentEncoding("identity")
                .withCorrelationId("correlation")
                .withReplyTo("reply")
                .withAppId("app")
                .withTimestamp(Instant.ofEpochSecond(1_700_000_000))
                .withPriority(3)
                .withTimeToLive(Duration.ofDays(1));
    }

    public static void main(String[] arguments) throws Exception {
        // This fails if the folder exists, so that a released format is never written again.
        Path folder = Files.createDirectory(Path.of(arguments[0], "format-" + FORMAT));
        for (Engine engine : Engine.DATABASES) {
            try (Service service = new Service(engine)) {
                FixtureWriter writer = new FixtureWriter(service);
                writer.retireASubscription();
                writer.sendAndHandle();
                writer.leaveInTheOutbox();
                writer.answerRequests();
                writer.openABreaker();
                writer.stayInAHandler();
                // The relay and two subscriptions still run, so the rows are those that a killed process leaves.
                Files.writeString(folder.resolve(name(engine) + ".sql"), FixtureDump.of(service));
            }
        }
        System.exit(0);
    }

    private void retireASubscription() throws Exception {
        String gone = name + "-gone";
        Subscription subscription = service.start(service.subscription(gone).onAny(Codec.text(), (delivery, tx) -> {
            throw new PermanentFailure("planned");
        }));
        client.publish("", gone, PlainClient.withId("discarded"), "discarded");
        service.awaitParked(1);
        subscription.close();
        control.handBack(gone);
        control.retireEntirely(gone);
        parking.discard(parked("discarded"));
    }

    /** It ends with the subscription and the relay paused. */
    private void sendAndHandle() {
        Subscription subscription =
                service.start(service.subscription(name).ordered().prefetch(7).on(type, this::handle));
        JdbcStore keeping = JdbcStore.builder(service.pool).keepSent(ofHours(1)).build();
        Relay relay = service.start(Relay.builder(keeping, service.rabbit).retryDelays(ofHours(1)));
        service.enqueue(
                rich(type, "handled").withOrderingKey("sent"),
                rich(type, "failed").withOrderingKey("consumer"),
                plain("behind-failed").withOrderingKey("consumer"),
                rich(type, "later").withOrderingKey("put-off"),
                plain("replayed"),
                plain("returned").withDestination(name, "unbound").withOrderingKey("producer"),
                plain("behind-returned").withOrderingKey("producer"),
                plain("waiting").withDestination(name, "unbound").withOrderingKey("retrying"));
        awaitRows("outbox_relay_hold WHERE attempts = 1", 2);
        awaitRows("outbox_subscription_hold WHERE requested = 1", 1);
        control.retryRelayNow("returned");
        service.awaitParked(4);

        parking.replay(parked("caused"), Correction.none().withPayload("mended".getBytes(UTF_8)));
        awaitRows("outbox_inbox WHERE handled_at IS NOT NULL AND subscription = '" + name + "'", 2);
        control.pause(name);
        control.resume(name);
        control.pause(name);
        control.pauseRelay();
        Service.eventually().until(() -> relay.health().isPaused());
        subscription.close();
        parking.replay(parked("replayed"));
    }

    private void handle(Delivery<String> delivery, Connection transaction) throws Exception {
        if (delivery.id().equals("handled")) {
            service.outbox.enqueue(transaction, rich(type, "caused").withOrderingKey("mend"));
        } else if (delivery.id().equals("later")) {
            throw new RetryLater(ofHours(1), "not yet");
        } else if (!delivery.id().equals("caused")) {
            throw new PermanentFailure("planned");
        } else if (!new String(delivery.message().payload(), UTF_8).equals("mended")) {
            throw new IllegalStateException("planned");
        }
    }

    private void leaveInTheOutbox() {
        MessageType<String> delayed = delayedType(FORMAT, service.engine);
        service.enqueue(
                rich(type, "pending").withOrderingKey("fresh"),
                delayed.message("delayed").withId("delayed").withDelay(Duration.ofSeconds(1)),
                plain("scheduled").withDeliverAt(Instant.parse("2200-01-01T00:00:00Z")),
                delayed.message("cancellable").withId("cancellable").withCancellableDelay(ofHours(1)),
                plain("cancelled").withCancellableDelay(ofHours(1)));
        service.execute(
                "INSERT INTO outbox_message (exchange, routing_key, message_id, ordering_key, payload)"
                        + " VALUES (?, 'note', 'by-sql', 'fresh', ?)",
                name,
                "by-sql".getBytes(UTF_8));
        Schedule.of(service.store).by(ACTOR).cancel("cancelled");
        SentMessages.of(service.store)
                .by(ACTOR)
                .resendTo(name + "-copy", SentFilter.all().withMessageId("handled"));
    }

    private void answerRequests() {
        Inbox inbox = service.own(Inbox.of(name + "-requests", service.store));
        service.commit(tx -> inbox.runOnce(
                tx, "client", "key", "request".getBytes(UTF_8), Codec.text(), () -> "result \0 \uD83D\uDC07"));
        assertThatThrownBy(() -> service.commit(tx -> inbox.runOnce(tx, "unfinished", () -> {
                    tx.commit();
                    throw new IllegalStateException("planned");
                })))
                .hasMessage("planned");
    }

    private void openABreaker() throws Exception {
        String broken = name + "-broken";
        service.start(service.subscription(broken)
                .queue(WorkQueue.quorum(broken).boundToAll(Exchange.headers(name + "-headers"), Map.of("size", 4L)))
                .retryDelays(ofHours(1))
                .retryOn(ArithmeticException.class, ofMillis(50))
                .circuitBreaker(1, ofHours(1))
                .onAny(Codec.text(), (delivery, tx) -> {
                    throw new IllegalStateException("planned");
                }));
        client.publish("", broken, PlainClient.withId("outage"), "outage");
        awaitRows("outbox_subscriber WHERE breaker_opened_at IS NOT NULL", 1);
        awaitRows("outbox_message_log WHERE message_id = 'outage'", 1);
    }

    private void stayInAHandler() throws Exception {
        String queue = client.queue(name + "-crashing", Map.of());
        client.leaveAsRedelivered(queue, List.of("suspect"));
        CountDownLatch dumped = new CountDownLatch(1);
        service.start(service.subscription(queue)
                .queue(WorkQueue.existing(queue))
                .onAny(Codec.text(), (delivery, tx) -> dumped.await()));
        service.own(dumped::countDown);
        awaitRows("outbox_suspect", 1);
    }

    private Message plain(String id) {
        return type.message(id).withId(id);
    }

    private static ParkedFilter parked(String id) {
        return ParkedFilter.all().withMessageId(id);
    }

    private void awaitRows(String rows, int count) {
        Service.eventually().alias(rows).until(() -> service.rows(rows), found -> found == count);
    }
}
