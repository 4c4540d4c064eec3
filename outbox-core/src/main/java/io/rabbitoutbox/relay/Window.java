package io.rabbitoutbox.relay;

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
final class Window {
    /** Rows whose outcome is known: confirmed ones, and chains that failed or finished their part of a hold. */
    record Results(List<Long> confirmed, List<Chain> ended) {}

    /** More rows of one key wait in a hold, so that a hot key cannot fill the window. */
    static final int KEY_ROWS = 256;

    private static final int DELETE_ROWS = 1000;
    private static final long LARGE_BYTES = 8 << 20;

    private final Publisher publisher;
    private final Policy policy;
    private final RelayMeters meters;
    private final Session.Hooks hooks;
    private final Map<String, Chain> byKey = new HashMap<>();
    private final Set<Long> activeHolds = new HashSet<>();
    private final Deque<Chain> unloaded = new ArrayDeque<>();
    private final List<Long> confirmed = new ArrayList<>();
    private final List<Chain> ended = new ArrayList<>();
    private int chains;
    private long largeBytes;
    private boolean lapsed;
    private boolean closed;

    Window(Publisher publisher, Policy policy, RelayMeters meters, Session.Hooks hooks) {
        this.publisher = publisher;
        this.policy = policy;
        this.meters = meters;
        this.hooks = hooks;
    }

    /** Takes fresh rows in id order. Those that must wait in a hold go into the changes, and their ids are returned. */
    List<Long> admit(List<RelayStore.Row> rows, RelayStore.Changes changes) {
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
    void admit(Chain chain, List<RelayStore.Row> rows) {
        rows.forEach(row -> chain.entries.add(entry(row)));
        synchronized (this) {
            activeHolds.add(chain.holdId);
            chains++;
            advance(chain);
        }
    }

    synchronized boolean isActive(long holdId) {
        return activeHolds.contains(holdId);
    }

    synchronized boolean isEmpty() {
        return chains == 0 && confirmed.isEmpty();
    }

    synchronized boolean hasLapsed() {
        return lapsed;
    }

    /**
     * Hands over the ended chains. The confirmed rows come too when there are enough, and always with those chains.
     * They stay here until they are {@link #deleted}.
     */
    synchronized Results results(boolean deleteIsDue) {
        boolean delete = deleteIsDue || !ended.isEmpty() || confirmed.size() >= DELETE_ROWS;
        Results results = new Results(delete ? List.copyOf(confirmed) : List.of(), List.copyOf(ended));
        for (Chain chain : ended) {
            chains--;
            activeHolds.remove(chain.holdId);
            byKey.remove(chain.key, chain);
            chain.entries.forEach(this::release);
        }
        ended.clear();
        return results;
    }

    synchronized void deleted(int rows) {
        confirmed.subList(0, Math.min(rows, confirmed.size())).clear();
    }

    /** The chains whose large head should be loaded now: what fits the budget, or one if nothing else is loaded. */
    synchronized List<Chain> awaitingContent() {
        List<Chain> taken = new ArrayList<>();
        while (!unloaded.isEmpty()) {
            Entry head = unloaded.getFirst().head();
            if (largeBytes > 0 && largeBytes + head.bytes > LARGE_BYTES) {
                break;
            }
            head.budgeted = true;
            largeBytes += head.bytes;
            taken.add(unloaded.removeFirst());
        }
        return taken;
    }

    synchronized void loaded(List<Chain> waiting, Map<Long, RelayStore.Content> contents) {
        for (Chain chain : waiting) {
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
    synchronized List<Long> close() {
        closed = true;
        return List.copyOf(confirmed);
    }

    private Entry entry(RelayStore.Row row) {
        return new Entry(row, policy.maxPayloadBytes());
    }

    /** Returns the hold that the row must join instead, if any. */
    private synchronized long admit(RelayStore.Row row, Entry entry, RelayStore.Changes changes) {
        String key = row.orderingKey();
        Chain chain = key == null ? null : byKey.get(key);
        if (chain == null) {
            chain = new Chain(key);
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
            changes.states().add(Settlement.ready(chain.holdId, chain.head().id));
            activeHolds.add(chain.holdId);
        }
        return chain.holdId;
    }

    private void advance(Chain chain) {
        Entry head = chain.entries.peekFirst();
        if (head == null && !chain.isHeld()) {
            chains--;
            byKey.remove(chain.key, chain);
        } else if (head == null || head.defect != null) {
            end(chain);
        } else if (head.outgoing == null) {
            unloaded.add(chain);
            hooks.wake().run();
        } else if (!lapsed && hooks.leaseIsCurrent().getAsBoolean()) {
            publisher.publish(head.outgoing, outcome -> settle(chain, outcome));
        } else {
            lapse();
        }
    }

    /** Publishes no more, so that a new session takes over. */
    private void lapse() {
        lapsed = true;
        hooks.wake().run();
    }

    private synchronized void settle(Chain chain, Outcome outcome) {
        meters.count(outcome);
        if (closed) {
            return;
        }
        Entry head = chain.head();
        Outcome.Kind kind = outcome.kind();
        if (kind == Outcome.Kind.CONFIRMED) {
            hooks.published().accept(requireNonNull(head.outgoing).message().exchange());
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
                hooks.redeclare().run();
            }
        }
    }

    private boolean isDiscarded(Outgoing outgoing) {
        return outgoing.rung() == null
                && policy.discarding().contains(outgoing.message().exchange());
    }

    private void sent(Chain chain) {
        Entry head = chain.entries.removeFirst();
        release(head);
        chain.nextId = head.id + 1;
        chain.attempts = 0;
        confirmed.add(head.id);
        if (confirmed.size() % DELETE_ROWS == 0) {
            hooks.wake().run();
        }
        advance(chain);
    }

    private void release(Entry entry) {
        if (entry.budgeted) {
            entry.budgeted = false;
            largeBytes -= entry.bytes;
            if (!unloaded.isEmpty() && largeBytes <= LARGE_BYTES / 2) {
                hooks.wake().run();
            }
        }
    }

    private void end(Chain chain) {
        ended.add(chain);
        hooks.wake().run();
    }
}
