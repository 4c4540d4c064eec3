package io.rabbitoutbox.relay.scan;

import io.rabbitoutbox.spi.Lease;
import io.rabbitoutbox.spi.RelayStore;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Takes ids out of the {@link IdGaps} once the database has shown that no row can commit there unnoticed. InnoDB shows
 * the uncommitted rows themselves. PostgreSQL shows the open writers, each of which may have any id drawn since it began.
 * When one of them stays open for long, its gaps are closed all the same, and reopened as soon as it ends.
 */
final class GapCloser {
    private static final long BUSY_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
    private static final long WRITTEN_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final long IDLE_NANOS = TimeUnit.SECONDS.toNanos(2);

    /** Beyond these, reading the gaps costs more than asking after each read whether an old writer has ended. */
    private static final int CHEAP_GAPS = 32;

    private static final int CHEAP_IDS = 2000;

    private static final int WRITTEN_ROWS = 1000;
    private static final int MAX_RANGES_WITH_WRITERS = 256;

    /** Without arrays, each range is a condition in the statement's text. */
    private static final int MAX_RANGES = 16;

    /** An open transaction, whose ids are all above the given one. */
    private record Writer(long above, String state) {}

    private final RelayStore store;
    private final Lease lease;
    private final LongSupplier clock;
    private final IdGaps gaps;
    private Map<String, Writer> writers = Map.of();
    private boolean writersAreCurrent;
    private long highestAtLastLook;

    /** Only a watched writer can still commit an id up to this. It is negative until the database has listed its writers. */
    private long endedUpTo = -1;

    private long endedBeforeRead = -1;
    private RelayStore.@Nullable Written writtenBeforeRead;
    private boolean showsWritten;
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
        return endedUpTo >= 0 && !isWatching();
    }

    void beforeRead(long highestSeen) {
        long now = clock.getAsLong();
        boolean hasGaps = gaps.ranges().size() > 1;
        if (now - probedAt >= Math.max(pause, hasGaps || !lease.ownsAll() ? BUSY_NANOS : IDLE_NANOS)) {
            probedAt = now;
            long earlier = highestAtLastLook;
            lookAtWriters(highestSeen);
            if (endedUpTo < 0 && (hasGaps || !lease.ownsAll() || !showsWritten)) {
                writtenBeforeRead =
                        store.written(lease, gaps.ranges(), WRITTEN_ROWS).orElse(null);
                showsWritten |= writtenBeforeRead != null;
                pause = writtenBeforeRead != null ? WRITTEN_NANOS : 0;
            } else if (writersAreCurrent && isCostlyUpTo(earlier)) {
                endedUpTo = Math.max(endedUpTo, earlier);
            }
        }
        endedBeforeRead = endedUpTo;
    }

    /** Call it after each read. If it says yes, a watched writer has ended, and the read may have missed its rows. */
    boolean hasReopened(long highestSeen) {
        boolean reopened = isWatching() && lookAtWriters(highestSeen);
        endedBeforeRead = reopened ? endedUpTo : endedBeforeRead;
        return reopened;
    }

    /** The read has covered all gaps up to this id. */
    void afterRead(long readUpTo) {
        RelayStore.Written written = writtenBeforeRead;
        writtenBeforeRead = null;
        if (written != null) {
            gaps.close(Math.min(written.upTo(), readUpTo), written.ids());
        }
        if (endedBeforeRead >= 0) {
            gaps.close(Math.min(endedBeforeRead, readUpTo), List.of());
            gaps.mergeNearest(MAX_RANGES_WITH_WRITERS);
        } else if (showsWritten) {
            gaps.mergeNearest(MAX_RANGES);
        } else {
            gaps.mergeOldest(MAX_RANGES);
        }
    }

    private boolean isCostlyUpTo(long id) {
        return gaps.ranges().size() > CHEAP_GAPS || gaps.idsUpTo(id) > CHEAP_IDS;
    }

    private boolean isWatching() {
        return lowestAbove(Long.MAX_VALUE) < endedUpTo;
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
            found.open().forEach((name, state) -> {
                Writer known = writers.get(name);
                now.put(name, new Writer(known != null ? known.above : highestAtLastLook, state));
            });
        }
        long changedAbove = writers.entrySet().stream()
                .filter(writer -> !writer.getValue().equals(now.get(writer.getKey())))
                .mapToLong(writer -> writer.getValue().above)
                .min()
                .orElse(Long.MAX_VALUE);
        boolean reopens = changedAbove < endedUpTo;
        if (reopens) {
            gaps.reopen(new RelayStore.Range(changedAbove + 1, endedUpTo));
        }
        writersAreCurrent = found != null;
        if (found == null) {
            endedUpTo = Math.min(endedUpTo, changedAbove);
        } else {
            writers = now;
            highestAtLastLook = found.highestId();
            endedUpTo = Math.max(endedUpTo, lowestAbove(highestAtLastLook));
        }
        return reopens;
    }
}
