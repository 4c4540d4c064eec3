package io.rabbitoutbox.subscription.receive;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.topology.Exchange;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Which handler a message gets when neither its routing key nor its AMQP type names one. */
class MessageReaderTest {
    record Placed() {}

    record Paid() {}

    private static final Exchange ORDERS = Exchange.topic("orders");
    private static final Exchange NEWS = Exchange.fanout("news");
    private static final MessageType<?> PLACED = MessageType.of(ORDERS, "order.placed", Codec.json(Placed.class));
    private static final MessageType<?> PAID = MessageType.of(ORDERS, "order.paid", Codec.json(Paid.class));
    private static final MessageType<?> ALL = MessageType.of(ORDERS, "order.*", Codec.text());
    private static final MessageType<?> FLASH = MessageType.of(NEWS, "flash", Codec.json(Placed.class));
    private static final MessageType<?> DIGEST = MessageType.of(NEWS, "digest", Codec.json(Paid.class));
    private static final MessageType<?> ANY = null;

    @Test
    void fromAFanoutExchangeItIsTheOnlyOneOfThatExchange() {
        Message bare = message("news", "");

        assertThat(handler(bare, PLACED, FLASH)).isEqualTo("flash");
        assertThat(handler(bare, FLASH, DIGEST)).startsWith("Several handlers").contains("'flash'", "'digest'");
        assertThat(handler(bare.withType("digest"), FLASH)).startsWith("No handler");
        assertThat(handler(message("news", "digest"), FLASH)).startsWith("No handler");
        assertThat(handler(message("news", "a.b"), MessageType.of(Exchange.existing("news"), "#", Codec.text())))
                .isEqualTo("#");
        assertThat(handler(message("other", ""), FLASH)).startsWith("No handler");
        assertThat(handler(message("orders", ""), PLACED)).startsWith("No handler");
    }

    @Test
    void theClassThatSpringAmqpNamesDecidesAGuessOrForbidsIt() {
        Message paid = message("news", "").withHeader("__TypeId__", "com.elsewhere.Paid");

        assertThat(handler(paid, FLASH, DIGEST)).isEqualTo("digest");
        assertThat(handler(paid, FLASH)).startsWith("No handler").contains("'com.elsewhere.Paid'");
        assertThat(handler(paid.withDestination("orders", "order.placed"), PLACED, PAID))
                .isEqualTo("order.placed");
    }

    @Test
    void movedIntoTheQueueItIsThatOfItsTypeOrTheOnlyOne() {
        Message moved = message("", "queue");

        assertThat(handler(moved, PLACED)).isEqualTo("order.placed");
        assertThat(handler(moved, PLACED, FLASH)).startsWith("Several handlers");
        assertThat(handler(moved.withType("order.paid"), PLACED, PAID)).isEqualTo("order.paid");
        assertThat(handler(moved.withType("order.paid"), ALL, FLASH)).isEqualTo("order.*");
        assertThat(handler(moved.withType("order.paid"), PLACED)).isEqualTo("No handler matches its type 'order.paid'");
    }

    @Test
    void movedBackFromADeadLetterQueueItKeepsItsFirstDestination() {
        Message moved = message("", "queue")
                .withHeader(
                        "x-death",
                        List.of(
                                Map.of("queue", "wait", "exchange", "dlx", "routing-keys", List.of("later")),
                                Map.of("queue", "queue", "exchange", "orders", "routing-keys", List.of("order.paid"))));

        assertThat(handler(moved, PLACED, PAID)).isEqualTo("order.paid");
        assertThat(handler(moved, PLACED)).startsWith("No handler");
        assertThat(handler(moved, FLASH)).startsWith("No handler");
        // Its copy for a retry has no x-death, and must not go to the only handler then.
        assertThat(read(moved, PLACED).content().message().routingKey()).isEqualTo("order.paid");
    }

