package io.rabbitoutbox.benchmarks;

import java.util.Arrays;
import java.util.BitSet;

/** Checks that every message of a run was seen, and first seen in its key's order if that is promised. */
final class Ledger {
    private final Events events;
    private final int size;
    private final boolean ordered;
    private final BitSet seen = new BitSet();
    private int[] lastOfKey = new int[Events.KEYS];
    private int distinct;
    private int duplicates;
    private int overtaken;

    Ledger(Events events, int size, boolean ordered) {
        this.events = events;
        this.size = size;
        this.ordered = ordered;
    }

    synchronized void note(int n) {
        if (seen.get(n)) {
            duplicates++;
            return;
        }
        seen.set(n);
        distinct++;
        int key = events.keyOf(n);
        if (ordered && key >= 0) {
            if (key >= lastOfKey.length) {
                lastOfKey = Arrays.copyOf(lastOfKey, key * 2);
            }
            if (n < lastOfKey[key]) {
                overtaken++;
            }
            lastOfKey[key] = Math.max(n, lastOfKey[key]);
        }
    }

    synchronized int distinct() {
        return distinct;
    }

    /** Throws if a message is missing or came late, and returns the number of duplicates. */
    synchronized int verify() {
        int missing = size - seen.get(0, size).cardinality();
        if (missing > 0 || overtaken > 0) {
            throw new IllegalStateException(
                    "Of %d messages, %d are missing and %d were overtaken".formatted(size, missing, overtaken));
        }
        return duplicates;
    }
}
