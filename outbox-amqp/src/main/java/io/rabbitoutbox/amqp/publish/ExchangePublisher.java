package io.rabbitoutbox.amqp.publish;

import static java.util.Objects.requireNonNull;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.ShutdownSignalException;
import io.rabbitoutbox.amqp.connection.BrokerConnection;
import io.rabbitoutbox.amqp.connection.BrokerErrors;
import io.rabbitoutbox.declare.Declarer;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.spi.broker.Outcome;
import java.io.IOException;
import java.time.Duration;
import java.util.Deque;
import java.util.List;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The publishes for one channel. An exchange that has its own fails no other's messages when it is missing or forbidden.
 * When a single message closes the channel, those in flight go again one at a time to find it. When the broker closes a
 * channel that several exchanges share, each of those in flight goes again on its exchange's own.
 */
final class ExchangePublisher implements ConfirmChannel.Listener {
    /** For this long, a refusal of the whole exchange also fails further messages, so that each does not cost a channel. */
    private static final Duration REFUSAL_MEMORY = Duration.ofMillis(100);

    /**
     * A deleted exchange takes its bindings with it. Until every subscription has had the time to bind again, a message
     * would be confirmed for reaching the first of them and never reach the others.
     */
    private static final Duration REBINDING = Declarer.CHECK_PERIOD.plusMillis(1500);

    private static final int WRITES_PER_TURN = 256;

    private record Refusal(Outcome.Kind kind, String reason, Deadline until) {
        void end(PendingPublish publish) {
            publish.end(kind, reason);
        }
    }

    private final Deque<PendingPublish> waiting = new ConcurrentLinkedDeque<>();
    private final Queue<List<PendingPublish>> toResend = new ConcurrentLinkedQueue<>();
    private final ExchangeHistory history;
    private final Runnable wake;
    private final @Nullable Consumer<PendingPublish> handBack;
    private volatile @Nullable ConfirmChannel channel;
    private volatile @Nullable BrokerConnection channelsConnection;
    private volatile @Nullable Refusal refusal;

    /** Only a shared channel has somewhere to hand its publishes back to. */
    ExchangePublisher(ExchangeHistory history, Runnable wake, @Nullable Consumer<PendingPublish> handBack) {
        this.history = history;
        this.wake = wake;
        this.handBack = handBack;
    }

    void add(PendingPublish publish) {
        waiting.add(publish);
    }

    void dropUnwanted() {
        waiting.removeIf(publish -> !publish.isWanted());
    }

    boolean hasChannel() {
        ConfirmChannel current = channel;
        return current != null && !current.isGone();
    }

    /** Whether it can be dropped without losing a publish, or a refusal that is still running. */
    boolean isIdle() {
        ConfirmChannel current = channel;
        // The channel is asked first, because it reports its close before it counts as gone.
        boolean channelIsIdle = current == null || current.isGone() || current.isIdle();
        Refusal refused = refusal;
        return channelIsIdle
                && waiting.isEmpty()
                && toResend.isEmpty()
                && (refused == null || refused.until.hasPassed());
    }

    OptionalLong oldestWrite() {
        ConfirmChannel current = channel;
        return current == null ? OptionalLong.empty() : current.oldestWrite();
    }

    /** Writes what it can, and says whether it stopped only to give others a turn. Only the publishing loop calls it. */
    boolean write(BrokerConnection connection, boolean mayOpenChannel) throws IOException {
        for (int writes = 0; writes < WRITES_PER_TURN; writes++) {
            ConfirmChannel current = usableChannel(connection);
            for (List<PendingPublish> again = toResend.poll(); again != null; again = toResend.poll()) {
                for (int i = again.size() - 1; i >= 0; i--) {
                    waiting.addFirst(again.get(i));
                }
            }
            PendingPublish next = waiting.peekFirst();
            Refusal refused = refusal;
            if (next == null) {
                return false;
            } else if (!next.isWanted()) {
                waiting.removeFirst();
            } else if (handBack != null && history.wasRefused(next.exchange)) {
                handBack.accept(waiting.removeFirst());
            } else if (refused != null && !refused.until.hasPassed()) {
                refused.end(waiting.removeFirst());
            } else if (current == null && mayOpenChannel) {
                channelsConnection = connection;
                channel = new ConfirmChannel(connection.openChannel(), this);
            } else if (current != null && current.admit(next)) {
                current.write(waiting.removeFirst());
            } else {
                return false;
            }
        }
        return true;
    }

    void closeChannel(BrokerConnection connection) {
        ConfirmChannel current = channel;
        channel = null;
        if (current != null && !current.isGone()) {
            connection.finish(current::close);
        }
    }

    @Override
    public void settled(List<PendingPublish> publishes) {
        publishes.forEach(publish -> history.accepted(publish.exchange));
        wake.run();
    }

    @Override
    public void gone() {
        wake.run();
    }

    @Override
    public void closed(List<PendingPublish> unconfirmed, ShutdownSignalException cause) {
        String reason = BrokerErrors.describe(cause);
        if (requireNonNull(channelsConnection).dropIfLoginExpired(cause) || !BrokerErrors.isRefusal(cause)) {
            unconfirmed.forEach(publish -> publish.end(Outcome.Kind.UNKNOWN, "no confirm came: " + reason));
        } else if (handBack != null) {
            unconfirmed.forEach(publish -> publish.resends++);
            unconfirmed.forEach(handBack);
        } else if (refusesExchange(cause) && !unconfirmed.isEmpty()) {
            String exchange = unconfirmed.get(0).exchange;
            Refusal refused = history.existed(exchange) && BrokerErrors.code(cause) == AMQP.NOT_FOUND
                    ? new Refusal(Outcome.Kind.NACKED, reason, Deadline.after(REBINDING))
                    : new Refusal(Outcome.Kind.REJECTED, reason, Deadline.after(REFUSAL_MEMORY));
            history.refused(exchange);
            refusal = refused;
            unconfirmed.forEach(refused::end);
        } else if (unconfirmed.size() == 1) {
            unconfirmed.get(0).end(Outcome.Kind.REJECTED, reason);
        } else {
            // The close names no message, and those before the refused one may have arrived unconfirmed.
            unconfirmed.forEach(publish -> publish.resends++);
            toResend.add(unconfirmed);
        }
    }

    private @Nullable ConfirmChannel usableChannel(BrokerConnection connection) {
        ConfirmChannel current = channel;
        if (current != null && (current.isGone() || (current.isRetired() && current.isIdle()))) {
            closeChannel(connection);
        }
        return channel;
    }

    /** A topic permission is the one refusal of access that depends on the message. */
    private static boolean refusesExchange(ShutdownSignalException cause) {
        int code = BrokerErrors.code(cause);
        return code == AMQP.NOT_FOUND || (code == AMQP.ACCESS_REFUSED && !BrokerErrors.refusesTopic(cause));
    }
}
