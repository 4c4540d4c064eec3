package io.rabbitoutbox.spi.broker;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.spi.Outgoing;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Publishes mandatory and with confirms. No method blocks: messages wait in memory while the broker is away, so the
 * caller must bound how many it has outstanding. Each callback is called once, from any thread, and must not block.
 */
public interface Publisher extends AutoCloseable {
    /** Publishes to the message's exchange or delay rung. */
    void publish(Outgoing outgoing, Consumer<Outcome> callback);

    /** Publishes a copy of a failed message to a retry rung of a work queue. */
    void retry(Message message, String queue, Duration delay, int failures, Consumer<Outcome> callback);

    /** Whether there is a connection, blocked or not. */
    boolean isConnected();

    /** The names of the virtual host that it publishes to, one to a line, or nothing before its first connection. */
    default Optional<String> destination() {
        return Optional.empty();
    }

    /** Why nothing can be published now. */
    Optional<Throwable> failure();

    /** Drops what has not been written yet, without callbacks. */
    @Override
    void close();
}
