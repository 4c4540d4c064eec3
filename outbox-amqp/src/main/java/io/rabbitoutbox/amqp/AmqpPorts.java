package io.rabbitoutbox.amqp;

import io.rabbitoutbox.amqp.connection.ConnectionPool;
import io.rabbitoutbox.amqp.connection.Connector;
import io.rabbitoutbox.amqp.consume.QueueReceiver;
import io.rabbitoutbox.amqp.declare.Topology;
import io.rabbitoutbox.amqp.publish.PublishLoop;
import io.rabbitoutbox.runtime.ThreadScheduler;
import io.rabbitoutbox.spi.Source;
import io.rabbitoutbox.spi.broker.BrokerPorts;
import io.rabbitoutbox.spi.broker.Declared;
import io.rabbitoutbox.spi.broker.Incoming;
import io.rabbitoutbox.spi.broker.Publisher;
import io.rabbitoutbox.spi.broker.QueueAdmin;
import io.rabbitoutbox.spi.broker.Receiver;
import io.rabbitoutbox.spi.broker.Scheduler;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.WorkQueue;
import java.time.Duration;
import java.util.Collection;
import java.util.Optional;
import java.util.function.Consumer;

/** Owns the connections of one {@link Rabbit}, and passes each operation to the package that does it. */
final class AmqpPorts implements BrokerPorts {
    private final PublishLoop publishing;
    private final ConnectionPool consuming;

    /** Declarations have their own connection, because a queue without a leader makes them hang until it is dropped. */
    private final ConnectionPool declaring;

    private final Topology topology;
    private final Inspector inspector;
    private final QueueAdmin admin;

    AmqpPorts(Connector connector, Duration confirmTimeout, boolean verifyOnly) {
        publishing = new PublishLoop(connector, confirmTimeout, verifyOnly);
        consuming = new ConnectionPool(connector, "consuming");
        declaring = new ConnectionPool(connector, "declaring");
        topology = new Topology(declaring, verifyOnly);
        inspector = new Inspector(consuming, connector);
        admin = new AmqpQueueAdmin(declaring, publishing::open);
    }

    @Override
    public Scheduler scheduler() {
        return ThreadScheduler.SHARED;
    }

    @Override
    public Declared declare(Exchange exchange) {
        return topology.declare(exchange);
    }

    @Override
    public Declared declare(WorkQueue queue, boolean ordered) {
        return topology.declare(queue, ordered);
    }

    @Override
    public Declared declareLadder(String queue, Collection<Duration> delays) {
        return topology.declareLadder(queue, delays);
    }

    @Override
    public Optional<Depth> depth(Source source) {
        return inspector.depth(source.name());
    }

    @Override
    public Publisher openPublisher() {
        return publishing.open();
    }

    @Override
    public Receiver receive(Source source, int prefetch, Consumer<Incoming> sink) {
        return QueueReceiver.open(consuming, topology, source, prefetch, sink);
    }

    @Override
    public <T> T port(Class<T> type) {
        return type.cast(type == Inspector.class ? inspector : type == QueueAdmin.class ? admin : this);
    }

    void close() {
        publishing.close();
        declaring.close();
        consuming.close();
    }
}
