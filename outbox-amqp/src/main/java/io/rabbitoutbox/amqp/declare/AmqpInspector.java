package io.rabbitoutbox.amqp.declare;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.ShutdownSignalException;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.SetupException.Code;
import io.rabbitoutbox.amqp.connection.BrokerErrors;
import io.rabbitoutbox.amqp.connection.ConnectionPool;
import io.rabbitoutbox.amqp.connection.Connector;
import io.rabbitoutbox.amqp.connection.Requests;
import io.rabbitoutbox.spi.Inspector;
import io.rabbitoutbox.text.Text;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/** Asks about queues and exchanges by passive declarations, which need no management plugin. */
public final class AmqpInspector implements Inspector {

    private final ConnectionPool pool;
    private final Connector connector;

    public AmqpInspector(ConnectionPool pool, Connector connector) {
        this.pool = pool;
        this.connector = connector;
    }

    @Override
    public List<Queue> ofQueue(String queue, Collection<Duration> retryDelays) {
        List<Queue> all = new ArrayList<>();
        all.add(new Queue(queue, Role.WORK));
        retryDelays.forEach(delay -> all.add(new Queue(Names.retryRung(queue, delay), Role.RUNG)));
        all.add(new Queue(Names.due(queue), Role.DUE));
        all.add(new Queue(Names.dead(queue), Role.DEAD));
        return List.copyOf(all);
    }

    @Override
    public List<Queue> ofExchange(String exchange, Collection<Duration> delays) {
        List<Queue> all = new ArrayList<>();
        all.add(new Queue(Names.capture(exchange), Role.CAPTURE));
        delays.forEach(delay -> all.add(new Queue(Names.delayRung(exchange, delay), Role.RUNG)));
        all.add(new Queue(Names.dead(Names.capture(exchange)), Role.DEAD));
        return List.copyOf(all);
    }

    @Override
    public void ping() {
        find("open a channel", (connection, channel) -> true);
    }

    @Override
    public Optional<Depth> depth(String queue) {
        return find("describe queue " + Text.quote(queue), (connection, channel) -> {
            AMQP.Queue.DeclareOk counts = channel.queueDeclarePassive(queue);
            return new Depth(Integer.toUnsignedLong(counts.getMessageCount()), counts.getConsumerCount());
        });
    }

    @Override
    public boolean hasExchange(String exchange) {
        return exchange.isEmpty()
                || find(
                                "describe exchange " + Text.quote(exchange),
                                (connection, channel) -> channel.exchangeDeclarePassive(exchange))
                        .isPresent();
    }

    /** It publishes on a connection of its own, in a transaction that it rolls back. */
    @Override
    public void checkPublishing(String exchange) {
        try {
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
