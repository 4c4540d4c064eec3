package io.rabbitoutbox.systemtests.effectonce;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.jdbc.JdbiOutbox;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.subscription.Delivery;
import io.rabbitoutbox.subscription.Inbox;
import io.rabbitoutbox.subscription.PermanentFailure;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.WorkQueue;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.Jdbi;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** Messages whose id the inbox knows, or is about to. */
class KnownIdTest {
    private static final String ADVICE = "would come back to subscription";

    @AutoClose
    private final PlainClient client = new PlainClient();

    private final String queue = Service.unique("s");

    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#DATABASES")
    void duplicatesBehindAParkedMessageOutliveNoInboxRow(Engine engine) throws Exception {
        try (Service service = new Service(engine)) {
            List<String> handled = new CopyOnWriteArrayList<>();
            service.start(service.subscription(queue).ordered().onAny(Codec.text(), (delivery, transaction) -> {
                if (delivery.id().startsWith("bad")) {
                    throw new PermanentFailure("no");
                }
                handled.add(delivery.id());
            }));
            for (String id : List.of("m1", "m2", "bad1", "m1", "twin", "bad2", "twin", "last")) {
                client.publish("", queue, PlainClient.withId(id).headers(Map.of("outbox-ordering-key", "k")), "");
            }
            Service.eventually().until(() -> service.rows("outbox_held_message WHERE message_id = 'last'") == 1);
            assertThat(service.rows("outbox_held_message WHERE message_id = 'm1'"))
                    .isZero();
            service.parking.discard(ParkedFilter.all());
            Service.eventually().until(() -> service.rows("outbox_parked WHERE message_id = 'bad2'") == 1);

            service.execute("UPDATE outbox_inbox SET expires_at = TIMESTAMP '2001-01-01 00:00:00'");
            // An inbox purges at its first use.
            Inbox other = service.own(Inbox.of("other", service.store));
            service.commit(transaction -> other.runOnce(transaction, "other", () -> {}));
            Service.eventually().until(() -> service.rows("outbox_inbox WHERE message_id = 'm2'") == 0);
            service.parking.discard(ParkedFilter.all());

            Service.eventually().until(() -> handled.contains("last"));
            assertThat(handled).containsExactly("m1", "m2", "twin", "last");
        }
    }

    @Test
    void aHandlerMayEnqueueItsOwnIdOnlyWhereItDoesNotComeBack() throws Exception {
        Exchange topic = Exchange.topic(Service.unique("x"));
        Exchange fanout = Exchange.fanout(Service.unique("x"));
        Exchange headers = Exchange.headers(Service.unique("x"));
        try (Service service = new Service(Engine.H2)) {
            Map<String, Boolean> refused = new ConcurrentHashMap<>();
            service.start(service.subscription(queue)
                    .queue(WorkQueue.quorum(queue).boundTo(fanout, "").boundToAll(headers, Map.of("to", "us")))
                    .on(MessageType.of(topic, "order.*", Codec.text()), (delivery, transaction) -> {
                        Message own = delivery.message();
                        Message byHeaders = own.withDestination(headers.name(), "");
                        Map<String, Message> tries = new LinkedHashMap<>();
                        tries.put("no: delayed", own.withDelay(ofMillis(10)));
                        tries.put(
                                "no: rebuilt",
                                Messages.to(topic, "order.paid", "").withId(delivery.id()));
                        tries.put("no: queue", own.withDestination("", queue));
                        tries.put("no: fanout", own.withDestination(fanout.name(), "any"));
                        tries.put("no: headers", byHeaders.withHeader("to", "us"));
                        tries.put("no: copy", own.withDestination("", "other").withHeader("CC", List.of(queue)));
                        tries.put("yes: new id", own.withId(null));
                        tries.put("yes: other key", own.withDestination(topic.name(), "audit.order"));
                        tries.put("yes: other queue", own.withDestination("", "other"));
                        tries.put("yes: other headers", byHeaders.withHeader("to", "them"));
                        for (Map.Entry<String, Message> entry : tries.entrySet()) {
                            try {
                                service.outbox.enqueue(transaction, entry.getValue());
                                refused.put(entry.getKey(), false);
                            } catch (IllegalArgumentException e) {
                                refused.put(entry.getKey(), e.getMessage().contains(ADVICE));
                            }
                        }
                    }));
            client.publish(topic.name(), "order.placed", PlainClient.withId("one"), "");

            Service.eventually().until(() -> service.count("handled") == 1);
            assertThat(refused)
                    .hasSize(10)
                    .allSatisfy((name, was) -> assertThat(was).as(name).isEqualTo(name.startsWith("no")));
            assertThat(service.rows("outbox_message")).isEqualTo(4);
        }
    }

    @Test
    void soDoBatchAndExternalHandlersAndIdsThatComeFromThePayload() throws Exception {
        Exchange exchange = Exchange.direct(Service.unique("x"));
        try (Service service = new Service(Engine.H2)) {
            service.start(service.subscription(queue)
                    .idFrom(message -> new String(message.payload(), UTF_8))
                    .onBatch(MessageType.of(exchange, "batch", Codec.text()), (all, transaction) -> {
                        try (Handle handle = Jdbi.open(transaction)) {
                            JdbiOutbox.of(service.store)
                                    .enqueue(
                                            handle,
                                            all.stream().map(Delivery::message).toList());
                        }
                    })
                    .onExternal(
                            MessageType.of(exchange, "external", Codec.text()),
                            delivery -> service.enqueue(delivery.message().withId(null))));
            client.publish(exchange.name(), "batch", PlainClient.withId("a"), "1");
            client.publish(exchange.name(), "external", PlainClient.withId("b"), "2");

            assertThat(service.awaitParked(2)).allMatch(parked -> parked.error().contains(ADVICE));
            assertThat(service.rows("outbox_message")).isZero();
        }
    }
}
