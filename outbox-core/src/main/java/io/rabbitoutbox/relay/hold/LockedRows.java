package io.rabbitoutbox.relay.hold;

import io.rabbitoutbox.spi.store.Lease;
import io.rabbitoutbox.spi.store.RelayStore;
import io.rabbitoutbox.spi.store.RowsLocked;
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
 * of its key, and so is a locked hold. The first lock costs a short timeout; while any is known, each write asks first.
 * This object lasts as long as a lease.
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
    private static final long NEW_HOLDS_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(10);
    private static final int MAX_HOLDS = 20_000;

    private final RelayStore store;
    private final Lease lease;
    private final LongSupplier clock;

    /** Locked rows that are sent and cannot be deleted. */
    private final Set<Long> confirmed = new HashSet<>();

    /** Locked rows that are not sent, and cannot be held or parked. */
    private final Set<Long> unrecorded = new HashSet<>();

    private final Set<Long> holds = new HashSet<>();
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

    /**
     * Those of the fresh rows that must wait for a lock. Once a lock has cost a session, the store is asked about each
     * page. While only deletes have had to wait, locked rows are sent, since InnoDB may have locked a whole good backlog.
     */
    public Set<Long> mustWait(List<RelayStore.Row> fresh) {
        if (isEmpty() || fresh.isEmpty()) {
            return Set.of();
        } else if (!unrecorded.isEmpty()) {
            Set<Long> locked = ids(store.locked(fresh.stream()
                    .filter(row -> !isKnownToWait(row))
                    .map(RelayStore.Row::id)
                    .toList()));
            // Each counts as fresh, and so keeps its key waiting, even if a new owner has held it since the read.
            fresh.stream()
                    .filter(row -> locked.contains(row.id()))
                    .forEach(row -> cannotRecord(new RelayStore.Locked(row.id(), row.orderingKey(), true)));
        }
        return fresh.stream()
                .filter(this::isKnownToWait)
                .map(RelayStore.Row::id)
                .collect(Collectors.toSet());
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
        locked.forEach(this::cannotRecord);
        Set<Long> lockedHolds = findHolds(Stream.concat(
                        changes.states().stream().map(RelayStore.HoldState::id), changes.releasedIfEmpty().stream())
                .toList());
        if (!locked.isEmpty() || !lockedHolds.isEmpty()) {
            return Recorded.ROWS_LOCKED;
        }
        try {
            return write(changes);
        } catch (RowsLocked e) {
            if (changes.created().isEmpty()) {
                throw e;
            }
            // InnoDB's gap locks keep out new holds. Only another try shows their end, and each try costs a session.
            for (RelayStore.NewHold hold : changes.created()) {
                changes.joining()
                        .getOrDefault(hold.id(), List.of())
                        .forEach(id -> cannotRecord(new RelayStore.Locked(id, hold.orderingKey(), true)));
            }
            checkAt = clock.getAsLong() + NEW_HOLDS_PAUSE_NANOS;
            return Recorded.ROWS_LOCKED;
        }
    }

    /** Takes the locked ones out of the holds, and says whether there were any. */
    boolean removeLockedHolds(Set<Long> holdIds) {
        boolean known = holdIds.removeAll(holds);
        return (!isEmpty() && holdIds.removeAll(findHolds(List.copyOf(holdIds)))) || known;
    }

    /** How many more holds to read, since locked ones stay first in their lane. It doubles until they are all known. */
    int extraHoldsToRead() {
        return Math.min(MAX_HOLDS, 2 * holds.size());
    }

    boolean isConfirmed(RelayStore.Row row) {
        return confirmed.contains(row.id());
    }

    /** Those of a hold's rows that must not be sent now. There are too many to remember, so the store is asked. */
    Set<Long> lockedAmong(List<RelayStore.Row> held) {
        if (isEmpty()) {
            return Set.of();
        }
        List<Long> ids = held.stream().map(RelayStore.Row::id).toList();
        Set<Long> locked = ids(store.locked(ids));
        ids.stream().filter(confirmed::contains).forEach(locked::add);
        return locked;
    }

    /**
     * Looks now and then which locks have ended, and deletes the confirmed rows that they kept. Says whether fresh rows
     * that have waited must be read again.
     */
    public boolean releaseEnded(Consumer<List<Long>> deleted) {
        long start = clock.getAsLong();
        if (isEmpty() || start - checkAt < 0) {
            return false;
        }
        List<Long> free = new ArrayList<>(confirmed);
        free.removeAll(ids(store.locked(free)));
        store.delete(lease, free);
        free.forEach(confirmed::remove);
        deleted.accept(free);
        holds.retainAll(Set.copyOf(store.lockedHolds(List.copyOf(holds))));
        boolean someAreFree = store.locked(List.copyOf(unrecorded)).size() < unrecorded.size();
        boolean readAgain = someAreFree && freshRowsWait;
        if (someAreFree) {
            unrecorded.clear();
            waitingKeys.clear();
            freshRowsWait = false;
        }
        long end = clock.getAsLong();
        checkAt = end + Math.max(CHECK_NANOS, CHECK_PAUSE_FACTOR * Math.min(CHECK_NANOS, end - start));
        return readAgain;
    }

    private boolean isEmpty() {
        return confirmed.isEmpty() && unrecorded.isEmpty() && holds.isEmpty();
    }

    private boolean isKnownToWait(RelayStore.Row fresh) {
        return confirmed.contains(fresh.id())
                || unrecorded.contains(fresh.id())
                || waitingKeys.contains(fresh.orderingKey());
    }

    private void cannotRecord(RelayStore.Locked row) {
        unrecorded.add(row.id());
        freshRowsWait |= row.fresh();
        if (row.fresh() && row.orderingKey() != null) {
            waitingKeys.add(row.orderingKey());
        }
    }

    private Recorded write(RelayStore.Changes changes) {
        return store.record(lease, changes) ? Recorded.YES : Recorded.LEASE_REFUSED;
    }

    private List<RelayStore.Locked> find(List<Long> ids) {
        List<RelayStore.Locked> locked = store.locked(ids);
        locked.stream().findFirst().ifPresent(row -> warnIfFirst("outbox rows", row.id()));
        return locked;
    }

    private Set<Long> findHolds(List<Long> ids) {
        List<Long> locked = store.lockedHolds(ids);
        locked.stream().findFirst().ifPresent(id -> warnIfFirst("the relay's holds", id));
        locked.stream().limit(MAX_HOLDS - holds.size()).forEach(holds::add);
        return Set.copyOf(locked);
    }

    private void warnIfFirst(String what, long id) {
        if (isEmpty()) {
            LOG.warn(
                    "Another transaction has locked {}, the first with id {}. They wait until it ends, and other rows go on.",
                    what,
                    id);
        }
    }

    private static Set<Long> ids(Collection<RelayStore.Locked> rows) {
        return rows.stream().map(RelayStore.Locked::id).collect(Collectors.toCollection(HashSet::new));
    }
}
