package io.rabbitoutbox.systemtests.operations;

import static io.rabbitoutbox.systemtests.support.Service.eventually;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.lookup.Lookup;
import io.rabbitoutbox.lookup.Trace;
import io.rabbitoutbox.lookup.TraceEvent;
import io.rabbitoutbox.parking.Correction;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.sent.SentFilter;
import io.rabbitoutbox.sent.SentMessages;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import io.rabbitoutbox.topology.Exchange;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Looking up, mending and resending, with real relays and subscriptions. The store's contract covers each database. */
class HistoryTest {
    @AutoClose
    private final PlainClient client = new PlainClient();

    private final Exchange exchange = Exchange.topic(Service.unique("orders"));
    private final MessageType<String> placed = MessageType.of(exchange, "placed", Codec.text());
    private final List<String> handled = new CopyOnWriteArrayList<>();

    @Test
    void anOrderIsFollowedFromServiceToServiceWithWhatItCaused() {
        try (Service shop = new Service(Engine.chosenOr(Engine.POSTGRES));
                Service billing = new Service(Engine.H2)) {
            billing.start(billing.subscription(Service.unique("billing"))
                    .ordered()
                    .on(placed, (delivery, transaction) -> {
                        if (delivery.payload().equals("typo")) {
                            throw new IllegalStateException("unreadable");
                        }
                        billing.outbox.enqueue(
                                transaction, Messages.toQueue("invoices", "").withId("invoice-" + delivery.payload()));
                        handled.add(delivery.payload());
                    }));
            JdbcStore keeping = startKeeping(shop);
            Lookup lookup = Lookup.of(List.of(keeping, billing.store));
            shop.enqueue(order("typo"), order("second"));
            billing.awaitParked(1);
            eventually()
                    .untilAsserted(() -> assertThat(lookup.trace("second").events())
                            .filteredOn(
                                    event -> event.kind() == TraceEvent.Kind.WAITING && event.subscription() != null)
                            .map(TraceEvent::behind)
                            .containsExactly("typo"));

            billing.parking.replay(
                    ParkedFilter.all(),
                    Correction.none().withPayload(placed.message("first").payload()));

            eventually().until(() -> billing.rows("outbox_subscription_hold") + shop.rows("outbox_message") == 0);
            assertThat(handled).containsExactly("first", "second");
            assertThat(story(lookup.trace("typo")))
                    .containsExactly(
                            "shop ENQUEUED typo",
                            "shop SENT typo",
                            "outbox FAILED typo",
                            "outbox PARKED typo",
                            "outbox MENDED typo",
                            "outbox HANDLED typo",
                            "outbox ENQUEUED invoice-first",
                            "outbox WAITING invoice-first");
            assertThat(story(lookup.trace("order-7")))
                    .contains("outbox HANDLED second", "outbox ENQUEUED invoice-second");

            billing.pool.close();
            assertThat(lookup.trace("typo").gaps())
                    .filteredOn(gap -> gap.kind() == Trace.Gap.Kind.UNREACHABLE)
                    .map(Trace.Gap::outbox)
                    .containsExactly("outbox");
        }
    }

    @Test
    void aMisaddressedKeyGoesOnInOrderOnceItsFirstMessageIsMended() throws Exception {
        try (Service service = new Service(Engine.chosenOr(Engine.POSTGRES))) {
            String queue = client.queue();
            List<PlainClient.Got> got = client.listen(queue);
            service.start(service.relay().retryDelays(ofMillis(10), ofMillis(10)));
            service.enqueue(
                    Messages.toQueue(queue + "-typo", "first").withId("first").withOrderingKey("k"),
                    Messages.toQueue(queue, "second").withId("second").withOrderingKey("k"));
            service.awaitParked(1);

            service.parking.replay(ParkedFilter.all(), Correction.none().withRoutingKey(queue));

            eventually().until(() -> got.size() == 2);
            assertThat(got).map(message -> message.properties().getMessageId()).containsExactly("first", "second");
            service.awaitEmptyOutbox();
            assertThat(story(Lookup.of(service.store).trace("k")))
                    .containsExactly(
                            "outbox FAILED first", "outbox FAILED first", "outbox PARKED first", "outbox MENDED first");
            assertThat(service.rows("outbox_message_log") + service.rows("outbox_sent_message"))
                    .as("nothing of the message that succeeded")
                    .isEqualTo(3);
        }
    }

