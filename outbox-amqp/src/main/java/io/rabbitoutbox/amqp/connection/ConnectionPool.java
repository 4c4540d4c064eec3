package io.rabbitoutbox.amqp.connection;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.ShutdownSignalException;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.runtime.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/**
 * Opens channels on one connection, and on further ones when that can have no more. Nothing publishes on them, so a
 * broker alarm does not block them.
 */
public final class ConnectionPool {
    /** Requests whose only result is whether the broker accepts them. */
    public interface Checks {
        void run(Channel channel) throws IOException;
    }

    /** For this long, callers share a failed attempt to connect, rather than each waiting for one of its own. */
    private static final Duration FAILURE_MEMORY = Duration.ofMillis(100);

    private static final Duration LIMIT_MEMORY = Duration.ofMinutes(1);

    private record Opened(BrokerConnection connection, Channel channel) {}

    private final Connector connector;
    private final String purpose;
    private final List<BrokerConnection> connections = new CopyOnWriteArrayList<>();
    private volatile boolean closed;
    private @Nullable OutboxException failure;
    private Deadline retryAt = Deadline.after(Duration.ZERO);
    private int channelsAtLimit;
    private Deadline limitForgottenAt = Deadline.after(Duration.ZERO);

    public ConnectionPool(Connector connector, String purpose) {
        this.connector = connector;
        this.purpose = purpose;
    }

    /** Runs requests on a new channel, and closes it. An error reads "The broker refused to", then {@code doing}. */
    public <T> T request(String doing, Requests<T> requests) {
        return onNewChannel(doing, (connection, channel) -> {
            T result = requests.run(connection, channel);
            connection.finish(channel::close);
            return result;
        });
    }

    /** Returns false if the broker refuses a check, and throws if it does not answer. */
    public boolean isAccepted(String doing, Checks checks) {
        try {
            return request(doing, (connection, channel) -> {
                checks.run(channel);
                return true;
            });
        } catch (SetupException e) {
            return false;
        }
    }

    /** Runs requests on a new channel, which stays open unless they fail. A refusal is a {@link SetupException}. */
    public <T> T onNewChannel(String doing, Requests<T> requests) {
        Opened opened;
        try {
            opened = open();
        } catch (IOException | ShutdownSignalException e) {
            throw failed(doing, e);
        }
        BrokerConnection connection = opened.connection();
        try {
            return requests.run(connection, opened.channel());
        } catch (IOException | ShutdownSignalException e) {
            if (!BrokerErrors.isRefusal(e)) {
                connection.drop();
            } else if (!BrokerErrors.isUnavailable(e) && !connection.dropIfLoginExpired(e)) {
                throw Refusals.explain(doing, e, connection.version());
            }
            throw failed(doing, e);
        }
    }

    public void close() {
        closed = true;
        connections.forEach(BrokerConnection::close);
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
            for (BrokerConnection connection : List.copyOf(connections)) {
                if (!connection.isOpen()) {
                    connection.drop();
                    connections.remove(connection);
                } else if (connection.channels() < most) {
                    Channel channel = connection.openChannelIfRoom();
                    if (channel != null) {
                        return new Opened(connection, channel);
                    }
                }
            }
            BrokerConnection connection = connect();
            return new Opened(connection, connection.openChannel());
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
                BrokerConnection connection = connector.connect(purpose);
                connections.add(connection);
                if (!closed) {
                    return connection;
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
