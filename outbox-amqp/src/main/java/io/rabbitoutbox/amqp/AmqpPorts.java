package io.rabbitoutbox.amqp;

import io.rabbitoutbox.amqp.connection.ConnectionPool;
import io.rabbitoutbox.amqp.connection.Connector;
import io.rabbitoutbox.amqp.consume.QueueReceiver;
import io.rabbitoutbox.amqp.declare.AmqpInspector;
import io.rabbitoutbox.amqp.declare.Topology;
import io.rabbitoutbox.amqp.publish.DelayChecks;
import io.rabbitoutbox.amqp.publish.PublishLoop;
import io.rabbitoutbox.runtime.ThreadScheduler;
import io.rabbitoutbox.spi.Incoming;
import io.rabbitoutbox.spi.Inspector;
import io.rabbitoutbox.spi.Publisher;
import io.rabbitoutbox.spi.RabbitPorts;
import io.rabbitoutbox.spi.Receiver;
import io.rabbitoutbox.spi.Scheduler;
import io.rabbitoutbox.spi.Source;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.WorkQueue;
import java.time.Duration;
import java.util.Collection;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.function.Consumer;

/** The connections and threads of one {@link Rabbit}, behind its ports. */
final class AmqpPorts implements RabbitPorts {
    private final ScheduledThreadPoolExecutor watchdog;
    private final ScheduledExecutorService acks;
    private final PublishLoop publishing;
    private final ConnectionPool consuming;
    private final Topology topology;
    private final Inspector inspector;

    AmqpPorts(Connector connector, Duration confirmTimeout, boolean verifyOnly) {
        watchdog = new ScheduledThreadPoolExecutor(1, Connector.threads("outbox-rabbit-watchdog"));
        watchdog.setRemoveOnCancelPolicy(true);
        acks = Executors.newSingleThreadScheduledExecutor(Connector.threads("outbox-rabbit-acks"));
        publishing =
                new PublishLoop(connector, watchdog, confirmTimeout, new DelayChecks(connector, watchdog, verifyOnly));
        consuming = new ConnectionPool(connector, watchdog);
        topology = new Topology(consuming, verifyOnly);
        inspector = new AmqpInspector(consuming, connector, watchdog);
    }

    @Override
    public Scheduler scheduler() {
        return ThreadScheduler.SHARED;
    }

    @Override
    public void declare(Exchange exchange) {
        topology.declare(exchange);
    }

    @Override
    public void declare(WorkQueue queue, boolean ordered) {
        topology.declare(queue, ordered);
    }

    @Override
    public void declareLadder(String queue, Collection<Duration> delays) {
        topology.declareLadder(queue, delays);
    }

    @Override
    public Publisher openPublisher() {
        return publishing.open();
    }

    @Override
    public Receiver receive(Source source, int prefetch, Consumer<Incoming> sink) {
        return QueueReceiver.open(consuming, topology, acks, source, prefetch, sink);
    }

    @Override
    public Inspector inspector() {
        return inspector;
    }

    void close() {
        publishing.close();
        consuming.close();
        acks.shutdown();
        watchdog.shutdown();
    }
}
