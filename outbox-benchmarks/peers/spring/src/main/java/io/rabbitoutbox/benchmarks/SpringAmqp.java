package io.rabbitoutbox.benchmarks;

import java.net.URI;
import java.sql.SQLException;
import java.util.function.IntConsumer;
import org.springframework.amqp.rabbit.connection.CachingConnectionFactory;
import org.springframework.amqp.rabbit.listener.SimpleMessageListenerContainer;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** What teams write by hand: a Spring AMQP listener (concurrency 8, prefetch 250) with a deduplicating insert. */
final class SpringAmqp implements Listener {
    private final Rig rig;
    private final CachingConnectionFactory connections;
    private final SimpleMessageListenerContainer container;

    SpringAmqp(Rig rig) throws SQLException {
        this.rig = rig;
        rig.execute("CREATE TABLE handled (message_id text PRIMARY KEY)");
        connections = new CachingConnectionFactory(URI.create(rig.amqpUri()));
        container = new SimpleMessageListenerContainer(connections);
    }

    @Override
    public String queue() {
        return rig.queues.routingKey(0);
    }

    @Override
    public void start(IntConsumer handled) {
        TransactionTemplate transactions = new TransactionTemplate(new JdbcTransactionManager(rig.pool));
        JdbcTemplate jdbc = new JdbcTemplate(rig.pool);
        container.setQueueNames(queue());
        container.setConcurrentConsumers(8);
        container.setPrefetchCount(250);
        container.setMessageListener(message -> transactions.executeWithoutResult(status -> {
            String id = message.getMessageProperties().getMessageId();
            if (jdbc.update("INSERT INTO handled VALUES (?) ON CONFLICT DO NOTHING", id) == 1) {
                int n = Event.numberIn(message.getBody());
                jdbc.update(Rig.INSERT_ORDER, (long) n);
                handled.accept(n);
            }
        }));
        container.start();
    }

    @Override
    public void close() {
        container.stop();
        connections.destroy();
    }
}
