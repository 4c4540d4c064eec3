package io.rabbitoutbox.relay.publish;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.spi.Outcome;
import io.rabbitoutbox.spi.Outgoing;
import io.rabbitoutbox.spi.Publisher;
import io.rabbitoutbox.spi.RelayStore;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The rows between reading and recording. It publishes the head of each chain, and the next row as soon as that is
 * confirmed, without waiting for the database. The session's thread and the broker's share it under its lock.
 */
public final class InFlight {
    /** Rows whose outcome is known: confirmed ones, and chains that failed or finished their part of a hold. */
    public record Results(List<Long> confirmed, List<KeySequence> ended) {}

    /** More rows of one key wait in a hold, so that a hot key cannot fill the window. */
    public static final int KEY_ROWS = 256;

    private static final int DELETE_ROWS = 1000;
    private static final long LARGE_BYTES = 8 << 20;

    private final Publisher publisher;
    private final PublishSettings policy;
    private final RelayMeters meters;
    private final RelayCallbacks callbacks;
    private final Map<String, KeySequence> byKey = new HashMap<>();
    private final Set<Long> activeHolds = new HashSet<>();
    private final Deque<KeySequence> unloaded = new ArrayDeque<>();
    private final List<Long> confirmed = new ArrayList<>();
    private final List<KeySequence> ended = new ArrayList<>();
    private int chains;
    private long largeBytes;
    private boolean lapsed;
    private boolean closed;

    public InFlight(Publisher publisher, PublishSettings policy, RelayMeters meters, RelayCallbacks callbacks) {
        this.publisher = publisher;
        this.policy = policy;
        this.meters = meters;
        this.callbacks = callbacks;
    }

    /** Takes fresh rows in id order. Those that must wait in a hold go into the changes, and their ids are returned. */
    public List<Long> admit(List<RelayStore.Row> rows, RelayStore.Changes changes) {
        List<Long> diverted = new ArrayList<>();
        for (RelayStore.Row row : rows) {
            long holdId = row.holdId() != RelayStore.NO_HOLD ? row.holdId() : admit(row, entry(row), changes);
            if (holdId != RelayStore.NO_HOLD) {
                changes.joining()
                        .computeIfAbsent(holdId, id -> new ArrayList<>())
                        .add(row.id());
                diverted.add(row.id());
            }
        }
        return diverted;
    }

    /** Takes the first rows of a hold. */
    public void admit(KeySequence chain, List<RelayStore.Row> rows) {
        rows.forEach(row -> chain.entries.add(entry(row)));
        synchronized (this) {
            activeHolds.add(chain.holdId);
            chains++;
            advance(chain);
        }
    }

    public synchronized boolean isActive(long holdId) {
        return activeHolds.contains(holdId);
    }

    public synchronized boolean isEmpty() {
        return chains == 0 && confirmed.isEmpty();
    }

    public synchronized boolean hasLapsed() {
        return lapsed;
    }

    /**
     * Hands over the ended chains. The confirmed rows come too when there are enough, and always with those chains.
     * They stay here until they are {@link #deleted}.
     */
    public synchronized Results results(boolean deleteIsDue) {
        boolean delete = deleteIsDue || !ended.isEmpty() || confirmed.size() >= DELETE_ROWS;
        Results results = new Results(delete ? List.copyOf(confirmed) : List.of(), List.copyOf(ended));
        for (KeySequence chain : ended) {
            chains--;
            activeHolds.remove(chain.holdId);
            byKey.remove(chain.key, chain);
            chain.entries.forEach(this::release);
        }
        ended.clear();
        return results;
    }

    public synchronized void deleted(int rows) {
        confirmed.subList(0, Math.min(rows, confirmed.size())).clear();
    }

    /** The chains whose large head should be loaded now: what fits the budget, or one if nothing else is loaded. */
    public synchronized List<KeySequence> awaitingContent() {
        List<KeySequence> taken = new ArrayList<>();
        while (!unloaded.isEmpty()) {
            LoadedRow head = unloaded.getFirst().head();
            if (largeBytes > 0 && largeBytes + head.bytes > LARGE_BYTES) {
                break;
            }
            head.budgeted = true;
            largeBytes += head.bytes;
            taken.add(unloaded.removeFirst());
        }
        return taken;
    }

