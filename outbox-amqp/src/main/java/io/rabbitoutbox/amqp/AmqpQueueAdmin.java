package io.rabbitoutbox.amqp;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.amqp.connection.ConnectionPool;
import io.rabbitoutbox.enqueue.QueueCopy;
import io.rabbitoutbox.runtime.Errors;
import io.rabbitoutbox.spi.Layout;
import io.rabbitoutbox.spi.Outgoing;
import io.rabbitoutbox.spi.Source;
import io.rabbitoutbox.spi.broker.Incoming;
import io.rabbitoutbox.spi.broker.Outcome;
import io.rabbitoutbox.spi.broker.Publisher;
import io.rabbitoutbox.spi.broker.QueueAdmin;
import io.rabbitoutbox.text.Text;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Copies messages between queues, and removes queues and bindings. */
final class AmqpQueueAdmin implements QueueAdmin {
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(30);

    private final ConnectionPool pool;
    private final Supplier<Publisher> publishers;

    AmqpQueueAdmin(ConnectionPool pool, Supplier<Publisher> publishers) {
        this.pool = pool;
        this.publishers = publishers;
    }

    @Override
    public void copy(List<Incoming> deliveries, Source to) {
        publish(
                deliveries.stream()
                        .map(delivery -> QueueCopy.of(delivery.message(), to.name(), delivery.failures()))
                        .toList(),
                to.name());
    }

    @Override
    public void publish(List<Message> messages, String queue) {
        BlockingQueue<Outcome> outcomes = new LinkedBlockingQueue<>();
        String refused = "The broker has not taken a message into queue " + Text.quote(queue) + ": ";
        try (Publisher publisher = publishers.get()) {
            for (Message message : messages) {
                publisher.publish(new Outgoing(message.withDestination("", queue), null), outcomes::add);
            }
            for (int left = messages.size(); left > 0; left--) {
                Outcome outcome = outcomes.poll(LONGEST_WAIT.toSeconds(), TimeUnit.SECONDS);
                if (outcome == null) {
                    throw new OutboxException(
                            refused + publisher.failure().map(Errors::summary).orElse("it does not answer"));
                } else if (outcome.kind() != Outcome.Kind.CONFIRMED) {
                    throw new OutboxException(refused + Text.line(outcome.detail()));
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new OutboxException(refused + "the wait for its confirm was interrupted", e);
        }
    }

    @Override
    public void unbind(String queue, Layout.Bound binding) {
        pool.request(
                "unbind queue " + Text.quote(queue),
                (connection, channel) ->
                        channel.queueUnbind(queue, binding.exchange(), binding.key(), binding.arguments()));
    }

    @Override
    public void delete(Source queue) {
        pool.request(
                "delete queue " + Text.quote(queue.name()), (connection, channel) -> channel.queueDelete(queue.name()));
    }
}
