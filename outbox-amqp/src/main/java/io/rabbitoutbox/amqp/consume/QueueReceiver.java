package io.rabbitoutbox.amqp.consume;

import static java.util.Objects.requireNonNullElse;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.DefaultConsumer;
import com.rabbitmq.client.Envelope;
import com.rabbitmq.client.ShutdownSignalException;
import io.rabbitoutbox.amqp.connection.BrokerConnection;
import io.rabbitoutbox.amqp.connection.ConnectionPool;
import io.rabbitoutbox.amqp.connection.DeferredFlush;
import io.rabbitoutbox.amqp.declare.Topology;
import io.rabbitoutbox.amqp.message.AmqpMessages;
import io.rabbitoutbox.amqp.versions.DeafConsumerCheck;
import io.rabbitoutbox.runtime.ThreadScheduler;
import io.rabbitoutbox.spi.Source;
import io.rabbitoutbox.spi.broker.Incoming;
import io.rabbitoutbox.spi.broker.Receiver;
import io.rabbitoutbox.text.Text;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Queue;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** One consumer on its own channel. A delivery belongs to this channel alone, so a stale tag is never acked elsewhere. */
public final class QueueReceiver extends DefaultConsumer implements Receiver {
    private static final String PRIORITY = "x-priority";

    /** The default priority changes nothing for a queue, but a stream refuses it. */
    private static final Map<String, Object> ARGUMENTS = Map.of(PRIORITY, 0);

    /**
     * RabbitMQ 4.3 takes back only the deliveries that are overdue, and hands them on with newer ones while this consumer
     * still has those in between. So an ordered queue has in effect no timeout there. Earlier versions ignore this, and
     * close the channel, which keeps the order.
     */
    private static final Map<String, Object> ORDERED_ARGUMENTS =
            Map.of(PRIORITY, 0, "x-consumer-timeout", Duration.ofDays(365).toMillis());

    private static final Duration ACK_DELAY = Duration.ofMillis(20);

    private final BrokerConnection connection;
    private final DeafConsumerCheck deafCheck;
    private final Executor soon = ThreadScheduler.SHARED.executor("outbox-rabbit-acks", Duration.ZERO);
    private final Executor afterDelay = ThreadScheduler.SHARED.executor("outbox-rabbit-acks", ACK_DELAY);
    private final int ackBatch;
    private final Source source;
    private final Consumer<Incoming> sink;
    private final Queue<Long> toAck = new ConcurrentLinkedQueue<>();
    private final Queue<Long> toReject = new ConcurrentLinkedQueue<>();
    private final AtomicInteger gathered = new AtomicInteger();
    private final NavigableSet<Long> unacked = new ConcurrentSkipListSet<>();
    private volatile boolean ended;
    private volatile Runnable whenLost = () -> {};

    private QueueReceiver(
            BrokerConnection connection,
            DeafConsumerCheck deafCheck,
            Channel channel,
            int prefetch,
            Source source,
            Consumer<Incoming> sink) {
        super(channel);
        this.connection = connection;
        this.deafCheck = deafCheck;
        this.ackBatch = Math.max(1, prefetch / 4);
        this.source = source;
        this.sink = sink;
    }

    public static Receiver open(
            ConnectionPool pool, Topology topology, Source source, int prefetch, Consumer<Incoming> sink) {
        String queue = source.name();
        return pool.onNewChannel("consume from queue " + Text.quote(queue), (connection, channel) -> {
            DeafConsumerCheck deafCheck = new DeafConsumerCheck(connection.version(), () -> topology.answers(queue));
            QueueReceiver receiver = new QueueReceiver(connection, deafCheck, channel, prefetch, source, sink);
            channel.basicQos(prefetch);
            channel.basicConsume(
                    queue, false, topology.isOrderedQuorumQueue(source) ? ORDERED_ARGUMENTS : ARGUMENTS, receiver);
            return receiver;
        });
    }

    @Override
    public boolean isOpen() {
        return !ended && getChannel().isOpen() && connection.isOpen();
    }

    @Override
    public void whenLost(Runnable action) {
        whenLost = action;
        getChannel().addShutdownListener(cause -> action.run());
        if (!isOpen()) {
            action.run();
        }
    }

    @Override
    public boolean needsRenewal() {
        return unacked.isEmpty() && deafCheck.mayBeDeaf();
    }

    @Override
    public void close() {
        ended = true;
        connection.finish(() -> {
            sendAcks();
            getChannel().close();
        });
    }

    @Override
    public void handleCancel(String consumerTag) {
        lose();
    }

    @Override
    public void handleDelivery(String consumerTag, Envelope envelope, AMQP.BasicProperties properties, byte[] body) {
        unacked.add(envelope.getDeliveryTag());
        deafCheck.trustAgain();
        boolean passedOn = false;
        try {
            if (isOpen()) {
                sink.accept(new AmqpDelivery(
                        this, source.kind(), envelope, AmqpMessages.message(envelope, properties, body)));
                passedOn = true;
            }
        } finally {
            // No later delivery may overtake one that was dropped, so all of them go back to the queue.
            if (!passedOn) {
                lose();
            }
        }
    }

    /**
     * Another thread sends it, so that callers never wait for the socket. Acks gather for a moment, because a quorum
     * queue writes each to its log, but never for so long that the consumer runs out of messages.
     */
    void ack(long tag) {
        toAck.add(tag);
        int waiting = gathered.incrementAndGet();
        if (waiting == ackBatch) {
            soon.execute(this::sendAcks);
        } else if (waiting == 1) {
            afterDelay.execute(this::sendAcks);
        }
    }

    void reject(long tag) {
        toReject.add(tag);
        soon.execute(this::sendAcks);
    }

    String owner() {
        return source.owner();
    }

    private void lose() {
        ended = true;
        whenLost.run();
    }

    private NavigableSet<Long> take(Queue<Long> settled) {
        NavigableSet<Long> tags = new TreeSet<>();
        for (Long tag = settled.poll(); tag != null; tag = settled.poll()) {
            // The broker closes the channel on a second ack.
            if (unacked.remove(tag)) {
                tags.add(tag);
            }
        }
        return tags;
    }

    private synchronized void sendAcks() {
        gathered.set(0);
        NavigableSet<Long> rejected = take(toReject);
        NavigableSet<Long> tags = take(toAck);
        long firstUnacked = requireNonNullElse(unacked.ceiling(0L), Long.MAX_VALUE);
        try {
            // One ack covers all tags below the first that is still being handled, and the rest need one each.
            Long upTo = tags.floor(firstUnacked);
            DeferredFlush.hold(() -> {
                // These go first, or the ack of a later tag would cover them.
                for (long tag : rejected) {
                    getChannel().basicReject(tag, false);
                }
                if (upTo != null) {
                    getChannel().basicAck(upTo, true);
                }
                for (long tag : tags.tailSet(firstUnacked, false)) {
                    getChannel().basicAck(tag, false);
                }
            });
            connection.flush();
        } catch (IOException | ShutdownSignalException e) {
            // The broker delivers them again, and the inbox drops them.
            lose();
        }
    }
}
