package io.rabbitoutbox.benchmarks;

import java.util.Base64;
import java.util.Random;

/** The messages of one run, and how they spread over ordering keys. */
final class Events {
    static final int KEYS = 1000;

    private final String keys;
    private final int bytes;
    private final String filler;

    Events(Settings settings) {
        keys = settings.text("keys", "even");
        bytes = settings.number("bytes", 256);
        // Random text, or the database would compress a large payload to nothing.
        byte[] noise = new byte[bytes];
        new Random(1).nextBytes(noise);
        filler = Base64.getEncoder().encodeToString(noise);
    }

    Event get(int n) {
        int key = keyOf(n);
        return Event.of(n, key < 0 ? null : "key-" + key, bytes, filler);
    }

    /** The number of a message's key, or -1 for none. */
    int keyOf(int n) {
        return switch (keys) {
            case "even" -> n % KEYS;
            case "none" -> -1;
            case "one" -> 0;
            case "distinct" -> n;
            // Zipf's law: the busiest key has a tenth of the messages, and the busiest 30 have half.
            case "skewed" -> (int) Math.pow(KEYS, n * 0.6180339887498949 % 1);
            default -> throw new IllegalArgumentException("keys=" + keys);
        };
    }

    /** How many make a transaction that fills a backlog. */
    int perTransaction() {
        return Math.max(1, Math.min(1000, 4_000_000 / bytes));
    }
}
