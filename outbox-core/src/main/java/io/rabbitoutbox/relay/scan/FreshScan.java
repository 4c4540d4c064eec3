package io.rabbitoutbox.relay.scan;

import io.rabbitoutbox.spi.store.Lease;
import io.rabbitoutbox.spi.store.RelayStore;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Executor;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads each fresh row once, in id order, and never passes over one that commits late. */
public final class FreshScan {
    /** A read, and whether it stopped at its limit. */
    public record Page(List<RelayStore.Row> rows, boolean full) {}

    private static final Logger LOG = LoggerFactory.getLogger("io.rabbitoutbox.relay.Relay");
    private static final int MAX_IN_FLIGHT = 4096;
    private static final int PAGE_ROWS = 1000;
    private static final int MAX_WAITING_FOR_LOCK = 20_000;

    private final RelayStore store;
    private final Lease lease;
    private final LongSupplier clock;
    private final Executor background;
    private final Runnable wake;
    private final IdResetCheck resetCheck;

    /** The rows that were read and may still be fresh in the table. Their number is bounded, and with it the memory. */
    private final NavigableSet<Long> taken = new TreeSet<>();

    /** Those of them that wait for a lock, and of which only the id is in memory. */
    private final Set<Long> waitingForLock = new HashSet<>();

    private IdGaps gaps = new IdGaps();
    private GapCloser closer;
    private LookAhead lookAhead;
    private long highestSeen;

    public FreshScan(RelayStore store, Lease lease, LongSupplier clock, Executor background, Runnable wake) {
        this.store = store;
        this.lease = lease;
        this.clock = clock;
        this.background = background;
        this.wake = wake;
        this.resetCheck = new IdResetCheck(store, lease, clock, background);
        this.closer = new GapCloser(store, lease, clock, gaps);
        this.lookAhead = new LookAhead(store, lease, clock, background, wake);
    }

    public LookAhead lookAhead() {
        return lookAhead;
    }

    public boolean hasRoom() {
        return room() >= PAGE_ROWS / 2 && !tooManyWaitForLocks();
    }

    public boolean tooManyWaitForLocks() {
        return waitingForLock.size() >= MAX_WAITING_FOR_LOCK;
    }

    /** Whether it is sure that nothing has been written since the last read, not even a scheduled message. */
    public boolean isQuiet() {
        rescanIfIdsWereReset();
        // Where gaps never close, one waiting row would make this a wasted statement for good.
        return closer.knowsWriters() && gaps.ranges().size() == 1 && store.isEmptyFrom(gaps.position());
    }

    public Page next(int mostRows) {
        rescanIfIdsWereReset();
        closer.beforeRead(highestSeen);
        int limit = Math.min(Math.min(PAGE_ROWS, mostRows), room());
        List<RelayStore.Row> rows;
        do {
            rows = read(gaps.rangesWithOverlap(), limit);
        } while (closer.reopenIfOldWriterEnded(highestSeen));
        if (rows.stream().anyMatch(row -> !gaps.contains(row.id()))) {
            startAgain();
            rows = read(gaps.ranges(), limit);
        }
        boolean full = rows.size() == limit;
        gaps.seen(rows);
        closer.afterRead(full ? rows.get(limit - 1).id() : Long.MAX_VALUE);
        for (RelayStore.Row row : rows) {
            taken.add(row.id());
            highestSeen = Math.max(highestSeen, row.id());
        }
        if (!full) {
            lookAhead.caughtUp();
        }
        return new Page(rows, full);
    }

    /** The rows that the look-ahead has found. They have room of their own, and the gaps are read too, for their keys. */
    public List<RelayStore.Row> ahead(int mostRows) {
        List<Long> ids =
                mostRows == 0 || room() < 0 || tooManyWaitForLocks() ? List.of() : lookAhead.poll(gaps.position());
        if (ids.isEmpty() || ids.get(ids.size() - 1) < gaps.position()) {
            return List.of();
        }
        List<RelayStore.Row> rows = read(gaps.gapsAnd(ids), Math.min(PAGE_ROWS, mostRows));
        if (rows.isEmpty() || closer.reopenIfOldWriterEnded(highestSeen)) {
            return List.of();
        }
        lookAhead.broughtNewRows();
        rows.forEach(row -> taken.add(row.id()));
        return rows;
    }

    /** This row stays in the table until a lock ends, and is not to be read again. */
    public void waitForLock(long id) {
        if (taken.contains(id)) {
            waitingForLock.add(id);
        }
    }

    /** These rows are no longer fresh in the table. */
    public void forget(List<Long> ids) {
        for (Long id : ids) {
            taken.remove(id);
            waitingForLock.remove(id);
        }
    }

    private int room() {
        return MAX_IN_FLIGHT - taken.size() + waitingForLock.size();
    }

    private List<RelayStore.Row> read(List<RelayStore.Range> ranges, int limit) {
        List<Long> skipped = new ArrayList<>();
        ranges.forEach(range -> skipped.addAll(taken.subSet(range.from(), true, range.to(), true)));
        return store.fresh(lease, ranges, skipped, limit);
    }

    private void rescanIfIdsWereReset() {
        long id = resetCheck.poll(taken);
        if (id != 0
                && !gaps.contains(id)
                && !read(List.of(new RelayStore.Range(id, id)), 1).isEmpty()
                && !closer.reopenIfOldWriterEnded(highestSeen)) {
            startAgain();
        }
    }

    private void startAgain() {
        LOG.warn("The outbox has a row below the ids already relayed, so it is read from the start again");
        store.requireRisingIds();
        gaps = new IdGaps();
        closer = new GapCloser(store, lease, clock, gaps);
        lookAhead = new LookAhead(store, lease, clock, background, wake);
        highestSeen = 0;
    }
}
