package io.rabbitoutbox.consume;

/**
 * Keeps a consumer's unacked messages within a share of the heap. AMQP limits them only by count, so a consumer whose
 * messages turn out too large is opened again with a lower count, and once more when they are small again.
 */
public final class Prefetch {
    private static final int SMALL_ONES_TO_GROW = 2000;

    private final int least;
    private final int most;
    private final long budgetBytes;
    private int count;
    private int smallOnes;

    /** With a budget of a sixteenth of the heap, since a process has several consumers and copies what it handles. */
    public Prefetch(int most) {
        this(1, most, Runtime.getRuntime().maxMemory() / 16);
    }

    Prefetch(int least, int most, long budgetBytes) {
        this.least = least;
        this.most = most;
        this.budgetBytes = budgetBytes;
        this.count = most;
    }

    /**
     * For an ordered queue: after a lost channel, a lower count would get the returned messages out of order. So it is
     * opened again with the same count. That is slow, and kept for messages that would take a quarter of the heap.
     */
    public static Prefetch fixed(int count) {
        return new Prefetch(count, count, Runtime.getRuntime().maxMemory() / 4);
    }

    synchronized int count() {
        return count;
    }

    /**
     * Says whether the consumer can take a delivery and go on, or must be opened again with a new count.
     *
     * @param heldBytes the size of its unacked deliveries
     */
    synchronized boolean accepts(int bytes, long heldBytes, int heldMessages) {
        smallOnes = bytes <= budgetBytes / most ? Math.min(smallOnes + 1, SMALL_ONES_TO_GROW) : 0;
        if (heldMessages > 0 && count > 1 && bytes > budgetBytes - heldBytes) {
            count = Math.max(least, Math.min(count / 2, heldMessages));
            smallOnes = 0;
            return false;
        } else if (count < most && smallOnes == SMALL_ONES_TO_GROW) {
            count = most;
            return false;
        }
        return true;
    }
}
