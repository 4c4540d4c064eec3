package io.rabbitoutbox.enqueue;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofNanos;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.rabbitoutbox.Message;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** What an enqueue refuses, because the broker or its client would. */
class MessageLimitsTest {
    private static final int PAYLOAD_BYTES = 16 << 20;
    private static final Message GOOD = Message.to("x", "key", new byte[0]);

    @Test
    void shortTextsAreLimitedInBytesRatherThanCharacters() {
        List<Map.Entry<String, Function<String, Message>>> fields = List.of(
                Map.entry("exchange", text -> GOOD.withDestination(text, "")),
                Map.entry("routingKey", text -> GOOD.withDestination("", text)),
                Map.entry("id", GOOD::withId),
                Map.entry("orderingKey", GOOD::withOrderingKey),
                Map.entry("contentType", GOOD::withContentType),
                Map.entry("contentEncoding", GOOD::withContentEncoding),
                Map.entry("type", GOOD::withType),
                Map.entry("correlationId", GOOD::withCorrelationId),
                Map.entry("replyTo", GOOD::withReplyTo),
                Map.entry("appId", GOOD::withAppId),
                Map.entry("userId", GOOD::withUserId),
                Map.entry("a name in header", text -> GOOD.withHeader(text, 1)),
                Map.entry("a name in header 'outer'", text -> GOOD.withHeader("outer", List.of(Map.of(text, 1)))));
        List<String> pieces = List.of("a", "é", "語", "\uD83D\uDC07");
        Random random = new Random(1);
        for (int n = 0; n < 200; n++) {
            String text = random.ints(95 + random.nextInt(15), 0, pieces.size())
                    .mapToObj(pieces::get)
                    .collect(Collectors.joining());
            for (Map.Entry<String, Function<String, Message>> field : fields) {
                Message message = field.getValue().apply(text);
                if (text.getBytes(UTF_8).length <= 255) {
                    MessageLimits.check(message, PAYLOAD_BYTES);
                } else {
                    assertRefused(message, field.getKey());
                }
            }
        }
    }

    @Test
    void eachRefusalNamesItsField() {
        assertRefused(Message.to("x", "", new byte[PAYLOAD_BYTES + 1]), "payload");
        assertRefused(GOOD.withHeader("who", UUID.randomUUID()), "header 'who'");
        assertRefused(GOOD.withHeader("CC", "queue"), "header 'CC'");
        assertRefused(GOOD.withHeader("BCC", null), "header 'BCC'");
        assertRefused(GOOD.withHeader("sum", new BigDecimal("21474836.48")), "header 'sum'");
        assertRefused(GOOD.withHeader("sum", Double.NaN), "header 'sum'");
        assertRefused(GOOD.withHeader("text", "\uD83D"), "header 'text'");
        assertRefused(GOOD.withHeader("outbox-retry", 1), "header 'outbox-retry'");
        assertRefused(GOOD.withId(""), "id");
        assertRefused(GOOD.withReplyTo("amq.rabbitmq.reply-to"), "replyTo");
        assertRefused(GOOD.withPriority(256), "priority");
        assertRefused(GOOD.withTimeToLive(ofDays(3650).plusMillis(1)), "timeToLive");
        assertRefused(GOOD.withDelay(ofNanos(-1)), "delay");
        assertRefused(GOOD.withDeliverAt(Instant.MAX), "deliverAt");
    }

    @Test
    void headersThatLoopOrMultiplyAreRefusedWithoutBeingWalked() {
        List<Object> loop = new ArrayList<>();
        loop.add(loop);
        Object multiplied = "";
        for (int depth = 0; depth < 15; depth++) {
            multiplied = Collections.nCopies(1000, multiplied);
        }

        assertRefused(GOOD.withHeader("loop", loop), "header 'loop' is nested");
        assertRefused(GOOD.withHeader("many", multiplied), "headers take more");
    }

    private static void assertRefused(Message message, String field) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> MessageLimits.check(message, PAYLOAD_BYTES))
                .withMessageStartingWith(field);
    }
}
