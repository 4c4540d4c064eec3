package io.rabbitoutbox.relay.publish;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.spi.Outgoing;
import io.rabbitoutbox.spi.broker.Outcome;
import io.rabbitoutbox.spi.broker.Publisher;
import io.rabbitoutbox.spi.store.Lease;
import io.rabbitoutbox.spi.store.RelayStore;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The rows that have been read and whose outcome is not recorded yet. It publishes the first row of each key, and the
 * next as soon as that is confirmed, without waiting for the database. Rows for an exchange with a relaxed order follow
 * each other at once. The relay's thread and the broker connection's thread share it under its lock.
 */
public final class InFlight {
    /** Rows whose outcome is known: confirmed ones, and sequences that failed or finished their part of a hold. */
    public record Results(List<Long> confirmed, List<KeySequence> ended) {}

    /** More rows of one key wait in a hold, so that a busy key cannot take the place of all others. */
    public static final int KEY_ROWS = 256;

    private static final int DELETE_ROWS = 1000;

    /** Recording more at once would keep the relay from its reads for too long. */
    private static final int ENDED_AT_ONCE = 512;

    private final Publisher publisher;
    private final Lease lease;
    private final PublishSettings settings;
    private final RelayMeters meters;
    private final RelayCallbacks callbacks;
    private final RowMemory memory;
    private final Map<String, KeySequence> byKey = new HashMap<>();
    private final Set<Long> activeHolds = new HashSet<>();
    private final Deque<KeySequence> unloaded = new ArrayDeque<>();
    private final Deque<KeySequence> undecoded = new ArrayDeque<>();
    private final List<Long> confirmed = new ArrayList<>();
    private final List<KeySequence> ended = new ArrayList<>();
    private int sequences;
    private boolean startAgain;
    private boolean closed;

    public InFlight(
            Publisher publisher, Lease lease, PublishSettings settings, RelayMeters meters, RelayCallbacks callbacks) {
        this.publisher = publisher;
        this.lease = lease;
        this.settings = settings;
        this.meters = meters;
        this.callbacks = callbacks;
        this.memory = new RowMemory(settings.memory());
    }

    /** Takes fresh rows in id order. Those that must wait in a hold go into the changes, and are returned. */
    public List<RelayStore.Row> admit(List<RelayStore.Row> rows, RelayStore.Changes changes) {
        List<RelayStore.Row> diverted = new ArrayList<>();
        for (RelayStore.Row row : rows) {
            long holdId = row.holdId() != RelayStore.NO_HOLD ? row.holdId() : admit(row, loaded(row), changes);
            if (holdId != RelayStore.NO_HOLD) {
                changes.joining()
                        .computeIfAbsent(holdId, id -> new ArrayList<>())
                        .add(row.id());
                diverted.add(row);
            }
        }
        return diverted;
    }

    /** Takes the first rows of a hold. */
    public void admit(KeySequence sequence, List<RelayStore.Row> rows) {
        for (RelayStore.Row row : rows) {
            append(sequence, loaded(row));
        }
        synchronized (this) {
            activeHolds.add(sequence.holdId);
            sequences++;
            advance(sequence);
        }
    }

    public synchronized boolean isActive(long holdId) {
        return activeHolds.contains(holdId);
    }

    public synchronized boolean isEmpty() {
        return sequences == 0 && confirmed.isEmpty();
    }

    public synchronized boolean hasEnded() {
        return !ended.isEmpty();
    }

    public synchronized boolean mustStartAgain() {
        return startAgain;
    }

    /**
     * Hands over ended sequences. The confirmed rows come too when there are enough, and always with those sequences.
     * They stay here until they are {@link #deleted}.
     */
    public synchronized Results results(boolean deleteIsDue) {
        boolean delete = deleteIsDue || !ended.isEmpty() || confirmed.size() >= DELETE_ROWS;
        List<KeySequence> first = ended.subList(0, Math.min(ENDED_AT_ONCE, ended.size()));
        Results results = new Results(delete ? List.copyOf(confirmed) : List.of(), List.copyOf(first));
        for (KeySequence sequence : first) {
            sequences--;
            activeHolds.remove(sequence.holdId);
            byKey.remove(sequence.key, sequence);
            sequence.rows.forEach(this::release);
        }
        first.clear();
        return results;
    }

    public synchronized void deleted(int rows) {
        confirmed.subList(0, Math.min(rows, confirmed.size())).clear();
    }

    /** The sequences whose large head should be loaded now: what fits the budget, or one if nothing else is loaded. */
    public synchronized List<KeySequence> awaitingContent() {
        List<KeySequence> taken = new ArrayList<>();
        while (!unloaded.isEmpty() && memory.tryFetch(unloaded.getFirst().head())) {
            taken.add(unloaded.removeFirst());
        }
        return taken;
    }

    public synchronized void loaded(List<KeySequence> waiting, Map<Long, RelayStore.Content> contents) {
        for (KeySequence sequence : waiting) {
            RelayStore.Content content = contents.get(sequence.head().id);
            if (content == null) {
                // Another owner has sent it or parked it, and only the tables can say which.
                stopPublishing();
            } else {
                sequence.head().content = content;
                undecoded.add(sequence);
            }
        }
    }

    /** Decodes and publishes one row that has waited for memory, and says whether it could. */
    public synchronized boolean decodeNext() {
        if (undecoded.isEmpty() || !memory.tryDecode(undecoded.getFirst().head(), settings.maxPayloadBytes())) {
            return false;
        }
        advance(undecoded.removeFirst());
        return true;
    }

    /** How many more rows the memory budget has room for. */
    public synchronized int rowsThatFit() {
        return memory.rowsThatFit();
    }

