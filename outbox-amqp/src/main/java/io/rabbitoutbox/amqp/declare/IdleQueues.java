package io.rabbitoutbox.amqp.declare;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.DefaultConsumer;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.amqp.connection.ConnectionPool;
import io.rabbitoutbox.amqp.versions.BrokerVersion;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.text.Text;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Gives queues that nobody consumes a consumer for a moment. An {@code expires} policy would otherwise delete them with
 * their messages, since neither publishing nor declaring counts as use of a quorum queue. It also restarts a rung's
 * expiry timer, which RabbitMQ 3.10 can lose when the rung gets a leader.
 */
final class IdleQueues {
    private static final Map<String, Object> NO_DELIVERIES = Map.of("x-credit", Map.of("credit", 0L, "drain", false));
    private static final int COUNTED_USES_PER_DELAY = 5;
    private static final Duration PAUSE_AFTER_REFUSAL = Duration.ofMinutes(5);

    /** A queue as its declaration found it, with its delay if it is a rung. */
    record Found(AMQP.Queue.DeclareOk queue, @Nullable Duration delay) {}

    private final ConnectionPool consuming;
    private final Map<String, Deadline> pauses = new ConcurrentHashMap<>();

    IdleQueues(ConnectionPool consuming) {
        this.consuming = consuming;
    }

    void keepInUse(Found found, BrokerVersion version) {
        String name = found.queue.getQueue();
        Deadline pause = pauses.get(name);
        if (found.queue.getConsumerCount() > 0 || (pause != null && !pause.hasPassed())) {
            return;
        }
        if (!version.isRabbit3() && version.countsNacks() && found.queue.getMessageCount() != 0) {
            // A delivery-limit policy would let frequent use cut a delay short, or drop a message from a dead queue.
            if (found.delay == null) {
                return;
            }
            pauses.put(name, Deadline.after(found.delay.dividedBy(COUNTED_USES_PER_DELAY)));
        }
        try {
            consuming.onChannel("consume from queue " + Text.quote(name), (link, channel) -> {
                use(channel, name, version);
                link.finish(channel::close);
                return true;
            });
        } catch (SetupException e) {
            // Only a policy makes this matter, so a login that may not read the queue goes on without.
            pauses.put(name, Deadline.after(PAUSE_AFTER_REFUSAL));
            LoggerFactory.getLogger(IdleQueues.class)
                    .warn("An expires policy could delete queue {}. {}", Text.quote(name), e.getMessage());
        }
    }

    /**
     * RabbitMQ 4 has no consumer without deliveries, so there the first message goes back, with its place and its time.
     * A basic.get would be shorter, but it can expire a rung's messages and leave them unforwarded.
     */
    private static void use(Channel channel, String queue, BrokerVersion version) throws IOException {
        channel.basicQos(1);
        Map<String, Object> arguments = version.isRabbit3() ? NO_DELIVERIES : Map.of();
        channel.basicCancel(channel.basicConsume(queue, false, arguments, new DefaultConsumer(channel)));
        channel.basicNack(0, true, true);
    }
}
