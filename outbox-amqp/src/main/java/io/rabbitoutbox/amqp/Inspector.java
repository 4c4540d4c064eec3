package io.rabbitoutbox.amqp;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.ShutdownSignalException;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.SetupException.Code;
import io.rabbitoutbox.amqp.connection.AmqpUri;
import io.rabbitoutbox.amqp.connection.BrokerErrors;
import io.rabbitoutbox.amqp.connection.ConnectionPool;
import io.rabbitoutbox.amqp.connection.Connector;
import io.rabbitoutbox.amqp.connection.Requests;
import io.rabbitoutbox.amqp.declare.Names;
import io.rabbitoutbox.spi.broker.BrokerPorts.Depth;
import io.rabbitoutbox.text.Text;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/**
 * The sidecar's questions about queues and exchanges, which change nothing and need no management plugin. It comes from
 * {@link Rabbit#port}. Applications do not use it, and it can change in any release.
 *
 * <p>It is thread-safe. Its methods throw {@link SetupException} for a refusal, and otherwise OutboxException. The broker
 * logs each name that it misses.
 */
public final class Inspector {

    /** What a queue is for. */
    public enum Role {
        /** Consumers take messages from it. */
        WORK,
        /** Messages wait in it for a fixed time, as retries or as delayed messages. */
        RUNG,
        /** Retries whose delay has passed. */
        DUE,
        /** What the broker removed from another queue. */
        DEAD,
        /** What an exchange could not route. */
        CAPTURE
    }

    /** One of the queues that go with a work queue or an exchange. It need not exist. */
    public record Queue(String name, Role role) {}

    /** A broker's URI, with the parts that the library finds in it. */
    public record Uri(String text, boolean tls, String user, String password, String virtualHost) {
        /** Throws IllegalArgumentException as {@link Rabbit#builder} does. */
        public static Uri parse(String text) {
            AmqpUri uri = AmqpUri.parse(text);
            return new Uri(text, uri.tls(), uri.user(), uri.password(), uri.virtualHost());
        }

        /** Leaves the password out. */
        @Override
        public String toString() {
            return "the broker's URI";
        }
    }

    private final ConnectionPool pool;
    private final Connector connector;

    Inspector(ConnectionPool pool, Connector connector) {
        this.pool = pool;
        this.connector = connector;
    }

    /** A work queue, and then the rungs, the due queue and the dead queue that a subscription gives it. */
    public static List<Queue> ofQueue(String queue, Collection<Duration> retryDelays) {
        List<Queue> all = new ArrayList<>();
        all.add(new Queue(queue, Role.WORK));
        retryDelays.forEach(delay -> all.add(new Queue(Names.retryRung(queue, delay), Role.RUNG)));
        all.add(new Queue(Names.due(queue), Role.DUE));
        all.add(new Queue(Names.dead(queue), Role.DEAD));
        return List.copyOf(all);
    }

    /** The capture queue of an exchange, and then its delay rungs and the capture queue's dead queue. */
    public static List<Queue> ofExchange(String exchange, Collection<Duration> delays) {
        List<Queue> all = new ArrayList<>();
        all.add(new Queue(Names.capture(exchange), Role.CAPTURE));
        delays.forEach(delay -> all.add(new Queue(Names.delayRung(exchange, delay), Role.RUNG)));
        all.add(new Queue(Names.dead(Names.capture(exchange)), Role.DEAD));
        return List.copyOf(all);
    }

    /** Checks that the broker accepts the login and answers. */
    public void ping() {
        find("open a channel", (connection, channel) -> true);
    }

    /** The counts of a queue, or nothing if it does not exist. */
    public Optional<Depth> depth(String queue) {
        return find("describe queue " + Text.quote(queue), (connection, channel) -> {
            AMQP.Queue.DeclareOk counts = channel.queueDeclarePassive(queue);
            return new Depth(Integer.toUnsignedLong(counts.getMessageCount()), counts.getConsumerCount());
        });
    }

    /** Whether an exchange exists. */
    public boolean hasExchange(String exchange) {
        return exchange.isEmpty()
                || find(
                                "describe exchange " + Text.quote(exchange),
                                (connection, channel) -> channel.exchangeDeclarePassive(exchange))
                        .isPresent();
    }

    /** Checks that this login may publish to an exchange and that no alarm blocks it. No queue receives anything. */
    public void checkPublishing(String exchange) {
        try {
            // The transaction is rolled back, on a connection of its own.
            connector.onOwnConnection((connection, channel) -> {
                channel.txSelect();
                channel.basicPublish(exchange, "", null, new byte[1]);
                return channel.txRollback();
            });
        } catch (IOException | ShutdownSignalException e) {
            String failure = "publishing to exchange " + Text.quote(exchange) + ": " + BrokerErrors.describe(e);
            if (!BrokerErrors.isRefusal(e)) {
                throw new OutboxException("The broker failed at " + failure, e);
            }
            String problem = "The broker refused " + failure + ".";
            throw BrokerErrors.isMissing(e)
                    ? new SetupException(Code.NOT_DECLARED, problem, "Declare it, or correct its name.")
                    : new SetupException(Code.BROKER_REFUSED, problem, "Grant the login the write permission on it.");
        }
    }

    private <T> Optional<T> find(String doing, Requests<T> request) {
        return pool.request(doing, (connection, channel) -> {
            try {
                return Optional.of(request.run(connection, channel));
            } catch (IOException e) {
                if (BrokerErrors.isMissing(e)) {
                    return Optional.empty();
                }
                throw e;
            }
        });
    }
}
