package io.rabbitoutbox.amqp.consume;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Envelope;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.amqp.connection.HeaderNesting;
import io.rabbitoutbox.amqp.message.AmqpMessages;
import io.rabbitoutbox.enqueue.QueueCopy;
import io.rabbitoutbox.spi.Source;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.Arrays;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Seeded properties of other clients' messages, which pass through the client's own encoder and decoder here. */
class AmqpDeliveryTest {
    private static final List<String> NAMES = List.of(
            "a",
            "",
            "CC",
            "BCC",
            "x-death",
            "x-first-death-queue",
            "x-delivery-count",
            "x-acquired-count",
            "outbox-retry",
            "outbox-ordering-key",
            "failures",
            "exchange",
            "routingKey",
            "routing-keys",
            "reason",
            "expiration",
            "userId",
            "persistent");
    private static final List<String> TEXTS =
            List.of("", "0", "60000", "-1", "1.5", "99999999999999999999", "expired", "FA\0é\uD83D\uDC07");
    private static final Envelope ENVELOPE = new Envelope(1, true, "exchange", "key");

    private final Random random = new Random(1);

    @Test
    void anyMessageIsReadFromAnyQueueWithAUsableCountOfFailures() throws IOException {
        for (int n = 0; n < 5000; n++) {
            Message message = receive(properties());
            for (Source.Kind source : Source.Kind.values()) {
                AmqpDelivery arrival = new AmqpDelivery(null, source, ENVELOPE, message);

                assertThat(arrival.failures()).isBetween(0, source == Source.Kind.DUE ? Integer.MAX_VALUE - 1 : 0);
                assertThat(arrival.message().headers())
                        .doesNotContainKeys("outbox-retry", "x-delivery-count", "x-acquired-count");
            }
        }
    }

    @Test
    void aRetryCopyCarriesNothingThatTheBrokerActsOnAndRestoresTheOriginal() throws IOException {
        for (int n = 0; n < 1000; n++) {
            Message original = new AmqpDelivery(null, Source.Kind.WORK, ENVELOPE, receive(properties())).message();

            AMQP.BasicProperties copy = AmqpMessages.properties(QueueCopy.of(original, "rung", 3));
            AmqpDelivery again = new AmqpDelivery(null, Source.Kind.DUE, ENVELOPE, receive(copy));

            assertThat(copy).extracting("userId", "expiration", "deliveryMode").containsExactly(null, null, 2);
            assertThat(copy.getHeaders()).doesNotContainKeys("CC", "BCC", "x-death", "x-first-death-queue");
            assertThat(again.failures()).isEqualTo(3);
            Map<String, Object> kept = new HashMap<>(original.headers());
            kept.entrySet()
                    .removeIf(header -> header.getKey().matches("x-.*|BCC")
                            || (header.getKey().equals("CC") && !(header.getValue() instanceof List)));
            assertThat(again.message()).usingRecursiveComparison().isEqualTo(original.withHeaders(kept));
        }
    }

    @Test
    void onlyWhatIsNestedTooDeepForTheClientBecomesBytes() throws IOException {
        for (int depth = 25; depth < 45; depth++) {
            Object nested = "core";
            for (int level = 0; level < depth; level++) {
                nested = random.nextBoolean() ? Arrays.asList(value(0), nested) : Map.of("inner", nested);
            }
            AMQP.BasicProperties sent = properties()
                    .builder()
                    .headers(Map.of("deep", nested, "other", "kept"))
                    .build();

            Message message = receive(sent);

            Object value = message.headers().get("deep");
            for (int level = 0; level < Math.min(depth, 32); level++) {
                value = value instanceof List<?> list ? list.get(1) : ((Map<?, ?>) value).get("inner");
            }
            assertThat(value).isInstanceOf(depth > 32 ? byte[].class : String.class);
            assertThat(message.headers()).containsEntry("other", "kept");
            assertThat(message.id()).isEqualTo(sent.getMessageId());
        }
    }

    @Test
    void anOrderingKeyMayComeAsTextBytesOrANumber() throws IOException {
        for (Object key : List.of("42", "42".getBytes(UTF_8), 42L)) {
            assertThat(receive(new AMQP.BasicProperties.Builder()
                                    .headers(Map.of("outbox-ordering-key", key))
                                    .build())
                            .orderingKey())
                    .isEqualTo("42");
        }
    }

    private static Message receive(AMQP.BasicProperties sent) throws IOException {
        byte[] frame = sent.toFrame(1, 0).getPayload();
        HeaderNesting.limit(frame);
        DataInputStream afterClass = new DataInputStream(new ByteArrayInputStream(frame, 2, frame.length - 2));
        return AmqpMessages.message(ENVELOPE, new AMQP.BasicProperties(afterClass), new byte[0]);
    }

    private AMQP.BasicProperties properties() {
        return new AMQP.BasicProperties(
                maybe(text()),
                maybe(text()),
                maybe(table(3)),
                maybe(random.nextInt(4)),
                maybe(random.nextInt(256)),
                maybe(text()),
                maybe(text()),
                maybe(text()),
                maybe(text()),
                maybe(time()),
                maybe(text()),
                maybe(text()),
                maybe(text()),
                maybe(text()));
    }

    private Object value(int depth) {
        return switch (random.nextInt(depth == 0 ? 13 : 22)) {
            case 0 -> null;
            case 1 -> random.nextBoolean();
            case 2 -> (byte) random.nextInt();
            case 3 -> (short) random.nextInt();
            case 4 -> random.nextBoolean() ? Integer.MAX_VALUE : random.nextInt();
            case 5 -> random.nextLong();
            case 6 -> random.nextFloat();
            case 7 -> random.nextDouble();
            case 8 -> BigDecimal.valueOf(random.nextInt(), random.nextInt(256));
            case 9 -> time();
            case 10 -> new byte[] {'F', -1};
            case 11, 12 -> text();
            case 13, 14, 15 ->
                Stream.generate(() -> value(depth - 1)).limit(random.nextInt(3)).toList();
            default -> table(depth - 1);
        };
    }

    private Map<String, Object> table(int depth) {
        Map<String, Object> table = new HashMap<>();
        for (int left = random.nextInt(6); left > 0; left--) {
            table.put(NAMES.get(random.nextInt(NAMES.size())), value(depth));
        }
        return table;
    }

    private Date time() {
        return Date.from(Instant.ofEpochMilli(random.nextLong() >> random.nextInt(64)));
    }

    private String text() {
        return TEXTS.get(random.nextInt(TEXTS.size()));
    }

    private <T> T maybe(T value) {
        return random.nextInt(4) == 0 ? null : value;
    }
}
