package io.rabbitoutbox.amqp;

import static java.util.Objects.requireNonNullElse;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.DefaultConsumer;
import com.rabbitmq.client.Envelope;
import com.rabbitmq.client.ShutdownSignalException;
import io.rabbitoutbox.internal.Text;
import io.rabbitoutbox.spi.Incoming;
import io.rabbitoutbox.spi.Receiver;
import io.rabbitoutbox.spi.Source;
import java.io.IOException;
import java.util.NavigableSet;
import java.util.Queue;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** One consumer on its own channel. A delivery belongs to this channel alone, so a stale tag is never acked elsewhere. */
final class QueueReceiver extends DefaultConsumer implements Receiver {
    private final Link link;
    private final Executor ackThread;
    private final Source.Kind kind;
    private final Consumer<Incoming> sink;
    private final Queue<Long> toAck = new ConcurrentLinkedQueue<>();
    private final AtomicBoolean ackScheduled = new AtomicBoolean();

    private final NavigableSet<Long> unacked = new ConcurrentSkipListSet<>();
    private volatile boolean ended;

    private QueueReceiver(Link link, Channel channel, Executor ackThread, Source.Kind kind, Consumer<Incoming> sink) {
        super(channel);
        this.link = link;
        this.ackThread = ackThread;
        this.kind = kind;
        this.sink = sink;
    }

    static Receiver open(
            Consuming consuming, Executor ackThread, Source source, int prefetch, Consumer<Incoming> sink) {
        String queue = Names.of(source);
        return consuming.onChannel("consume from queue " + Text.quote(queue), (link, channel) -> {
            QueueReceiver receiver = new QueueReceiver(link, channel, ackThread, source.kind(), sink);
            channel.basicQos(prefetch);
            channel.basicConsume(queue, false, receiver);
            return receiver;
        });
    }

    @Override
    public boolean isOpen() {
        return !ended && getChannel().isOpen() && link.isOpen();
    }

    @Override
    public void close() {
        ended = true;
        link.finish(() -> {
            sendAcks();
            getChannel().close();
        });
    }

    @Override
    public void handleCancel(String consumerTag) {
        ended = true;
    }

    @Override
    public void handleDelivery(String consumerTag, Envelope envelope, AMQP.BasicProperties properties, byte[] body) {
        unacked.add(envelope.getDeliveryTag());
        boolean passedOn = false;
        try {
            if (isOpen()) {
                sink.accept(new Arrival(this, kind, envelope, Wire.message(envelope, properties, body)));
                passedOn = true;
            }
        } finally {
            // No later delivery may overtake one that was dropped, so all of them go back to the queue.
            if (!passedOn) {
                ended = true;
            }
        }
    }

    /** Another thread sends it, with all that have gathered meanwhile, so that callers never wait for the socket. */
    void ack(long tag) {
        toAck.add(tag);
        if (!ackScheduled.getAndSet(true)) {
            try {
                ackThread.execute(() -> {
                    ackScheduled.set(false);
                    sendAcks();
                });
            } catch (RejectedExecutionException e) {
                ended = true;
            }
        }
    }

    private synchronized void sendAcks() {
        NavigableSet<Long> tags = new TreeSet<>();
        for (Long tag = toAck.poll(); tag != null; tag = toAck.poll()) {
            // The broker closes the channel on a second ack.
            if (unacked.remove(tag)) {
                tags.add(tag);
            }
        }
        long firstUnacked = requireNonNullElse(unacked.ceiling(0L), Long.MAX_VALUE);
        try {
            Long run = tags.floor(firstUnacked);
            if (run != null) {
                getChannel().basicAck(run, true);
            }
            for (long tag : tags.tailSet(firstUnacked, false)) {
                getChannel().basicAck(tag, false);
            }
        } catch (IOException | ShutdownSignalException e) {
            // The broker delivers them again, and the inbox drops them.
            ended = true;
        }
    }
}
