package io.rabbitoutbox.amqp.publish;

import com.rabbitmq.client.ShutdownSignalException;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.amqp.connection.BrokerConnection;
import io.rabbitoutbox.amqp.connection.BrokerErrors;
import io.rabbitoutbox.amqp.connection.ChannelLimitException;
import io.rabbitoutbox.amqp.connection.Connector;
import io.rabbitoutbox.amqp.declare.Names;
import io.rabbitoutbox.enqueue.QueueCopy;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.runtime.Loop;
import io.rabbitoutbox.spi.Outgoing;
import io.rabbitoutbox.spi.broker.Outcome;
import io.rabbitoutbox.spi.broker.Publisher;
import io.rabbitoutbox.text.Text;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * The connection for publishing and the one loop that writes to it. Callers only queue their messages, so a blocked
 * socket holds up no database work, and a watchdog drops a connection whose confirms are overdue.
 */
public final class PublishLoop {
    private static final int MAX_CHANNELS = 128;

    /** Opening a channel costs as much as dozens of messages, so the exchanges beyond this many share a few. */
    private static final int OWN_CHANNELS = 32;

    private static final int SHARED_CHANNELS = 4;
    private static final Duration LIMIT_MEMORY = Duration.ofMinutes(10);
    private static final long IDLE_NANOS = TimeUnit.MILLISECONDS.toNanos(500);
    private static final long WATCH_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** The exchange that has a channel to itself or, if that is null, the number of a shared channel. */
    private record ChannelKey(@Nullable String exchange, int sharedNumber) {}

    private final ExchangeHistory history = new ExchangeHistory();
    private final Connector connector;
    private final Duration confirmTimeout;
    private final DelayChecks delayChecks;
    private final Loop loop = new Loop("outbox-rabbit-publisher", this::step);
    private final Loop watchdog = new Loop("outbox-rabbit-watchdog", () -> {
        dropIfStuck();
        return WATCH_NANOS;
    });
    private final Queue<PendingPublish> submitted = new ConcurrentLinkedQueue<>();
    private final Map<ChannelKey, ExchangePublisher> publishers = new ConcurrentHashMap<>();
    private final AtomicBoolean abandoned = new AtomicBoolean();
    private volatile @Nullable BrokerConnection connection;

    /** The broker's reason while an alarm keeps it from reading. */
    private volatile @Nullable String blocked;

    private volatile long unblockedAt = System.nanoTime();
    private volatile boolean closed;
    private int maxChannels = MAX_CHANNELS;
    private int channelsWithinLimit;
    private Deadline limitForgottenAt = Deadline.after(Duration.ZERO);

    public PublishLoop(Connector connector, Duration confirmTimeout, boolean verifyOnly) {
        this.connector = connector;
        this.confirmTimeout = confirmTimeout;
        this.delayChecks = new DelayChecks(connector, verifyOnly);
    }

    /** Starts to connect, if it has not yet, and returns a publisher that shares the connection with all others. */
    public synchronized Publisher open() {
        if (!closed) {
            loops().forEach(Loop::start);
        }
        return new SharedPublisher();
    }

    public synchronized void close() {
        closed = true;
        loops().forEach(each -> each.stop(Deadline.after(Duration.ZERO)));
        closeConnection();
    }

    private List<Loop> loops() {
        return List.of(loop, watchdog, delayChecks.loop());
    }

    private void closeConnection() {
        BrokerConnection current = connection;
        if (current != null && blocked == null) {
            current.close();
        } else if (current != null) {
            current.drop();
        }
    }

    private long step() {
        for (PendingPublish next = submitted.poll(); next != null; next = submitted.poll()) {
            publisherFor(next).add(next);
        }
        if (abandoned.getAndSet(false)) {
            publishers.values().forEach(ExchangePublisher::dropUnwanted);
        }
        BrokerConnection current = connected();
        int wanted = limitForgottenAt.hasPassed() ? MAX_CHANNELS : channelsWithinLimit;
        int allowed = current.client().getChannelMax();
        maxChannels = allowed == 0 ? wanted : Math.min(wanted, allowed);
        long open = publishers.values().stream()
                .filter(ExchangePublisher::hasChannel)
                .count();
        boolean more = false;
        try {
            for (ExchangePublisher publisher : publishers.values()) {
                if (blocked == null) {
                    boolean had = publisher.hasChannel();
                    more |= publisher.write(current, had || open < maxChannels);
                    open += !had && publisher.hasChannel() ? 1 : 0;
                }
            }
            current.flush();
        } catch (ChannelLimitException e) {
            // Exchanges can take turns on few channels, and half are left for declarations and consumers.
            channelsWithinLimit = Math.max(1, e.channels() / 2);
            limitForgottenAt = Deadline.after(LIMIT_MEMORY);
            throw e;
        } catch (IOException | ShutdownSignalException e) {
            current.drop();
            throw new OutboxException("The connection to the broker was lost: " + BrokerErrors.describe(e), e);
        }
        if (publishers.size() > maxChannels) {
            more |= evictIdle(current);
        }
        return more ? 0 : IDLE_NANOS;
    }

