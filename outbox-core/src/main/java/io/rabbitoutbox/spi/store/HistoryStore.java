package io.rabbitoutbox.spi.store;

/** What the store remembers for operators: failed attempts, their own actions, and kept messages. */
public interface HistoryStore {
    /**
     * Records a failed attempt that will be retried. This is a best effort: it never throws, and after a failure of its
     * own it records nothing for a while.
     */
    void recordFailure(Subscriber subscriber, Received message, HoldStore.Retry retry);

    /** Deletes a batch of what has passed its retention, and says whether there may be more. */
    boolean purge();
}
