package io.rabbitoutbox.spi.broker;

/** One consumer on a channel of its own. */
public interface Receiver extends AutoCloseable {
    /** False for good once the connection, the channel or the consumer is lost. */
    boolean isOpen();

    /** Sets the one action to run once it is no longer open, at once if that is so already. It must not block. */
    void whenLost(Runnable action);

    /** Whether it may have been lost without notice, so that a new one should take its place. This can ask the broker. */
    default boolean needsRenewal() {
        return false;
    }

    /** Sends the outstanding acks and closes the channel, which returns the other deliveries in their order. */
    @Override
    void close();
}
