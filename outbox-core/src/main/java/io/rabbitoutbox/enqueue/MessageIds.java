package io.rabbitoutbox.enqueue;

import java.util.UUID;

/** Version 7 UUIDs: 74 random bits after the time, which keeps inserts at the end of consumers' inbox indexes. */
public final class MessageIds {
    private MessageIds() {}

    public static String next() {
        UUID random = UUID.randomUUID();
        long high = (System.currentTimeMillis() << 16) | 0x7000 | (random.getMostSignificantBits() & 0xFFF);
        return new UUID(high, random.getLeastSignificantBits()).toString();
    }
}
