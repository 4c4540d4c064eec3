package io.rabbitoutbox.relay.scan;

import io.rabbitoutbox.spi.store.Lease;
import io.rabbitoutbox.spi.store.RelayStore;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Takes ids out of the {@link IdGaps} once the database has shown that no row can commit there unnoticed. InnoDB shows
 * the uncommitted rows themselves, to a dirty read. PostgreSQL shows the open writers, each of which may have any id drawn
 * since it began. An <em>old</em> writer is one whose gaps have been closed although it is open, because they had become
 * costly to read. They are reopened as soon as it ends.
 */
final class GapCloser {
    private static final long BUSY_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
    private static final long DIRTY_READ_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final long IDLE_NANOS = TimeUnit.SECONDS.toNanos(2);

    /** Beyond these, reading the gaps costs more than asking after each read whether an old writer has ended. */
    private static final int CHEAP_GAPS = 32;

    private static final int CHEAP_IDS = 2000;

    private static final int DIRTY_READ_ROWS = 1000;
    private static final int MAX_RANGES_WITH_WRITERS = 256;

    /** Without arrays, each range is a condition in the statement's text. */
    private static final int MAX_RANGES = 16;

    /** An open transaction, whose ids are all above the given one. A change of its xid counts as its end. */
    private record Writer(long above, String xid) {}

    private final RelayStore store;
    private final Lease lease;
    private final LongSupplier clock;
    private final IdGaps gaps;
    private Map<String, Writer> writers = Map.of();
    private boolean writersAreCurrent;
    private long highestAtLastLook;

    /**
     * Each writer that could have an id up to this has ended or is an old one. It is negative until the database has
     * listed its writers.
     */
    private long closableUpTo = -1;

    private long closableBeforeRead = -1;
    private RelayStore.@Nullable DirtyRead dirtyBeforeRead;
    private boolean hasReadDirty;
    private long probedAt;
    private long pause;

    GapCloser(RelayStore store, Lease lease, LongSupplier clock, IdGaps gaps) {
        this.store = store;
        this.lease = lease;
        this.clock = clock;
        this.gaps = gaps;
        this.probedAt = clock.getAsLong() - IDLE_NANOS;
    }

    /** Whether the gaps close by themselves, and hold every id that can still commit. */
    boolean knowsWriters() {
        return closableUpTo >= 0 && !hasOldWriter();
    }

    void beforeRead(long highestSeen) {
        long now = clock.getAsLong();
        boolean hasGaps = gaps.ranges().size() > 1;
        if (now - probedAt >= Math.max(pause, hasGaps || !lease.ownsAll() ? BUSY_NANOS : IDLE_NANOS)) {
            probedAt = now;
            long earlier = highestAtLastLook;
            lookAtWriters(highestSeen);
            pause = 0;
            if (closableUpTo < 0 && (hasGaps || !lease.ownsAll() || !hasReadDirty)) {
                dirtyBeforeRead =
                        store.dirtyRead(lease, gaps.ranges(), DIRTY_READ_ROWS).orElse(null);
                hasReadDirty |= dirtyBeforeRead != null;
                pause = DIRTY_READ_NANOS;
            } else if (writersAreCurrent && isCostlyUpTo(earlier)) {
                closableUpTo = Math.max(closableUpTo, earlier);
            }
        }
        closableBeforeRead = closableUpTo;
    }

    /** Call it after each read. It asks the database, and says whether it has reopened gaps, whose rows that read has missed. */
    boolean reopenIfOldWriterEnded(long highestSeen) {
        boolean reopened = hasOldWriter() && lookAtWriters(highestSeen);
        closableBeforeRead = reopened ? closableUpTo : closableBeforeRead;
        return reopened;
    }

    /** The read has covered all gaps up to this id. */
    void afterRead(long readUpTo) {
        RelayStore.DirtyRead dirty = dirtyBeforeRead;
        dirtyBeforeRead = null;
        if (dirty != null) {
            gaps.close(Math.min(dirty.upTo(), readUpTo), dirty.ids());
        }
        if (closableBeforeRead >= 0) {
            gaps.close(Math.min(closableBeforeRead, readUpTo), List.of());
            gaps.mergeNearest(MAX_RANGES_WITH_WRITERS);
        } else if (hasReadDirty) {
            gaps.mergeNearest(MAX_RANGES);
        } else {
            gaps.mergeOldest(MAX_RANGES);
        }
    }

    private boolean isCostlyUpTo(long id) {
        return gaps.ranges().size() > CHEAP_GAPS || gaps.idsUpTo(id) > CHEAP_IDS;
    }

    private boolean hasOldWriter() {
        return lowestAbove(Long.MAX_VALUE) < closableUpTo;
    }

    private long lowestAbove(long withoutWriters) {
        return writers.values().stream().mapToLong(Writer::above).min().orElse(withoutWriters);
    }

    /** Says whether it has reopened gaps. */
    private boolean lookAtWriters(long highestSeen) {
        RelayStore.Writers found =
                store.writers(Math.max(highestSeen, highestAtLastLook)).orElse(null);
        Map<String, Writer> now = new HashMap<>();
        if (found != null) {
            found.open().forEach((name, xid) -> {
                Writer known = writers.get(name);
                now.put(name, new Writer(known != null ? known.above : highestAtLastLook, xid));
            });
        }
        long changedAbove = writers.entrySet().stream()
                .filter(writer -> !writer.getValue().equals(now.get(writer.getKey())))
                .mapToLong(writer -> writer.getValue().above)
                .min()
                .orElse(Long.MAX_VALUE);
        boolean reopens = changedAbove < closableUpTo;
        if (reopens) {
            gaps.reopen(new RelayStore.Range(changedAbove + 1, closableUpTo));
        }
        writersAreCurrent = found != null;
        if (found == null) {
            closableUpTo = Math.min(closableUpTo, changedAbove);
        } else {
            writers = now;
            highestAtLastLook = found.highestId();
            closableUpTo = Math.max(closableUpTo, lowestAbove(highestAtLastLook));
        }
        return reopens;
    }
}
