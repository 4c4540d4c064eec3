package io.rabbitoutbox.runtime;

import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/** A pause that doubles up to a cap, with jitter so that instances do not retry in step. Not thread-safe. */
public final class Backoff {
    private final long first;
    private final long cap;
    private long next;

    public Backoff(Duration first, Duration cap) {
        this.first = first.toNanos();
        this.cap = cap.toNanos();
        this.next = this.first;
    }

    /** For a server that is away: soon at first, and often enough that work resumes promptly. */
    public static Backoff forOutage() {
        return new Backoff(Duration.ofMillis(50), Duration.ofSeconds(2));
    }

    public long nextNanos() {
        long pause = next - ThreadLocalRandom.current().nextLong(next / 5 + 1);
        next = Math.min(cap, next * 2);
        return pause;
    }

    public void reset() {
        next = first;
    }
}
