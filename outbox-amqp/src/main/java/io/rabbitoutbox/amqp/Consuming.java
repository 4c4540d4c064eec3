package io.rabbitoutbox.amqp;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.ShutdownSignalException;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.internal.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;

/** A connection for consumers, or for declarations. It never publishes, so a broker alarm does not block it. */
final class Consuming {
    /** Requests on a new channel. */
    interface Requests<T> {
        T run(Link link, Channel channel) throws IOException;
    }

    /** Its many users take a failed attempt as their own for this long, rather than each waiting for another. */
    private static final Duration FAILURE_MEMORY = Duration.ofMillis(100);

    private final Connector connector;
    private final ScheduledExecutorService watchdog;
    private final String purpose;
    private final List<Consuming> siblings = new CopyOnWriteArrayList<>();
    private volatile @Nullable Link link;
    private volatile boolean closed;
    private @Nullable OutboxException failure;
    private Deadline retryAt = Deadline.after(Duration.ZERO);

    Consuming(Connector connector, ScheduledExecutorService watchdog) {
        this(connector, watchdog, "consuming");
    }

    private Consuming(Connector connector, ScheduledExecutorService watchdog, String purpose) {
        this.purpose = purpose;
        this.connector = connector;
        this.watchdog = watchdog;
    }

    /** Another connection, which is closed with this one. */
    Consuming sibling(String otherPurpose) {
        Consuming sibling = new Consuming(connector, watchdog, otherPurpose);
        siblings.add(sibling);
        return sibling;
    }

    /** Runs requests on a new channel, which is theirs to close unless they fail. */
    <T> T onChannel(String doing, Requests<T> requests) {
        Link current = link();
        try {
            return requests.run(current, current.openChannel());
        } catch (IOException | ShutdownSignalException e) {
            if (BrokerErrors.isRefusal(e) && !BrokerErrors.describe(e).matches(".*(is down|timeout|process is).*")) {
                throw new SetupException(
                        "The broker refused to " + doing + ": " + BrokerErrors.describe(e) + advice(e));
            } else if (!BrokerErrors.isRefusal(e)) {
                current.drop();
            }
            throw new OutboxException("The broker failed to " + doing + ": " + BrokerErrors.describe(e), e);
        }
    }

    void close() {
        closed = true;
        siblings.forEach(Consuming::close);
        Link current = link;
        if (current != null) {
            current.close();
        }
    }

    private static String advice(Exception e) {
        return switch (BrokerErrors.code(e)) {
            case AMQP.PRECONDITION_FAILED ->
                ". Nothing was changed. Describe it as it is, use existing(...) to take it as it is, or choose a new name.";
            case AMQP.ACCESS_REFUSED ->
                BrokerErrors.describe(e).contains("'amq.default'")
                        ? ". Grant write on amq.default, through which retries and dead letters go."
                        : ". Grant the permission or, if this login may not configure, use verifyOnly().";
            default -> "";
        };
    }

    private synchronized Link link() {
        Link current = link;
        if (!closed && (current == null || !current.isOpen())) {
            if (failure != null && !retryAt.hasPassed()) {
                throw failure;
            }
            if (current != null) {
                current.drop();
            }
            try {
                current = connector.connect(purpose, watchdog);
            } catch (OutboxException e) {
                failure = e;
                retryAt = Deadline.after(FAILURE_MEMORY);
                throw e;
            }
            link = current;
        }
        if (closed || current == null) {
            close();
            throw new OutboxException("The Rabbit has been closed");
        }
        return current;
    }
}
