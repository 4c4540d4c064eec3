package io.rabbitoutbox.relay.hold;

import io.rabbitoutbox.spi.Lease;
import io.rabbitoutbox.spi.RelayStore;
import io.rabbitoutbox.spi.RowsLocked;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes to the outbox around the rows that another transaction has locked, such as an operator's uncommitted DELETE. A
 * locked row that is confirmed is deleted later. One that should be held or parked is left as it is, with the later rows
 * of its key. The first lock costs a short timeout; while any is known, each write asks first. It lasts as long as a lease.
 */
public final class LockedRows {
    /** How an attempt to record changes has ended. */
    public enum Recorded {
        YES,
        LEASE_REFUSED,
        ROWS_LOCKED
    }

    private static final Logger LOG = LoggerFactory.getLogger("io.rabbitoutbox.relay.Relay");
    private static final long CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(500);
    private static final int CHECK_PAUSE_FACTOR = 20;

    private final RelayStore store;
    private final Lease lease;
    private final LongSupplier clock;
    private final Set<Long> confirmed = new HashSet<>();
    private final Set<Long> unsent = new HashSet<>();
    private final Set<String> waitingKeys = new HashSet<>();
    private boolean freshRowsWait;
    private long checkAt;

    public LockedRows(RelayStore store, Lease lease, LongSupplier clock) {
        this.store = store;
        this.lease = lease;
        this.clock = clock;
        this.checkAt = clock.getAsLong();
    }

    public Lease lease() {
        return lease;
    }

    /** Whether a lock keeps rows that are due from being sent or held. */
    public boolean freshRowsWait() {
        return freshRowsWait;
    }

    public boolean mustLeave(RelayStore.Row fresh) {
        return !isEmpty()
                && (confirmed.contains(fresh.id())
                        || unsent.contains(fresh.id())
                        || waitingKeys.contains(fresh.orderingKey()));
    }

    /** Deletes confirmed rows, and returns those that must wait for a lock. */
    public Set<Long> delete(List<Long> ids) {
        if (isEmpty()) {
            try {
                store.delete(lease, ids);
                return Set.of();
            } catch (RowsLocked e) {
                // Which ones is found out below.
            }
        }
        Set<Long> locked = ids(find(ids));
        confirmed.addAll(locked);
        store.delete(lease, ids.stream().filter(id -> !locked.contains(id)).toList());
        return locked;
    }

    /** Records all of the changes or none. After locked rows, only a new session can go on without them. */
    public Recorded record(RelayStore.Changes changes) {
        if (isEmpty()) {
            try {
                return write(changes);
            } catch (RowsLocked e) {
                // Which ones is found out below.
            }
        }
        List<RelayStore.Locked> locked = find(Stream.concat(
                        changes.joining().values().stream().flatMap(List::stream),
                        changes.parked().stream().map(RelayStore.Park::rowId))
                .toList());
        for (RelayStore.Locked row : locked) {
            unsent.add(row.id());
            freshRowsWait |= row.fresh();
            if (row.fresh() && row.orderingKey() != null) {
                waitingKeys.add(row.orderingKey());
            }
        }
        return locked.isEmpty() ? write(changes) : Recorded.ROWS_LOCKED;
    }

    /** Those of a hold's rows that must not be sent now. There are too many to remember, so the store is asked. */
    Set<Long> among(List<RelayStore.Row> held) {
        if (isEmpty()) {
            return Set.of();
        }
        List<Long> ids = held.stream().map(RelayStore.Row::id).toList();
        Set<Long> locked = ids(store.locked(ids));
        ids.stream().filter(confirmed::contains).forEach(locked::add);
        return locked;
    }

    /** Looks now and then which locks have ended, and says whether rows that were left must be read again. */
    public boolean check(Consumer<List<Long>> deleted) {
        long start = clock.getAsLong();
        if (isEmpty() || start - checkAt < 0) {
            return false;
        }
        List<Long> free = new ArrayList<>(confirmed);
        free.removeAll(ids(store.locked(free)));
        store.delete(lease, free);
        free.forEach(confirmed::remove);
        deleted.accept(free);
        boolean unsentAreFree = store.locked(List.copyOf(unsent)).size() < unsent.size();
        boolean readAgain = unsentAreFree && freshRowsWait;
        if (unsentAreFree) {
            unsent.clear();
            waitingKeys.clear();
            freshRowsWait = false;
        }
        long end = clock.getAsLong();
        checkAt = end + Math.max(CHECK_NANOS, CHECK_PAUSE_FACTOR * Math.min(CHECK_NANOS, end - start));
        return readAgain;
    }

    private boolean isEmpty() {
        return confirmed.isEmpty() && unsent.isEmpty();
    }

    private Recorded write(RelayStore.Changes changes) {
        return store.record(lease, changes) ? Recorded.YES : Recorded.LEASE_REFUSED;
    }

    private List<RelayStore.Locked> find(List<Long> ids) {
        List<RelayStore.Locked> locked = store.locked(ids);
        if (isEmpty() && !locked.isEmpty()) {
            LOG.warn(
                    "Another transaction has locked outbox rows, the first with id {}. They wait until it ends, and other rows go on.",
                    locked.get(0).id());
        }
        return locked;
    }

    private static Set<Long> ids(Collection<RelayStore.Locked> rows) {
        return rows.stream().map(RelayStore.Locked::id).collect(Collectors.toCollection(HashSet::new));
    }
}
