package io.rabbitoutbox.relay.scan;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.spi.broker.Outcome;
import io.rabbitoutbox.spi.store.Lease;
import io.rabbitoutbox.spi.store.RelayStore;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/**
 * Finds the rows that can be sent beyond a backlog which the scan is only putting into holds. That takes a write for each
 * row, while the database can search past them many times faster. The search runs in the background, and is only a
 * short cut: the scan still comes to every row that it misses.
 */
public final class LookAhead {
    private static final int ROWS = 500;
    private static final int MAX_NAMES = 500;
    private static final int MAX_ROUTES = 100;
    private static final int ENOUGH_HELD = 256;
    private static final int MOST_HELD = 2000;
    private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    /** A search goes on from this far below where the last one ended, for rows that have committed late. */
    private static final int OVERLAP = 10_000;

    /** For rows that were later still, or behind others of their key, it now and then starts again at the scan. */
    private static final int RESTART_PAUSE_FACTOR = 10;

    private final RelayStore store;
    private final Lease lease;
    private final LongSupplier clock;
    private final Executor background;
    private final Runnable wake;
    private final Set<String> keys = new LinkedHashSet<>();
    private final Set<String> exchanges = new LinkedHashSet<>();
    private final Set<String> routes = new LinkedHashSet<>();

    /** How many more rows have lately been held than sent. */
    private int heldMinusSent;

    /** While this is set, the fields below belong to the search. */
    private volatile boolean running;

    private List<Long> found = List.of();
    private long positionAtSearch;
    private long goOnFrom;
    private long dueAt;
    private long restartAt;

    LookAhead(RelayStore store, Lease lease, LongSupplier clock, Executor background, Runnable wake) {
        this.store = store;
        this.lease = lease;
        this.clock = clock;
        this.background = background;
        this.wake = wake;
        this.dueAt = clock.getAsLong();
        this.restartAt = dueAt;
    }

    /** A fresh row of this key has had to join the key's hold. */
    public void joinedHold(String key) {
        remember(keys, key);
        count(1);
    }

    /** The broker has not taken a message, and this many fresh rows go into a hold for it. */
    public void refused(Message message, Outcome.Kind how, int rows) {
        String route = message.exchange() + ' ' + message.routingKey();
        if (how != Outcome.Kind.REJECTED && (routes.size() < MAX_ROUTES || routes.contains(route))) {
            routes.add(route);
        } else {
            remember(exchanges, message.exchange());
        }
        count(rows);
    }

    public void sent(int rows) {
        count(-rows);
    }

    /** The scan has reached the last row. */
    void caughtUp() {
        heldMinusSent = 0;
        List.of(keys, exchanges, routes).forEach(Set::clear);
    }

    /** Returns, once, the ids that the last search found. Without any, it starts a search from the scan's position if one is due. */
    List<Long> poll(long position) {
        if (running) {
            return List.of();
        }
        List<Long> ids = found;
        found = List.of();
        if (position < positionAtSearch) {
            // The scan has gone back, and the search has not looked there for earlier rows of its keys.
            ids = List.of();
            goOnFrom = 0;
        }
        if (ids.isEmpty() && heldMinusSent >= ENOUGH_HELD && clock.getAsLong() - dueAt >= 0) {
            RelayStore.Obstacles obstacles =
                    new RelayStore.Obstacles(List.copyOf(keys), List.copyOf(exchanges), List.copyOf(routes));
            positionAtSearch = position;
            running = true;
            background.execute(() -> search(position, obstacles));
        }
        return ids;
    }

    /** The last search has brought rows that were not taken yet, so the next needs no pause. */
    void broughtNewRows() {
        dueAt = clock.getAsLong();
    }

    private void search(long position, RelayStore.Obstacles obstacles) {
        long start = clock.getAsLong();
        boolean restarts = start - restartAt >= 0;
        RelayStore.Ahead ahead = null;
        try {
            ahead = store.ahead(lease, position, restarts ? position : Math.max(position, goOnFrom), obstacles, ROWS);
            found = ahead.ids();
            goOnFrom = ahead.searchedUpTo() + 1 - (ahead.full() ? 0 : OVERLAP);
        } finally {
            long end = clock.getAsLong();
            long took = Math.max(PAUSE_NANOS, end - start);
            restartAt = restarts ? end + RESTART_PAUSE_FACTOR * took : restartAt;
            dueAt = ahead == null ? end + RESTART_PAUSE_FACTOR * took : end + took;
            running = false;
            wake.run();
        }
    }

    private void count(int rows) {
        heldMinusSent = Math.max(0, Math.min(MOST_HELD, heldMinusSent + rows));
    }

    private static void remember(Set<String> names, String name) {
        names.remove(name);
        names.add(name);
        if (names.size() > MAX_NAMES) {
            names.remove(names.iterator().next());
        }
    }
}
