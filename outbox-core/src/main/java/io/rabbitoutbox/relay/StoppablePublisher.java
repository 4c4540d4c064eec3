package io.rabbitoutbox.relay;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.spi.Outgoing;
import io.rabbitoutbox.spi.broker.Outcome;
import io.rabbitoutbox.spi.broker.Publisher;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * Lets a session stop publishing and still hear the outcome of what it has published, so that a pause sends nothing
 * twice. The rows that it drops stay in the outbox, as after a close.
 */
final class StoppablePublisher implements Publisher {
    private final Publisher publisher;
    private final BooleanSupplier paused;
    private final AtomicInteger unanswered = new AtomicInteger();
    private volatile boolean stopped;

    StoppablePublisher(Publisher publisher, BooleanSupplier paused) {
        this.publisher = publisher;
        this.paused = paused;
    }

    /** Drops all further messages, and says whether the earlier ones have been answered. */
    boolean stop() {
        stopped = true;
        return unanswered.get() == 0;
    }

    boolean isStopped() {
        return stopped;
    }

    @Override
    public void publish(Outgoing outgoing, Consumer<Outcome> callback) {
        if (paused.getAsBoolean()) {
            // The relay's loop may be waiting for the database, while confirms go on releasing messages.
            stopped = true;
        }
        if (!stopped) {
            unanswered.incrementAndGet();
            publisher.publish(outgoing, outcome -> {
                try {
                    callback.accept(outcome);
                } finally {
                    unanswered.decrementAndGet();
                }
            });
        }
    }

    @Override
    public void retry(Message message, String queue, Duration delay, int failures, Consumer<Outcome> callback) {
        publisher.retry(message, queue, delay, failures, callback);
    }

    @Override
    public boolean isConnected() {
        return publisher.isConnected();
    }

    @Override
    public Optional<Throwable> failure() {
        return publisher.failure();
    }

    @Override
    public void close() {
        publisher.close();
    }
}
