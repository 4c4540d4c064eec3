package io.rabbitoutbox.sidecar.worker;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** The last ten minutes of an outbox, for the dashboard's charts. */
public final class History {
    private static final long SPAN_MILLIS = TimeUnit.MINUTES.toMillis(10);

    /**
     * One reading.
     *
     * @param at in milliseconds since 1970
     * @param moved a running count of messages, whose slope is the rate
     */
    public record Sample(long at, long pending, double oldestAgeSeconds, long moved) {}

    private final Deque<Sample> samples = new ArrayDeque<>();

    synchronized void add(Sample sample) {
        samples.addLast(sample);
        while (samples.getFirst().at < sample.at - SPAN_MILLIS) {
            samples.removeFirst();
        }
    }

    /** When the latest reading was taken, in milliseconds since 1970, or 0. */
    public synchronized long latestAt() {
        return samples.isEmpty() ? 0 : samples.getLast().at;
    }

    public synchronized List<Sample> samples() {
        return List.copyOf(samples);
    }
}