    @Test
    void movedIntoTheQueueItIsNotGivenToANamesakeOnAnotherExchange() {
        MessageType<?> namesake = MessageType.of(Exchange.topic("archive"), "order.paid", Codec.json(Placed.class));
        Message moved = message("", "queue").withType("order.paid");
        Message dead = moved.withHeader(
                "x-death",
                List.of(Map.of("queue", "queue", "exchange", "orders", "routing-keys", List.of("order.paid"))));

        assertThat(read(dead, namesake, PAID).route().type()).isSameAs(PAID);
        assertThat(read(dead, namesake, PAID, ANY).route().type()).isSameAs(PAID);
        assertThat(handler(dead, namesake, ALL)).isEqualTo("order.*");
        assertThat(read(dead, PAID).content().message().routingKey()).isEqualTo("queue");
        assertThat(read(moved.withHeader("__TypeId__", "Paid"), namesake, PAID)
                        .route()
                        .type())
                .isSameAs(PAID);
        assertThat(handler(moved, namesake, PAID)).startsWith("Several handlers");
    }

    @Test
    void aCloudEventGoesByItsTypeAndIsKnownByItsSourceAndId() {
        Message event = event("order.paid");

        assertThat(handler(event, PLACED, PAID)).isEqualTo("order.paid");
        assertThat(handler(event, ALL)).isEqualTo("order.*");
        assertThat(handler(event.withDestination("", "queue"), PLACED))
                .isEqualTo("No handler matches its CloudEvent's type 'order.paid'");
        assertThat(read(event, PAID).id()).isEqualTo("/shop 7");
    }

    @Test
    void whatHasAnIdAndAHandlerWithoutGuessingKeepsThem() {
        Message event = event("order.paid").withId("own");

        assertThat(read(event, PAID).id()).isEqualTo("own");
        assertThat(handler(event.withDestination("orders", "order.placed"), PLACED, PAID))
                .isEqualTo("order.placed");
        assertThat(handler(message("news", ""), FLASH, ANY)).isEqualTo("any");
        assertThat(handler(message("", "queue"), PLACED, ANY)).isEqualTo("any");
        assertThat(handler(event, PAID, ANY)).isEqualTo("any");
        assertThat(handler(event, PAID.asCloudEvent("/shop"), ANY)).isEqualTo("order.paid");
        assertThat(handler(event.withId(null), PAID, ANY)).isEqualTo("order.paid");
        assertThat(handler(event("other"), PAID, ANY)).isEqualTo("any");
    }

    @Test
    void aMessageWithoutAnIdSaysHowToSupplyOne() {
        Message mqtt = message("orders", "order.paid").withId(null);

        assertThat(handler(mqtt, PAID)).contains("MQTT has no message id", "user property", "idFrom");
        assertThat(read(mqtt.withContentType("application/cloudevents+json"), PAID)
                        .defect()
                        .describe())
                .contains("no message_id", "not a JSON object");
    }

    private static Message message(String exchange, String key) {
        return Message.to(exchange, key, new byte[0]).withId("id");
    }

    private static Message event(String type) {
        return message("orders", "events")
                .withId(null)
                .withHeaders(Map.of("ce-id", "7", "ce-source", "/shop", "ce-type", type));
    }

    private static ReceivedMessage read(Message message, MessageType<?>... types) {
        List<Route> routes = Stream.of(types)
                .map(type -> new Route(type, Route.Mode.SINGLE, (messages, transaction) -> {}))
                .toList();
        return new MessageReader(null, null, new Routes(routes), 1000).read(message, null);
    }

    /** The name of its handler's type, or why it has none. */
    private static String handler(Message message, MessageType<?>... types) {
        ReceivedMessage read = read(message, types);
        if (read.defect() != null) {
            return read.defect().getMessage();
        }
        MessageType<?> type = requireNonNull(read.route()).type();
        return type == null ? "any" : type.name();
    }
}