    /** Ignores all further outcomes, and returns the confirmed rows that are not deleted yet. */
    public synchronized List<Long> close() {
        closed = true;
        memory.close();
        return List.copyOf(confirmed);
    }

    private LoadedRow loaded(RelayStore.Row row) {
        return new LoadedRow(row, settings.maxPayloadBytes(), memory::fitsDecoded);
    }

    private void append(KeySequence sequence, LoadedRow row) {
        sequence.rows.add(row);
        memory.add(row);
    }

    /** Returns the hold that the row must join instead, if any. */
    private synchronized long admit(RelayStore.Row row, LoadedRow loaded, RelayStore.Changes changes) {
        String key = row.orderingKey();
        KeySequence sequence = key == null ? null : byKey.get(key);
        if (sequence == null) {
            sequence = new KeySequence(key);
            append(sequence, loaded);
            if (key != null) {
                byKey.put(key, sequence);
            }
            sequences++;
            advance(sequence);
        } else if (!sequence.isHeld() && sequence.unanswered == sequence.rows.size() && mayFollow(sequence, loaded)) {
            append(sequence, loaded);
            publish(sequence, List.of(loaded));
        } else if (!sequence.isHeld() && sequence.rows.size() < KEY_ROWS) {
            append(sequence, loaded);
        } else if (!sequence.isHeld()) {
            sequence.hold(row.id(), changes);
            changes.states().add(RelayStore.HoldState.ready(sequence.holdId, sequence.head().id));
            activeHolds.add(sequence.holdId);
        }
        return sequence.holdId;
    }

    private void advance(KeySequence sequence) {
        LoadedRow head = sequence.rows.peekFirst();
        if (head == null && !sequence.isHeld()) {
            sequences--;
            byKey.remove(sequence.key, sequence);
        } else if (head == null || head.defect != null) {
            end(sequence);
        } else if (head.outgoing == null) {
            (head.content == null ? unloaded : undecoded).add(sequence);
            callbacks.wake().run();
        } else if (mayFollow(sequence, head)) {
            publish(
                    sequence,
                    sequence.rows.stream()
                            .takeWhile(row -> mayFollow(sequence, row))
                            .toList());
        } else {
            publish(sequence, List.of(head));
        }
    }

    /** The broker keeps the order only within a channel, and another exchange or a delay may use another one. */
    private boolean mayFollow(KeySequence sequence, LoadedRow row) {
        String exchange = exchangeOf(row);
        return exchange != null
                && settings.relaxed().contains(exchange)
                && exchange.equals(exchangeOf(sequence.head()))
                && !sequence.followsRefusal();
    }

    private static @Nullable String exchangeOf(LoadedRow row) {
        return row.outgoing == null || row.outgoing.rung() != null
                ? null
                : row.outgoing.message().exchange();
    }

    private void publish(KeySequence sequence, List<LoadedRow> rows) {
        if (startAgain || !lease.equals(callbacks.lease().get())) {
            stopPublishing();
            return;
        }
        sequence.unanswered += rows.size();
        for (LoadedRow row : rows) {
            row.failure = null;
            publisher.publish(requireNonNull(row.outgoing), outcome -> settle(sequence, row, outcome));
        }
    }

    /** The relay then starts again from what the tables say. */
    private void stopPublishing() {
        startAgain = true;
        callbacks.wake().run();
    }

    private synchronized void settle(KeySequence sequence, LoadedRow row, Outcome outcome) {
        meters.count(outcome);
        if (closed) {
            return;
        }
        Outgoing outgoing = requireNonNull(row.outgoing);
        if (outcome.kind() == Outcome.Kind.CONFIRMED) {
            callbacks.published().accept(outgoing.message().exchange());
            sent(sequence, row);
        } else if (outcome.kind() == Outcome.Kind.RETURNED && isDiscarded(outgoing)) {
            meters.discarded();
            sent(sequence, row);
        } else {
            row.failure = outcome;
        }
        if (--sequence.unanswered > 0) {
            return;
        }
        LoadedRow head = sequence.rows.peekFirst();
        if (head == null || head.failure == null) {
            advance(sequence);
        } else {
            failed(sequence, head, head.failure);
        }
    }

    /** The first row that failed decides for the sequence. Those behind it are sent again after it. */
    private void failed(KeySequence sequence, LoadedRow head, Outcome failure) {
        for (LoadedRow row : sequence.rows) {
            if (row.failure != null && row.id < sequence.nextId) {
                meters.overtaken();
            }
        }
        if (failure.kind() == Outcome.Kind.UNKNOWN && !head.wasUnknown) {
            head.wasUnknown = true;
            advance(sequence);
        } else {
            sequence.failure = failure;
            end(sequence);
            if (failure.kind() == Outcome.Kind.RETURNED || failure.kind() == Outcome.Kind.REJECTED) {
                callbacks.redeclare().run();
            }
        }
    }

    private boolean isDiscarded(Outgoing outgoing) {
        return outgoing.rung() == null
                && settings.discarding().contains(outgoing.message().exchange());
    }

    private void sent(KeySequence sequence, LoadedRow row) {
        if (row.equals(sequence.head())) {
            sequence.attempts = 0;
        }
        sequence.rows.remove(row);
        release(row);
        sequence.nextId = Math.max(sequence.nextId, row.id + 1);
        confirmed.add(row.id);
        if (confirmed.size() % DELETE_ROWS == 0) {
            callbacks.wake().run();
        }
    }

    private void release(LoadedRow loaded) {
        if ((memory.release(loaded) && !unloaded.isEmpty()) || !undecoded.isEmpty()) {
            callbacks.wake().run();
        }
    }

    private void end(KeySequence sequence) {
        ended.add(sequence);
        callbacks.wake().run();
    }
}
