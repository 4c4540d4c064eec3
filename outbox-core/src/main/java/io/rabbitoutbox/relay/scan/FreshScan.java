package io.rabbitoutbox.relay.scan;

import io.rabbitoutbox.spi.Lease;
import io.rabbitoutbox.spi.RelayStore;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads each fresh row once, in id order, and never passes over one that commits late. */
public final class FreshScan {
    /** A read, and whether it stopped at its limit. */
    public record Page(List<RelayStore.Row> rows, boolean full) {}

    private static final Logger LOG = LoggerFactory.getLogger("io.rabbitoutbox.relay.Relay");
    private static final int MAX_IN_FLIGHT = 4096;
    private static final int PAGE_ROWS = 1000;
    private static final long BUSY_PROBE_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
    private static final long IDLE_PROBE_NANOS = TimeUnit.SECONDS.toNanos(2);

    private final RelayStore store;
    private final Lease lease;
    private final LongSupplier clock;
    private final IdResetCheck resetCheck;

    /** The rows that were read and may still be fresh in the table. Their number is bounded, and with it the memory. */
    private final NavigableSet<Long> taken = new TreeSet<>();

    private IdGaps gaps = new IdGaps();
    private long noOpenWriterUpTo = -1;
    private long highestSeen;
    private RelayStore.@Nullable Writers awaitedWriters;
    private long probedAt;

    public FreshScan(RelayStore store, Lease lease, LongSupplier clock, Executor background) {
        this.store = store;
        this.lease = lease;
        this.clock = clock;
        this.probedAt = clock.getAsLong() - IDLE_PROBE_NANOS;
        this.resetCheck = new IdResetCheck(store, lease, clock, background);
    }

    public boolean hasRoom() {
        return MAX_IN_FLIGHT - taken.size() >= PAGE_ROWS / 2;
    }

    /** Whether it is sure that nothing has been written since the last read, not even a scheduled message. */
    public boolean isQuiet() {
        rescanIfIdsWereReset();
        // Where gaps never close, one waiting row would make this a wasted statement for good.
        List<RelayStore.Range> ranges = gaps.ranges();
        return noOpenWriterUpTo >= 0
                && ranges.size() == 1
                && store.isEmptyFrom(ranges.get(0).from());
    }

    public Page next() {
        rescanIfIdsWereReset();
        probe();
        int limit = Math.min(PAGE_ROWS, MAX_IN_FLIGHT - taken.size());
        List<RelayStore.Row> rows = read(gaps.rangesWithOverlap(), limit);
        if (rows.stream().anyMatch(row -> !gaps.contains(row.id()))) {
            startAgain();
            rows = read(gaps.ranges(), limit);
        }
        boolean full = rows.size() == limit;
        gaps.read(rows, full, noOpenWriterUpTo);
        for (RelayStore.Row row : rows) {
            taken.add(row.id());
            highestSeen = Math.max(highestSeen, row.id());
        }
        return new Page(rows, full);
    }

    /** These rows are no longer fresh in the table. */
    public void forget(List<Long> ids) {
        ids.forEach(taken::remove);
    }

    private List<RelayStore.Row> read(List<RelayStore.Range> ranges, int limit) {
        List<Long> skipped = new ArrayList<>();
        ranges.forEach(range -> skipped.addAll(taken.subSet(range.from(), true, range.to(), true)));
        return store.fresh(lease, ranges, skipped, limit);
    }

    /** No row can still commit below an id once all transactions that were writing when it was seen have ended. */
    private void probe() {
        long now = clock.getAsLong();
        if (now - probedAt < (gaps.ranges().size() > 1 ? BUSY_PROBE_NANOS : IDLE_PROBE_NANOS)) {
            return;
        }
        probedAt = now;
        long known = Math.max(highestSeen, noOpenWriterUpTo);
        store.writers(known).ifPresent(writers -> {
            RelayStore.Writers waiting = awaitedWriters;
            noOpenWriterUpTo = Math.max(noOpenWriterUpTo, 0);
            if (writers.open().isEmpty()) {
                noOpenWriterUpTo = writers.highestId();
                awaitedWriters = null;
            } else if (waiting == null || Collections.disjoint(waiting.open(), writers.open())) {
                noOpenWriterUpTo = waiting == null ? noOpenWriterUpTo : waiting.highestId();
                awaitedWriters = writers;
            }
        });
    }

    private void rescanIfIdsWereReset() {
        long id = resetCheck.poll(taken);
        if (id != 0
                && !gaps.contains(id)
                && !read(List.of(new RelayStore.Range(id, id)), 1).isEmpty()) {
            startAgain();
        }
    }

    private void startAgain() {
        LOG.warn("The outbox has a row below the ids already relayed, so it is read from the start again");
        store.requireRisingIds();
        gaps = new IdGaps();
        noOpenWriterUpTo = -1;
        highestSeen = 0;
        awaitedWriters = null;
    }
}
