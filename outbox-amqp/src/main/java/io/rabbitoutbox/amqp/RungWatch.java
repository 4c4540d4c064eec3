package io.rabbitoutbox.amqp;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.DefaultConsumer;
import io.rabbitoutbox.internal.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Restarts rungs that have stopped. RabbitMQ 3.10 can lose a quorum queue's expiry timer, as when the queue has just
 * got a leader, and then expires nothing until the queue's next command.
 */
final class RungWatch {
    private static final Duration SLACK = Duration.ofSeconds(1);

    private record Seen(int messages, Deadline goneBy) {}

    private final Map<String, Seen> rungs = new ConcurrentHashMap<>();

    /** Takes a rung's present length. If that has stood still for longer than its delay, it gives the rung a command. */
    void check(Channel channel, AMQP.Queue.DeclareOk rung, Duration delay) throws IOException {
        Seen earlier = rungs.get(rung.getQueue());
        boolean unchanged = earlier != null && earlier.messages == rung.getMessageCount();
        if (earlier != null && unchanged && !earlier.goneBy.hasPassed()) {
            return;
        }
        // A process that has just started cannot know how long a rung has stood still, and may not outlive its delay.
        Duration wait = earlier == null ? SLACK : delay.plus(SLACK);
        rungs.put(rung.getQueue(), new Seen(rung.getMessageCount(), Deadline.after(wait)));
        if (unchanged && rung.getMessageCount() != 0) {
            // What is overdue expires first. Any other goes back, with its time, when the caller closes the channel.
            // A basic.get would expire them too, but leave them unforwarded.
            channel.basicQos(1);
            channel.basicConsume(rung.getQueue(), false, new DefaultConsumer(channel));
        }
    }
}
