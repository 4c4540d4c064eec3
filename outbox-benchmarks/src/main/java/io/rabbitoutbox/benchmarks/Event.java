package io.rabbitoutbox.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.rabbitmq.client.AMQP;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** The message with the number {@code n}. Its JSON holds that number at a fixed place, so no parser is timed. */
record Event(int n, @Nullable String key, String json) {
    private static final String START = "{\"n\":\"";
    private static final int DIGITS = 9;

    static Event of(int n, @Nullable String key, int bytes, String filler) {
        String head = START + Integer.toString(1_000_000_000 + n).substring(1) + "\",\"text\":\"";
        return new Event(n, key, head + filler.substring(0, bytes - head.length() - 2) + "\"}");
    }

    static int numberIn(byte[] payload) {
        return Integer.parseInt(new String(payload, START.length(), DIGITS, UTF_8));
    }

    /** An id that starts with the time, as the library's do. */
    static String newId() {
        return new UUID(
                        (System.currentTimeMillis() << 16) | 0x7000,
                        ThreadLocalRandom.current().nextLong())
                .toString();
    }

    byte[] payload() {
        return json.getBytes(UTF_8);
    }

    /** The properties of a contender that uses the plain client. */
    AMQP.BasicProperties properties() {
        return new AMQP.BasicProperties.Builder()
                .deliveryMode(2)
                .contentType("application/json")
                .messageId(newId())
                .headers(key == null ? null : Map.of("outbox-ordering-key", key))
                .build();
    }
}
