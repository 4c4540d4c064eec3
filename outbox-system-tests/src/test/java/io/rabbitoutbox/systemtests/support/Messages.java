package io.rabbitoutbox.systemtests.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.topology.Exchange;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Messages whose payload is a readable label. */
public final class Messages {
    private Messages() {}

    /** Through the default exchange. */
    public static Message toQueue(String queue, String text) {
        return Message.to("", queue, text.getBytes(UTF_8));
    }

    public static Message to(Exchange exchange, String routingKey, String text) {
        return Message.to(exchange, routingKey, text.getBytes(UTF_8));
    }

    public static List<Message> numbered(int count, IntFunction<Message> message) {
        return IntStream.range(0, count).mapToObj(message).toList();
    }

    public static List<String> labels(String stem, int count) {
        return IntStream.range(0, count).mapToObj(number -> stem + number).toList();
    }

    /** The first arrival of each label with this stem, in order. */
    public static List<String> firstArrivals(List<String> all, String stem) {
        return List.copyOf(all).stream()
                .filter(text -> text.startsWith(stem))
                .distinct()
                .toList();
    }

    /** One header of each type that AMQP has, with awkward values. */
    public static Map<String, Object> headersOfEveryType() {
        Map<String, Object> headers = new HashMap<>();
        headers.put("text", "nul \0 and \uD83D\uDC07");
        headers.put("flag", true);
        headers.put("byte", (byte) -1);
        headers.put("short", (short) 2);
        headers.put("int", 3);
        headers.put("long", 4L);
        headers.put("float", 0.1f);
        headers.put("double", 1.0);
        headers.put("decimal", new BigDecimal("1.50"));
        headers.put("time", Date.from(Instant.ofEpochSecond(1_700_000_000)));
        headers.put("bytes", new byte[] {0, -1});
        headers.put("nothing", null);
        headers.put("list", List.of("a", 1L, List.of()));
        headers.put("table", Map.of("$long", "not a tag"));
        return headers;
    }
}
