package io.rabbitoutbox.amqp;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.ShutdownSignalException;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.internal.Text;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Asks a broker about its queues and exchanges, and changes nothing. It is thread-safe. Its methods throw
 * {@link SetupException} for a refusal, and otherwise {@link OutboxException}. The broker logs each name that it misses.
 */
public final class Inspector {
    /** A queue's counts at one moment. */
    public interface Depth {
        /** The messages that wait, not counting those that a consumer has and has not acknowledged. */
        long messages();

        /** Its consumers. */
        int consumers();
    }

    private record Counts(long messages, int consumers) implements Depth {}

    private final Consuming consuming;
    private final Connector connector;
    private final ScheduledExecutorService watchdog;

    Inspector(Consuming consuming, Connector connector, ScheduledExecutorService watchdog) {
        this.consuming = consuming;
        this.connector = connector;
        this.watchdog = watchdog;
    }

    /** Checks that the broker accepts the login and answers. */
    public void ping() {
        find("open a channel", (link, channel) -> true);
    }

    /** The counts of a queue, or nothing if it does not exist. */
    public Optional<Depth> depth(String queue) {
        return find("describe queue " + Text.quote(queue), (link, channel) -> {
            AMQP.Queue.DeclareOk counts = channel.queueDeclarePassive(queue);
            return new Counts(Integer.toUnsignedLong(counts.getMessageCount()), counts.getConsumerCount());
        });
    }

    /** Whether an exchange exists. */
    public boolean hasExchange(String exchange) {
        return exchange.isEmpty()
                || find(
                                "describe exchange " + Text.quote(exchange),
                                (link, channel) -> channel.exchangeDeclarePassive(exchange))
                        .isPresent();
    }

    /**
     * Checks that this login may publish to an exchange and that no alarm blocks it. It publishes on a connection of
     * its own, in a transaction that it rolls back, so no queue receives anything.
     */
    public void checkPublishing(String exchange) {
        Link link = connector.connect("checking", watchdog);
        AtomicReference<@Nullable String> alarm = new AtomicReference<>();
        link.connection()
                .addBlockedListener(
                        reason -> {
                            alarm.set(reason);
                            link.drop();
                        },
                        () -> {});
        try {
            Channel channel = link.openChannel();
            channel.txSelect();
            channel.basicPublish(exchange, "", null, new byte[1]);
            channel.txRollback();
        } catch (IOException | ShutdownSignalException e) {
            String failure = "publishing to exchange " + Text.quote(exchange) + ": " + BrokerErrors.describe(e);
            if (BrokerErrors.isRefusal(e)) {
                throw new SetupException("The broker refused " + failure);
            } else if (alarm.get() == null) {
                throw new OutboxException("The broker failed at " + failure, e);
            }
        } finally {
            link.close();
        }
        String reason = alarm.get();
        if (reason != null) {
            throw new OutboxException("The broker has blocked publishing: " + Text.line(reason));
        }
    }

    private <T> Optional<T> find(String doing, Consuming.Requests<T> request) {
        return consuming.onChannel(doing, (link, channel) -> {
            try {
                T answer = request.run(link, channel);
                link.finish(channel::close);
                return Optional.of(answer);
            } catch (IOException e) {
                // A queue whose node is down has the same code, but it is not gone.
                if (BrokerErrors.describe(e).startsWith("NOT_FOUND - no ")) {
                    return Optional.empty();
                }
                throw e;
            }
        });
    }
}
