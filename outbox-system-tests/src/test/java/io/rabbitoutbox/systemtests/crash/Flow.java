package io.rabbitoutbox.systemtests.crash;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.Unroutable;
import io.rabbitoutbox.topology.WorkQueue;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** An exchange with one subscription. Each name starts with the run's, so that runs can share a broker. */
enum Flow {
    /** Ordered, with a transaction for each message and a short queue that every outage fills. */
    ORDERED,
    /** Ordered, in batches. */
    BATCHED,
    /** Unordered, with shared transactions, a delay rung and an alternate exchange. */
    UNORDERED,
    /** Unordered, and empty between the faults that delete its queues. */
    IDLE;

    static final List<Flow> BUSY = List.of(ORDERED, BATCHED, UNORDERED);
    static final Duration FIRST_RETRY = ofMillis(200);
    static final Duration SECOND_RETRY = ofSeconds(1);
    static final Duration DELAY = ofSeconds(2);
    static final int MAX_LENGTH = 300;
    static final int PREFETCH = 250;

    private static final Codec<Note> CODEC = Codec.json(Note.class);

    boolean isOrdered() {
        return this == ORDERED || this == BATCHED;
    }

    /** The name of its exchange, its subscription and its queue. */
    String name(String run) {
        return run + "-" + name().toLowerCase(Locale.ROOT);
    }

    Exchange exchange(String run) {
        Exchange exchange = Exchange.topic(name(run));
        return this == UNORDERED ? exchange.withDelays(DELAY) : exchange.withUnroutable(Unroutable.RETRY);
    }

    MessageType<Note> type(String run) {
        return MessageType.of(exchange(run), "note", CODEC);
    }

    WorkQueue queue(String run) {
        WorkQueue queue = WorkQueue.quorum(name(run));
        return this == ORDERED ? queue.withMaxLength(MAX_LENGTH) : queue;
    }

    String firstRetryRung(String run) {
        return name(run) + ".retry.200ms";
    }

    static String delayRung(String run) {
        return UNORDERED.name(run) + ".delay.2s";
    }

    static String captureQueue(String run) {
        return UNORDERED.name(run) + ".capture";
    }

    /** Every queue in which a message of the run can wait. */
    static List<String> queues(String run) {
        List<String> queues = new ArrayList<>(List.of(delayRung(run), captureQueue(run)));
        for (Flow flow : values()) {
            String name = flow.name(run);
            queues.addAll(List.of(name, name + ".due", name + ".dead"));
            if (!flow.isOrdered()) {
                queues.addAll(List.of(flow.firstRetryRung(run), name + ".retry.1s"));
            }
        }
        return queues;
    }
}
