package io.rabbitoutbox.benchmarks;

import java.util.function.IntConsumer;

/** A deduplicating consumer under test. Its constructor takes a {@link Rig} and creates its tables and queue. */
interface Listener extends AutoCloseable {
    /** The queue to fill. */
    String queue();

    /** Starts to handle messages. Each handler makes its business insert and then reports the message's number. */
    void start(IntConsumer handled) throws Exception;
}
