package io.rabbitoutbox.amqp.declare;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.DefaultConsumer;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.amqp.connection.ConnectionPool;
import io.rabbitoutbox.amqp.versions.BrokerVersion;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.text.Text;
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
    private static final int COUNTED_USES_PER_DELAY = 5;
    private static final Duration PAUSE_AFTER_REFUSAL = Duration.ofMinutes(5);

    private final ConnectionPool pool;
    private final Map<String, Deadline> pauses = new ConcurrentHashMap<>();

    IdleQueues(ConnectionPool pool) {
        this.pool = pool;
    }

    /** Takes the counts that the broker has just given for a queue, and its delay if it is a rung. */
    void keepInUse(AMQP.Queue.DeclareOk queue, @Nullable Duration delay, BrokerVersion version) {
        String name = queue.getQueue();
        Deadline pause = pauses.get(name);
        if (queue.getConsumerCount() > 0 || (pause != null && !pause.hasPassed())) {
            return;
        }
        if (version.countsUnwantedDeliveries() && queue.getMessageCount() != 0) {
            // A delivery-limit policy would let frequent use cut a delay short, or drop a message from a dead queue.
            if (delay == null) {
                return;
            }
            pauses.put(name, Deadline.after(delay.dividedBy(COUNTED_USES_PER_DELAY)));
        }
        try {
            pool.request("consume from queue " + Text.quote(name), (connection, channel) -> {
                // A basic.get would be shorter, but it can expire a rung's messages and leave them unforwarded.
                channel.basicQos(1);
                String tag = channel.basicConsume(name, false, version.noDeliveries(), new DefaultConsumer(channel));
                channel.basicCancel(tag);
                // A message that was delivered all the same goes back, and keeps its place and its time to live.
                channel.basicNack(0, true, true);
                return tag;
            });
        } catch (SetupException e) {
            // Only a policy makes this matter, so a login that may not read the queue goes on without it.
            pauses.put(name, Deadline.after(PAUSE_AFTER_REFUSAL));
            LoggerFactory.getLogger(IdleQueues.class)
                    .warn("An expires policy could delete queue {}. {}", Text.quote(name), e.getMessage());
        }
    }
}
