package io.rabbitoutbox.consume;

/**
 * A consumer's prefetch count. AMQP limits unacked messages only by their number, so a consumer whose messages turn out
 * too large is opened again with a lower count, and with a higher one when there is room again.
 */
public final class Prefetch {
    /** Opening again has messages redelivered, so a higher count is considered only once in this many. */
    private static final int DELIVERIES_BEFORE_GROWING = 2000;

    private final int least;
    private final int most;
    private int count;
    private int deliveries;
    private long largest;

    public Prefetch(int most) {
        this(1, most);
    }

    private Prefetch(int least, int most) {
        this.least = least;
        this.most = most;
        this.count = most;
    }

    /**
     * For an ordered queue, where a lower count would get returned messages out of order. It is opened again with the
     * same count, so the broker sends again what did not fit.
     */
    public static Prefetch fixed(int count) {
        return new Prefetch(count, count);
    }

    boolean isFixed() {
        return least == most;
    }

    public synchronized int count() {
        return count;
    }

    /**
     * Says whether the consumer can take a delivery and go on, or must be opened again.
     *
     * @param heldBytes the size of its unacked deliveries
     * @param limit the most that those and this one may take
     */
    synchronized boolean accepts(long bytes, long heldBytes, int heldMessages, long limit) {
        largest = Math.max(largest, bytes);
        if (heldMessages > 0 && count > 1 && heldBytes + bytes > limit) {
            change(Math.max(least, Math.min(count / 2, heldMessages)));
            return false;
        } else if (++deliveries < DELIVERIES_BEFORE_GROWING) {
            return true;
        }
        // Half of what fits now leaves room for other consumers to become busy.
        int fitting = (int) Math.min(most, limit / largest / 2);
        boolean grows = fitting > count && (fitting == most || fitting >= 2 * count);
        change(grows ? fitting : count);
        return !grows;
    }

    private void change(int newCount) {
        count = newCount;
        deliveries = 0;
        largest = 0;
    }
}
