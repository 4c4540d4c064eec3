package io.rabbitoutbox.amqp.publish;

import com.rabbitmq.client.ShutdownSignalException;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.amqp.connection.BrokerConnection;
import io.rabbitoutbox.amqp.connection.BrokerErrors;
import io.rabbitoutbox.amqp.connection.ChannelLimitException;
import io.rabbitoutbox.amqp.connection.Connector;
import io.rabbitoutbox.amqp.declare.Names;
import io.rabbitoutbox.amqp.message.RetryCopy;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.runtime.Loop;
import io.rabbitoutbox.spi.Outcome;
import io.rabbitoutbox.spi.Outgoing;
import io.rabbitoutbox.spi.Publisher;
import io.rabbitoutbox.text.Text;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * The connection for publishing and the one thread that writes to it. Callers only queue their messages, so a blocked
 * socket holds up no database work, and a watchdog drops a connection whose confirms are overdue.
 */
public final class PublishLoop {
    private static final int MAX_CHANNELS = 128;
    private static final Duration LIMIT_MEMORY = Duration.ofMinutes(10);
    private static final long IDLE_NANOS = TimeUnit.MILLISECONDS.toNanos(500);
    private static final long WATCH_MILLIS = 100;

    private final Connector connector;
    private final ScheduledExecutorService watchdog;
    private final Duration confirmTimeout;
    private final DelayChecks delayChecks;
    private final Loop loop = new Loop("outbox-rabbit-publisher", this::step);
    private final Queue<PendingPublish> submitted = new ConcurrentLinkedQueue<>();
    private final Map<String, ExchangePublisher> outlets = new ConcurrentHashMap<>();
    private final AtomicBoolean abandoned = new AtomicBoolean();
    private volatile @Nullable BrokerConnection link;

    /** The broker's reason while an alarm keeps it from reading. */
    private volatile @Nullable String blocked;

    private volatile long unblockedAt = System.nanoTime();
    private volatile boolean closed;
    private @Nullable Future<?> watching;
    private int maxChannels = MAX_CHANNELS;
    private int channelsWithinLimit;
    private Deadline limitForgottenAt = Deadline.after(Duration.ZERO);

    public PublishLoop(
            Connector connector, ScheduledExecutorService watchdog, Duration confirmTimeout, DelayChecks delayChecks) {
        this.delayChecks = delayChecks;
        this.connector = connector;
        this.watchdog = watchdog;
        this.confirmTimeout = confirmTimeout;
    }

    public synchronized Publisher open() {
        if (watching == null && !closed) {
            watching = watchdog.scheduleWithFixedDelay(this::watch, WATCH_MILLIS, WATCH_MILLIS, TimeUnit.MILLISECONDS);
            loop.start();
        }
        return new Client();
    }

    public synchronized void close() {
        closed = true;
        loop.stop(Deadline.after(Duration.ZERO));
        delayChecks.close();
        closeLink();
    }

    private void closeLink() {
        BrokerConnection current = link;
        if (current != null && blocked == null) {
            current.close();
        } else if (current != null) {
            current.drop();
        }
    }

    private long step() {
        for (PendingPublish next = submitted.poll(); next != null; next = submitted.poll()) {
            outlets.computeIfAbsent(next.exchange, name -> new ExchangePublisher(loop::wake))
                    .add(next);
        }
        if (abandoned.getAndSet(false)) {
            outlets.values().forEach(ExchangePublisher::dropUnwanted);
        }
        BrokerConnection current = connected();
        int wanted = limitForgottenAt.hasPassed() ? MAX_CHANNELS : channelsWithinLimit;
        int allowed = current.connection().getChannelMax();
        maxChannels = allowed == 0 ? wanted : Math.min(wanted, allowed);
        boolean more = false;
        try {
            for (ExchangePublisher outlet : outlets.values()) {
                if (blocked == null) {
                    more |= outlet.write(current, this::mayOpenChannel);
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
        if (outlets.size() > maxChannels) {
            more |= evictIdle(current);
        }
        return more ? 0 : IDLE_NANOS;
    }

    private boolean mayOpenChannel() {
        return outlets.size() <= maxChannels
                || outlets.values().stream()
                                .filter(ExchangePublisher::hasChannel)
                                .count()
                        < maxChannels;
    }

    private boolean evictIdle(BrokerConnection current) {
        boolean evicted = false;
        for (var all = outlets.values().iterator();
                all.hasNext() && outlets.size() > maxChannels && blocked == null; ) {
            ExchangePublisher outlet = all.next();
            if (outlet.isIdle()) {
                outlet.closeChannel(current);
                all.remove();
                evicted = true;
            }
        }
        return evicted;
    }

    private BrokerConnection connected() {
        BrokerConnection current = link;
        if (current != null && current.isOpen()) {
            return current;
        }
        if (current != null) {
            current.drop();
        }
        blocked = null;
        current = connector.connect("publishing", watchdog);
        current.connection().addBlockedListener(reason -> blocked = reason, () -> {
            unblockedAt = System.nanoTime();
            blocked = null;
            loop.wake();
        });
        current.connection().addShutdownListener(cause -> loop.wake());
        link = current;
        if (closed) {
            closeLink();
        }
        return current;
    }

    /** Under an alarm nothing is overdue: sending again would only add duplicates, and heartbeats find a dead link. */
    private void watch() {
        BrokerConnection current = link;
        long limit = System.nanoTime() - confirmTimeout.toNanos();
        if (current != null && !current.isOpen()) {
            // The client cannot finish closing while a blocked write holds its lock.
            current.drop();
            return;
        } else if (current == null || blocked != null || unblockedAt - limit > 0) {
            return;
        }
        boolean overdue = outlets.values().stream()
                .flatMapToLong(outlet -> outlet.oldestWrite().stream())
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

    private final class Client implements Publisher {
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
            submit("", RetryCopy.of(message, Names.retryRung(queue, delay), failures), callback);
        }

        @Override
        public boolean isConnected() {
            BrokerConnection current = link;
            return current != null && current.isOpen();
        }

        @Override
        public Optional<String> destination() {
            return Optional.ofNullable(link).map(connector::destination);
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
            submitted.add(new PendingPublish(exchange, message, () -> wanted, callback));
            loop.wake();
        }
    }
}
