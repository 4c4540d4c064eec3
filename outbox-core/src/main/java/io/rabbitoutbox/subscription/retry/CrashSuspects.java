package io.rabbitoutbox.subscription.retry;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.spi.store.InboxStore;
import io.rabbitoutbox.spi.store.Subscriber;
import io.rabbitoutbox.subscription.receive.ReceivedMessage;
import io.rabbitoutbox.subscription.receive.Unprocessable;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Finds the message that kills the process. For one that keeps being redelivered, each start is noted in the database
 * until it ends. The number of starts that never ended decides how it runs next:
 *
 * <ul>
 *   <li>0: like any other message.
 *   <li>1: beside others, but in no batch.
 *   <li>2: alone in the process, so that one more death can only be its own doing.
 *   <li>3: not at all, since it is parked.
 * </ul>
 *
 * <p>When a message has run alone for a while, other handlers may start, and a death from then on proves nothing. Its
 * number is then negative and counts such deaths, each of which gives it more time alone.
 */
public final class CrashSuspects {
    private static final int RUNS_ALONE = 2;
    private static final int IS_PARKED = 3;
    private static final Duration FIRST_TIME_ALONE = Duration.ofSeconds(5);

    /** A death ends the handlers of all subscriptions, so they share this. */
    private static final HandlerGate GATE = new HandlerGate(Duration.ofSeconds(2));

    private final Subscriber subscriber;
    private final InboxStore inbox;
    private final OutageRetry outages;

    public CrashSuspects(Subscriber subscriber, InboxStore inbox, OutageRetry outages) {
        this.subscriber = subscriber;
        this.inbox = inbox;
        this.outages = outages;
    }

    /** Whether the process's handlers wait for a message that runs alone. */
    public static boolean isOneRunningAlone() {
        return GATE.isClosed();
    }

    /** Tells each suspect among the messages its number. If this gives up, no handler will run. */
    public void lookUp(List<ReceivedMessage> messages) {
        Set<String> ids = suspectIds(messages);
        outages.repeat(() -> !ids.isEmpty() && anyIsLive(messages), () -> {
            Map<String, Integer> starts = inbox.unendedStarts(subscriber, ids);
            for (ReceivedMessage message : messages) {
                if (isSuspect(message)) {
                    message.setUnendedStarts(starts.getOrDefault(message.id(), 0));
                }
            }
        });
    }

    /** Runs the work on a batch, and returns false instead if that must run alone and cannot yet. */
    public boolean run(List<ReceivedMessage> batch, Runnable work) {
        int starts = batch.get(0).unendedStarts();
        boolean alone = starts == RUNS_ALONE || starts < 0;
        Optional<HandlerGate.Pass> admitted = alone ? GATE.enterAlone() : Optional.of(GATE.enter());
        if (admitted.isEmpty()) {
            return false;
        }
        if (starts >= IS_PARKED) {
            batch.get(0)
                    .setDefect(Unprocessable.forGood(
                            ParkCause.CRASHED,
                            "The process died " + starts
                                    + " times while handling it, the last time with no other handler running",
                            null));
        }
        try (HandlerGate.Pass pass = admitted.get();
                Note note = new Note(suspectIds(batch))) {
            if (alone) {
                int deathsBesideOthers = Math.max(0, -starts);
                GATE.limit(
                        pass,
                        FIRST_TIME_ALONE.multipliedBy(1L << Math.min(2 * deathsBesideOthers, 16)),
                        () -> note.lowerTo(-deathsBesideOthers - 1));
            }
            note.write(batch, alone ? IS_PARKED : starts + 1);
            work.run();
        }
        return true;
    }

    private static Set<String> suspectIds(List<ReceivedMessage> messages) {
        Set<String> ids = new HashSet<>(0);
        for (ReceivedMessage message : messages) {
            if (isSuspect(message)) {
                ids.add(requireNonNull(message.id()));
            }
        }
        return ids;
    }

    private static boolean isSuspect(ReceivedMessage message) {
        return message.origin().isSuspect() && message.id() != null;
    }

    private static boolean anyIsLive(List<ReceivedMessage> messages) {
        return messages.stream().anyMatch(ReceivedMessage::isLive);
    }

    /** The rows that stand for a start until this is closed. */
    private final class Note implements AutoCloseable {
        private final Set<String> ids;
        private final Object writing = new Object();
        private volatile @Nullable Integer lowered;
        private boolean closed;

        Note(Set<String> ids) {
            this.ids = ids;
        }

        void write(List<ReceivedMessage> batch, int starts) {
            outages.repeat(() -> !ids.isEmpty() && anyIsLive(batch), () -> set(starts));
        }

        /** Other subscriptions wait for this, so it does not wait out an outage. */
        void lowerTo(int starts) {
            lowered = starts;
            try {
                set(starts);
            } catch (OutboxException e) {
                outages.failed(e);
            }
        }

        @Override
        public void close() {
            synchronized (writing) {
                closed = true;
            }
            outages.repeat(() -> !ids.isEmpty(), () -> inbox.setUnendedStarts(subscriber, ids, 0));
        }

        private void set(int starts) {
            synchronized (writing) {
                if (!closed) {
                    inbox.setUnendedStarts(subscriber, ids, requireNonNullElse(lowered, starts));
                }
            }
        }
    }
}
