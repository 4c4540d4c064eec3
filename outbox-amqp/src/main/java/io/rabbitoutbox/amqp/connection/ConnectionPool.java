package io.rabbitoutbox.amqp.connection;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.ShutdownSignalException;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.runtime.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;

/**
 * A connection for consumers, or for declarations, and further ones when it can have no more channels. They never
 * publish, so a broker alarm does not block them.
 */
public final class ConnectionPool {
    /** Requests on a new channel. */
    public interface Requests<T> {
        T run(BrokerConnection link, Channel channel) throws IOException;
    }

    /** Its many users take a failed attempt as their own for this long, rather than each waiting for another. */
    private static final Duration FAILURE_MEMORY = Duration.ofMillis(100);

    private static final Duration LIMIT_MEMORY = Duration.ofMinutes(1);

    private record Opened(BrokerConnection link, Channel channel) {}

    private final Connector connector;
    private final ScheduledExecutorService watchdog;
    private final String purpose;
    private final List<ConnectionPool> siblings = new CopyOnWriteArrayList<>();
    private final List<BrokerConnection> links = new CopyOnWriteArrayList<>();
    private volatile boolean closed;
    private @Nullable OutboxException failure;
    private Deadline retryAt = Deadline.after(Duration.ZERO);
    private int channelsAtLimit;
    private Deadline limitForgottenAt = Deadline.after(Duration.ZERO);

    public ConnectionPool(Connector connector, ScheduledExecutorService watchdog) {
        this(connector, watchdog, "consuming");
    }

    private ConnectionPool(Connector connector, ScheduledExecutorService watchdog, String purpose) {
        this.purpose = purpose;
        this.connector = connector;
        this.watchdog = watchdog;
    }

    /** Another connection, which is closed with this one. */
    public ConnectionPool sibling(String otherPurpose) {
        ConnectionPool sibling = new ConnectionPool(connector, watchdog, otherPurpose);
        siblings.add(sibling);
        return sibling;
    }

    /** Runs requests on a new channel, which is theirs to close unless they fail. */
    public <T> T onChannel(String doing, Requests<T> requests) {
        Opened opened;
        try {
            opened = open();
        } catch (IOException | ShutdownSignalException e) {
            throw failed(doing, e);
        }
        BrokerConnection link = opened.link();
        try {
            return requests.run(link, opened.channel());
        } catch (IOException | ShutdownSignalException e) {
            if (!BrokerErrors.isRefusal(e)) {
                link.drop();
            } else if (!BrokerErrors.isUnavailable(e) && !link.dropIfLoginExpired(e)) {
                throw Refusals.explain(doing, e, link.version());
            }
            throw failed(doing, e);
        }
    }

    public void close() {
        closed = true;
        siblings.forEach(ConnectionPool::close);
        links.forEach(BrokerConnection::close);
    }

    private static OutboxException failed(String doing, Exception e) {
        return new OutboxException("The broker failed to " + doing + ": " + BrokerErrors.describe(e), e);
    }

    /**
     * Once a limit on channels has cost a connection, channels beyond that number go on a further one. If the broker
     * then closes that too, the consumers within the limit keep theirs.
     */
    private synchronized Opened open() throws IOException {
        int most = limitForgottenAt.hasPassed() ? Integer.MAX_VALUE : channelsAtLimit;
        try {
            for (BrokerConnection link : List.copyOf(links)) {
                if (!link.isOpen()) {
                    link.drop();
                    links.remove(link);
                } else if (link.channels() < most) {
                    Channel channel = link.openChannelIfRoom();
                    if (channel != null) {
                        return new Opened(link, channel);
                    }
                }
            }
            BrokerConnection link = connect();
            return new Opened(link, link.openChannel());
        } catch (ChannelLimitException e) {
            channelsAtLimit = e.channels() > 0 ? e.channels() : most;
            limitForgottenAt = Deadline.after(LIMIT_MEMORY);
            throw e;
        }
    }

    private BrokerConnection connect() {
        if (!closed) {
            if (failure != null && !retryAt.hasPassed()) {
                throw failure;
            }
            try {
                BrokerConnection link = connector.connect(purpose, watchdog);
                links.add(link);
                if (!closed) {
                    return link;
                }
            } catch (OutboxException e) {
                failure = e;
                retryAt = Deadline.after(FAILURE_MEMORY);
                throw e;
            }
        }
        close();
        throw new OutboxException("The Rabbit has been closed");
    }
}