    @Test
    void aNewSubscriptionAloneGetsTheKeptMessagesInOrderAndAnOldOneDropsThem() throws Exception {
        try (Service service = new Service(Engine.chosenOr(Engine.POSTGRES))) {
            List<String> orders = Messages.labels("o", 30);
            service.start(service.subscription(Service.unique("old")).on(placed, (delivery, transaction) -> {}));
            SentMessages sent = SentMessages.of(startKeeping(service));
            service.enqueue(orders.stream().map(this::order).toList());
            service.awaitEmptyOutbox();
            String newcomer = Service.unique("new");
            service.start(service.subscription(newcomer)
                    .ordered()
                    .on(
                            placed,
                            (delivery, transaction) ->
                                    handled.add(delivery.message().exchange() + delivery.payload())));
            String bystander = client.queueBoundTo(exchange.name(), "#");

            assertThat(sent.resendTo(newcomer, SentFilter.all().withTypes("placed")))
                    .isEqualTo(30);

            eventually().until(() -> handled.size() == 30);
            assertThat(handled).isEqualTo(Messages.labels(exchange.name() + "o", 30));
            assertThat(client.depth(bystander)).isZero();

            List<PlainClient.Got> got = client.listen(bystander);
            sent.resend(SentFilter.all());

            eventually().until(() -> got.size() == 30 && service.count("duplicate") == 60);
            assertThat(PlainClient.texts(got)).isEqualTo(orders);
            assertThat(service.count("handled")).isEqualTo(60);
        }
    }

    @Test
    void aResendWaitsForAWriterOfItsKeyWithoutHoldingOtherKeys() throws Exception {
        try (Service service = new Service(Engine.POSTGRES)) {
            service.execute(
                    "INSERT INTO outbox_sent_message (id, created_at, sent_at, expires_at, exchange, routing_key, message_id,"
                            + " ordering_key, payload) SELECT -n, now(), now(), now(), '', '', 'old-' || n, 'k' || n, '' FROM generate_series(-2, -1) n");
            CompletableFuture<Long> resent;
            try (Connection writer = service.begin()) {
                service.outbox.enqueue(writer, order("open").withOrderingKey("k-2"));
                resent = CompletableFuture.supplyAsync(
                        () -> SentMessages.of(service.store).resend(SentFilter.all()),
                        task -> new Thread(task).start());
                eventually()
                        .until(() -> service.rows(
                                        "pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()")
                                > 0);
                service.enqueue(order("other").withOrderingKey("k-1"));
                writer.commit();
            }

            assertThat(resent.get()).isEqualTo(2);
            assertThat(service.column("SELECT message_id FROM outbox_message ORDER BY id"))
                    .containsExactly("open", "other", "old--1", "old--2");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRES", "MARIADB"})
    void aLockedRecordOfFailuresHoldsUpNoRetry(Engine engine) throws Exception {
        try (Service service = new Service(engine)) {
            String queue = Service.unique("s");
            service.start(service.subscription(queue).onAny(Codec.text(), (delivery, transaction) -> {
                if (delivery.attempt() == 1) {
                    throw new IllegalStateException("once");
                }
                handled.add(delivery.id());
            }));
            try (Connection locker = service.database.connect()) {
                locker.setAutoCommit(false);
                Service.execute(locker, "LOCK TABLE outbox_message_log" + (engine == Engine.POSTGRES ? "" : " WRITE"));

                client.publish("", queue, PlainClient.withId("m"), "");

                // This is less than the network timeout, which would end the wait too.
                eventually().atMost(Duration.ofSeconds(25)).until(() -> handled.size() == 1);
            }
        }
    }

    private Message order(String label) {
        return placed.message(label).withId(label).withOrderingKey("order-7");
    }

    private JdbcStore startKeeping(Service service) {
        JdbcStore store = JdbcStore.builder(service.pool)
                .name("shop")
                .keepSent(ofHours(1))
                .build();
        service.start(Relay.builder(store, service.rabbit).declare(exchange));
        return store;
    }

    private static List<String> story(Trace trace) {
        return trace.events().stream()
                .map(event -> event.outbox() + " " + event.kind() + " "
                        + event.message().messageId())
                .toList();
    }
}