    public synchronized void loaded(List<KeySequence> waiting, Map<Long, RelayStore.Content> contents) {
        for (KeySequence chain : waiting) {
            RelayStore.Content content = contents.get(chain.head().id);
            if (content == null) {
                // Another owner has sent it or parked it, and only the tables can say which.
                lapse();
            } else {
                chain.head().decode(content, policy.maxPayloadBytes());
                advance(chain);
            }
        }
    }

    /** Ignores all further outcomes, and returns the confirmed rows that are not deleted yet. */
    public synchronized List<Long> close() {
        closed = true;
        return List.copyOf(confirmed);
    }

    private LoadedRow entry(RelayStore.Row row) {
        return new LoadedRow(row, policy.maxPayloadBytes());
    }

    /** Returns the hold that the row must join instead, if any. */
    private synchronized long admit(RelayStore.Row row, LoadedRow entry, RelayStore.Changes changes) {
        String key = row.orderingKey();
        KeySequence chain = key == null ? null : byKey.get(key);
        if (chain == null) {
            chain = new KeySequence(key);
            chain.entries.add(entry);
            if (key != null) {
                byKey.put(key, chain);
            }
            chains++;
            advance(chain);
        } else if (!chain.isHeld() && chain.entries.size() < KEY_ROWS) {
            chain.entries.add(entry);
        } else if (!chain.isHeld()) {
            chain.hold(row.id(), changes);
            changes.states().add(RelayStore.HoldState.ready(chain.holdId, chain.head().id));
            activeHolds.add(chain.holdId);
        }
        return chain.holdId;
    }

    private void advance(KeySequence chain) {
        LoadedRow head = chain.entries.peekFirst();
        if (head == null && !chain.isHeld()) {
            chains--;
            byKey.remove(chain.key, chain);
        } else if (head == null || head.defect != null) {
            end(chain);
        } else if (head.outgoing == null) {
            unloaded.add(chain);
            callbacks.wake().run();
        } else if (!lapsed && callbacks.leaseIsCurrent().getAsBoolean()) {
            publisher.publish(head.outgoing, outcome -> settle(chain, outcome));
        } else {
            lapse();
        }
    }

    /** Publishes no more, so that a new session takes over. */
    private void lapse() {
        lapsed = true;
        callbacks.wake().run();
    }

    private synchronized void settle(KeySequence chain, Outcome outcome) {
        meters.count(outcome);
        if (closed) {
            return;
        }
        LoadedRow head = chain.head();
        Outcome.Kind kind = outcome.kind();
        if (kind == Outcome.Kind.CONFIRMED) {
            callbacks.published().accept(requireNonNull(head.outgoing).message().exchange());
            sent(chain);
        } else if (kind == Outcome.Kind.RETURNED && isDiscarded(requireNonNull(head.outgoing))) {
            meters.discarded();
            sent(chain);
        } else if (kind == Outcome.Kind.UNKNOWN && !head.wasUnknown) {
            head.wasUnknown = true;
            advance(chain);
        } else {
            chain.failure = outcome;
            end(chain);
            if (kind == Outcome.Kind.RETURNED || kind == Outcome.Kind.REJECTED) {
                callbacks.redeclare().run();
            }
        }
    }

    private boolean isDiscarded(Outgoing outgoing) {
        return outgoing.rung() == null
                && policy.discarding().contains(outgoing.message().exchange());
    }

    private void sent(KeySequence chain) {
        LoadedRow head = chain.entries.removeFirst();
        release(head);
        chain.nextId = head.id + 1;
        chain.attempts = 0;
        confirmed.add(head.id);
        if (confirmed.size() % DELETE_ROWS == 0) {
            callbacks.wake().run();
        }
        advance(chain);
    }

    private void release(LoadedRow entry) {
        if (entry.budgeted) {
            entry.budgeted = false;
            largeBytes -= entry.bytes;
            if (!unloaded.isEmpty() && largeBytes <= LARGE_BYTES / 2) {
                callbacks.wake().run();
            }
        }
    }

    private void end(KeySequence chain) {
        ended.add(chain);
        callbacks.wake().run();
    }
}
