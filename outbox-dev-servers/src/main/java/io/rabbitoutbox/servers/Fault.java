package io.rabbitoutbox.servers;

/** A fault that lasts until it is closed, for use in a try-with-resources statement. */
public interface Fault extends AutoCloseable {
    /** Heals the fault. */
    @Override
    void close();
}
