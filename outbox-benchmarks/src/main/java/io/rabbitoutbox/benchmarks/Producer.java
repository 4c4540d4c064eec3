package io.rabbitoutbox.benchmarks;

import java.util.List;

/** An outbox under test. Its constructor takes a {@link Rig} and creates its tables, and it publishes nothing yet. */
interface Producer extends AutoCloseable {
    /** One transaction with a business insert and an enqueue. Many threads call this at once. */
    void write(Event event) throws Exception;

    /** Adds to the backlog, before the relay starts. */
    void store(List<Event> events) throws Exception;

    void startRelay() throws Exception;

    /** Whether all that was written is confirmed and marked as done. */
    boolean isSettled() throws Exception;
}
