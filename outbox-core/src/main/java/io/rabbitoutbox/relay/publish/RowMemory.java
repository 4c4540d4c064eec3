package io.rabbitoutbox.relay.publish;

import io.rabbitoutbox.runtime.MemoryBudget;
import io.rabbitoutbox.spi.store.RelayStore;

/**
 * Keeps a session's rows within its share of the memory budget. A row takes memory when it is read, when its content is
 * fetched if it is large, and when it is decoded. Reading and fetching stop at three quarters of the share, which leaves
 * room to decode. One row at a time may be fetched, and one decoded, beyond the limit, so that no row is too large to
 * send. The lock of {@link InFlight} guards this object.
 */
final class RowMemory {
    /** The most that a row which comes with its content may take until its turn comes, once memory is short. */
    private static final int ROW_BYTES = 2 * RelayStore.INLINE_BYTES;

    /** More large rows than this at once are no faster. */
    private static final long LARGE_BYTES = 8 << 20;

    private final MemoryBudget.Share share;
    private long fetchedBytes;
    private int decodedLate;

    RowMemory(MemoryBudget budget) {
        this.share = budget.newShare();
    }

    /** How many rows a read may bring. It is 0 rather than a few, since small reads are slow. */
    int rowsThatFit() {
        long most = forReads();
        long free = most - share.held();
        return free < most / 8 ? 0 : (int) Math.min(Integer.MAX_VALUE, Math.max(1, free / ROW_BYTES));
    }

    boolean fitsDecoded(long bytes) {
        return bytes <= ROW_BYTES || share.held() + bytes <= share.limit() / 4;
    }

    void add(LoadedRow row) {
        share.add(row.heapBytes);
    }

    /** Makes room for a large row's content, if there is any. */
    boolean tryFetch(LoadedRow row) {
        if (fetchedBytes > 0 && (fetchedBytes + row.bytes > LARGE_BYTES || share.held() + row.bytes > forReads())) {
            return false;
        }
        row.fetched = true;
        row.heapBytes += row.bytes;
        fetchedBytes += row.bytes;
        share.add(row.bytes);
        return true;
    }

    boolean tryDecode(LoadedRow row, int maxPayloadBytes) {
        if (decodedLate > 0 && share.held() >= share.limit()) {
            return false;
        }
        long before = row.heapBytes;
        row.decode(maxPayloadBytes);
        row.decodedLate = true;
        decodedLate++;
        share.add(row.heapBytes - before);
        return true;
    }

    /** Says whether it is now worth fetching more large rows. */
    boolean release(LoadedRow row) {
        share.add(-row.heapBytes);
        decodedLate -= row.decodedLate ? 1 : 0;
        fetchedBytes -= row.fetched ? row.bytes : 0;
        return row.fetched && fetchedBytes <= LARGE_BYTES / 2;
    }

    void close() {
        share.close();
    }

    private long forReads() {
        return share.limit() / 4 * 3;
    }
}
