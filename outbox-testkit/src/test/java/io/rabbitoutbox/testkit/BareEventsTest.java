package io.rabbitoutbox.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.Outbox;
import io.rabbitoutbox.jdbc.JdbiOutbox;
import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.WorkQueue;
import java.util.List;
import org.assertj.core.groups.Tuple;
import org.jdbi.v3.core.Jdbi;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Messages that are made from their payload alone. */
class BareEventsTest {
    @JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME)
    @JsonSubTypes({@JsonSubTypes.Type(Placed.class), @JsonSubTypes.Type(Moved.class)})
    sealed interface OrderEvent {
        String order();
    }

    record Placed(String order) implements OrderEvent {}

    record Moved(String order, String to) implements OrderEvent {}

    private static final Exchange ORDERS = Exchange.topic("orders");
    private static final MessageType<OrderEvent> ANY = MessageType.of(ORDERS, "order.*", Codec.json(OrderEvent.class));
    private static final MessageType<OrderEvent> ROUTED =
            ANY.withOrderingKey(OrderEvent::order).withRoutingKey(event -> "order." + ((Moved) event).to());
    private static final MessageType<Placed> PLACED = MessageType.of(ORDERS, "order.placed", Codec.json(Placed.class))
            .withId(event -> "placed-" + event.order())
            .withOrderingKey(Placed::order);

    @AutoClose
    private final Fixture service = new Fixture(Database.h2());

    @Test
    void anEventTakesTheTypeOfItsNearestClassAndItsKeysFromItself() {
        service.relay().declare(ORDERS).build().start();
        service.subscription("reader")
                .on(
                        ANY,
                        (delivery, transaction) ->
                                service.handled.add(delivery.payload().toString()))
                .build()
                .start();
        JdbiOutbox outbox = JdbiOutbox.of(service.store).withTypes(ANY, ROUTED, PLACED);

        Jdbi.create(service.pool).useTransaction(handle -> {
            assertThat(outbox.enqueue(handle, new Placed("7"))).isEqualTo("placed-7");
            outbox.enqueue(handle, new Moved("7", "shipped"));
        });
        service.kit.flush();

        assertThat(service.kit.enqueued())
                .extracting(Message::routingKey, Message::type, Message::orderingKey)
                .containsExactly(
                        Tuple.tuple("order.placed", "order.placed", "7"),
                        Tuple.tuple("order.shipped", "order.shipped", "7"));
        assertThat(service.handled).containsExactly("Placed[order=7]", "Moved[order=7, to=shipped]");
    }

    @Test
    void aPlainNameStillFindsTheHandlerOfAnotherRoutingKey() {
        Exchange cities = Exchange.direct("cities");
        MessageType<Moved> moved =
                MessageType.of(cities, "moved", Codec.json(Moved.class)).withRoutingKey(Moved::to);
        service.relay().build().start();
        service.subscription("reader")
                .queue(WorkQueue.quorum("reader").boundTo(cities, "Oslo"))
                .on(
                        moved,
                        (delivery, transaction) ->
                                service.handled.add(delivery.payload().order()))
                .build()
                .start();

        service.enqueue(moved.message(new Moved("1", "Oslo")), moved.message(new Moved("2", "Rome")));
        service.kit.flush();

        assertThat(service.handled).containsExactly("1");
    }

    @Test
    void aPatternIsNeverEnqueuedAsARoutingKey() {
        service.kit.watch(service.store);
        Message unrouted = ANY.message(new Placed("7"));

        assertThatIllegalArgumentException()
                .isThrownBy(() -> service.enqueue(Fixture.written("a"), unrouted.withId("x")))
                .withMessageContainingAll("'order.*'", "withRoutingKey");
        service.enqueue(
                unrouted.withDestination("orders", "order.placed"),
                MessageType.of(Exchange.direct("signs"), "*", Codec.text()).message("no pattern there"));

        assertThat(service.kit.enqueued()).extracting(Message::routingKey).containsExactly("order.placed", "*");
    }

    @ParameterizedTest
    @ValueSource(strings = {"far.away", "*", "#"})
    void aRoutingKeyMustFitThePatternThatSubscribersBind(String to) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> ROUTED.message(new Moved("7", to)))
                .withMessageContaining("must match 'order.*'");
    }

    @Test
    void anEventWithoutExactlyOneTypeIsRefused() {
        Outbox outbox = Outbox.of(service.store).withTypes(ANY, Fixture.WRITTEN, Fixture.ERASED);

        for (Object event : List.of(new Placed("7"), "text", List.of(new Fixture.Note("a")))) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> outbox.message(event))
                    .withMessageContainingAll(
                            "no message type", event.getClass().getName());
        }
        assertThatIllegalArgumentException()
                .isThrownBy(() -> outbox.message(new Fixture.Note("a")))
                .withMessageContainingAll("'note.written'", "'note.erased'");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> outbox.withTypes(MessageType.of(ORDERS, "line", Codec.text())))
                .withMessageContaining("payloadClass");
    }
}
