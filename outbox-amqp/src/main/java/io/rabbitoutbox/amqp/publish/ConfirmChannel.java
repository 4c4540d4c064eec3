package io.rabbitoutbox.amqp.publish;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.ShutdownSignalException;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.amqp.connection.BrokerErrors;
import io.rabbitoutbox.amqp.connection.DeferredFlush;
import io.rabbitoutbox.amqp.message.AmqpMessages;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.spi.broker.Outcome;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.TimeoutException;

/**
 * One physical channel and its unconfirmed publishes. The publishing loop writes, and the connection's thread reports
 * returns, confirms and the channel's end, in the order in which they arrive.
 */
final class ConfirmChannel {
    /** Its methods are called on the connection's thread. */
    interface Listener {
        void settled(List<PendingPublish> publishes);

        void closed(List<PendingPublish> unconfirmed, ShutdownSignalException cause);

        /** This follows {@link #closed}, once a new channel may take its place. */
        void gone();
    }

    private static final Duration SHORTEST_LIFE = Duration.ofSeconds(1);

    private final Deadline renewableAt = Deadline.after(SHORTEST_LIFE);
    private final Channel channel;
    private final Listener listener;
    private final Map<Long, PendingPublish> unconfirmed = new LinkedHashMap<>();
    private final Map<String, PendingPublish> byToken = new HashMap<>();
    private volatile boolean closed;
    private boolean reported;
    private boolean retired;

    ConfirmChannel(Channel channel, Listener listener) throws IOException {
        this.channel = channel;
        this.listener = listener;
        channel.confirmSelect();
        channel.addReturnListener(back -> returned(
                PendingPublish.token(
                        back.getProperties().getMessageId(),
                        back.getProperties().getHeaders()),
                back.getReplyText()));
        channel.addConfirmListener(
                (tag, multiple) -> settle(tag, multiple, true), (tag, multiple) -> settle(tag, multiple, false));
        channel.addShutdownListener(this::shutDown);
    }

    /** Whether it has closed and its listener has been told. */
    synchronized boolean isGone() {
        return reported;
    }

    synchronized boolean isIdle() {
        return unconfirmed.isEmpty() && !closed;
    }

    /** Whether it can no longer be trusted with new publishes. */
    synchronized boolean isRetired() {
        return retired;
    }

    synchronized OptionalLong oldestWrite() {
        return unconfirmed.isEmpty() ? OptionalLong.empty() : OptionalLong.of(oldest().writtenAt);
    }

    /** Registers the publish if it may be written now. The ack can come before the write returns. */
    synchronized boolean admit(PendingPublish publish) {
        boolean alone = !unconfirmed.isEmpty() && (publish.resends > 0 || oldest().resends > 0);
        if (closed || retired || alone || !channel.isOpen() || byToken.putIfAbsent(publish.token, publish) != null) {
            return false;
        }
        publish.returned = null;
        publish.writtenAt = System.nanoTime();
        unconfirmed.put(channel.getNextPublishSeqNo(), publish);
        return true;
    }

    /** Writes an admitted publish, but does not flush it. If the channel or the connection ends meanwhile, the listener hears of it. */
    void write(PendingPublish publish) throws IOException {
        Message message = publish.message;
        try {
            DeferredFlush.hold(() -> channel.basicPublish(
                    publish.exchange, message.routingKey(), true, AmqpMessages.properties(message), message.payload()));
        } catch (ShutdownSignalException e) {
            // The listener gets it with the other unconfirmed publishes.
        } catch (RuntimeException e) {
            // Older clients count a publish that they then fail to encode, and would credit every later ack wrongly.
            if (retire(publish)) {
                publish.end(Outcome.Kind.REJECTED, "the client cannot encode it: " + BrokerErrors.describe(e));
            }
        }
    }

    void close() throws IOException, TimeoutException {
        channel.close();
    }

    private synchronized boolean retire(PendingPublish publish) {
        retired = true;
        byToken.remove(publish.token);
        return unconfirmed.values().remove(publish);
    }

    private PendingPublish oldest() {
        return unconfirmed.values().iterator().next();
    }

    private synchronized void returned(String token, String reason) {
        PendingPublish publish = byToken.get(token);
        if (publish != null) {
            publish.returned = reason;
        } else {
            // It is unknown which message came back, and that one must not count as confirmed. A needless retry is only
            // a duplicate.
            unconfirmed.values().forEach(candidate -> candidate.returned = reason);
        }
    }

    /** After a queue has changed its leader, RabbitMQ 3.10 can go on nacking for it until the channel is replaced. */
    private synchronized void nacked() {
        retired |= renewableAt.hasPassed();
    }

    private void settle(long tag, boolean multiple, boolean acked) {
        if (!acked) {
            nacked();
        }
        List<PendingPublish> taken = take(tag, multiple);
        for (PendingPublish publish : taken) {
            if (!acked) {
                publish.end(Outcome.Kind.NACKED, "a queue refused it, as a full one does");
            } else if (publish.returned != null) {
                publish.end(Outcome.Kind.RETURNED, "no queue is bound to take it (" + publish.returned + ")");
            } else {
                publish.end(Outcome.Kind.CONFIRMED, "");
            }
        }
        listener.settled(taken);
    }

    private synchronized List<PendingPublish> take(long tag, boolean multiple) {
        List<PendingPublish> taken = new ArrayList<>();
        if (multiple) {
            for (var entries = unconfirmed.entrySet().iterator(); entries.hasNext(); ) {
                Map.Entry<Long, PendingPublish> entry = entries.next();
                if (entry.getKey() > tag) {
                    break;
                }
                taken.add(entry.getValue());
                entries.remove();
            }
        } else if (unconfirmed.containsKey(tag)) {
            taken.add(unconfirmed.remove(tag));
        }
        taken.forEach(publish -> byToken.remove(publish.token));
        return taken;
    }

    private void shutDown(ShutdownSignalException cause) {
        closed = true;
        listener.closed(take(Long.MAX_VALUE, true), cause);
        synchronized (this) {
            reported = true;
        }
        listener.gone();
    }
}