    private void enqueue(PendingPublish publish) {
        submitted.add(publish);
        loop.wake();
    }

    private ExchangePublisher publisherFor(PendingPublish publish) {
        ChannelKey own = new ChannelKey(publish.exchange, 0);
        ExchangePublisher known = publishers.get(own);
        if (known != null) {
            return known;
        }
        // An exchange stays on a shared channel that exists, or its next message could overtake one that waits there.
        ChannelKey shared = new ChannelKey(null, Math.floorMod(publish.exchange.hashCode(), SHARED_CHANNELS));
        boolean hasRoom = publishers.size() < OWN_CHANNELS && !publishers.containsKey(shared);
        if (hasRoom || publish.resends > 0 || history.wasRefused(publish.exchange)) {
            return publishers.computeIfAbsent(own, key -> new ExchangePublisher(history, loop::wake, null));
        }
        return publishers.computeIfAbsent(shared, key -> new ExchangePublisher(history, loop::wake, this::enqueue));
    }

    private boolean evictIdle(BrokerConnection current) {
        boolean evicted = false;
        for (var all = publishers.values().iterator();
                all.hasNext() && publishers.size() > maxChannels && blocked == null; ) {
            ExchangePublisher publisher = all.next();
            if (publisher.isIdle()) {
                publisher.closeChannel(current);
                all.remove();
                evicted = true;
            }
        }
        return evicted;
    }

    private BrokerConnection connected() {
        BrokerConnection current = connection;
        if (current != null && current.isOpen()) {
            return current;
        }
        if (current != null) {
            current.drop();
        }
        blocked = null;
        current = connector.connect("publishing");
        current.client().addBlockedListener(reason -> blocked = reason, () -> {
            unblockedAt = System.nanoTime();
            blocked = null;
            loop.wake();
        });
        current.client().addShutdownListener(cause -> loop.wake());
        connection = current;
        if (closed) {
            closeConnection();
        }
        return current;
    }

    /** Under an alarm nothing is overdue: sending again would only add duplicates, and heartbeats find a dead peer. */
    private void dropIfStuck() {
        BrokerConnection current = connection;
        long limit = System.nanoTime() - confirmTimeout.toNanos();
        if (current != null && !current.isOpen()) {
            // The client cannot finish closing while a blocked write holds its lock.
            current.drop();
            return;
        } else if (current == null || blocked != null || unblockedAt - limit > 0) {
            return;
        }
        boolean overdue = publishers.values().stream()
                .flatMapToLong(publisher -> publisher.oldestWrite().stream())
                .anyMatch(writtenAt -> writtenAt - limit < 0);
        if (overdue) {
            LoggerFactory.getLogger(PublishLoop.class)
                    .warn(
                            "The broker has not confirmed a message within {}. The connection is dropped, and its"
                                    + " unconfirmed messages are sent again.",
                            Text.of(confirmTimeout));
            current.drop();
        }
    }

    private final class SharedPublisher implements Publisher {
        private volatile boolean wanted = true;

        @Override
        public void publish(Outgoing outgoing, Consumer<Outcome> callback) {
            Message message = outgoing.message();
            Duration rung = outgoing.rung();
            String exchange = rung == null ? message.exchange() : Names.delayRung(message.exchange(), rung);
            delayChecks.pass(outgoing, callback, checked -> submit(exchange, message, checked));
        }

        @Override
        public void retry(Message message, String queue, Duration delay, int failures, Consumer<Outcome> callback) {
            submit("", QueueCopy.of(message, Names.retryRung(queue, delay), failures), callback);
        }

        @Override
        public boolean isConnected() {
            BrokerConnection current = connection;
            return current != null && current.isOpen();
        }

        @Override
        public Optional<String> destination() {
            return Optional.ofNullable(connection).map(connector::destination);
        }

        @Override
        public Optional<Throwable> failure() {
            String reason = blocked;
            if (closed) {
                return Optional.of(new OutboxException("The Rabbit has been closed"));
            } else if (!isConnected()) {
                return loop.failure()
                        .or(() -> Optional.of(new OutboxException("The connection to the broker was lost")));
            }
            return Optional.ofNullable(reason)
                    .<Throwable>map(
                            alarm -> new OutboxException("The broker has blocked publishing: " + Text.line(alarm)))
                    .or(delayChecks::failure);
        }

        @Override
        public void close() {
            wanted = false;
            abandoned.set(true);
        }

        private void submit(String exchange, Message message, Consumer<Outcome> callback) {
            enqueue(new PendingPublish(exchange, message, () -> wanted, callback));
        }
    }
}
