package io.rabbitoutbox.benchmarks;

import io.rabbitoutbox.spring.OutboxAutoConfiguration;
import jakarta.persistence.EntityManager;
import java.net.URI;
import java.sql.SQLException;
import java.util.function.IntConsumer;
import org.springframework.amqp.rabbit.connection.CachingConnectionFactory;
import org.springframework.amqp.rabbit.listener.SimpleMessageListenerContainer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** What teams write by hand: a Spring AMQP listener (concurrency 8, prefetch 250) with a deduplicating insert. */
final class SpringAmqp implements Listener {
    private final Rig rig;
    private final CachingConnectionFactory connections;
    private final SimpleMessageListenerContainer container;

    /** Null unless the business insert is made by JPA. */
    private final ConfigurableApplicationContext jpa;

    SpringAmqp(Rig rig) throws SQLException {
        this.rig = rig;
        rig.execute("CREATE TABLE handled (message_id varchar(100) PRIMARY KEY)");
        connections = new CachingConnectionFactory(URI.create(rig.amqpUri()));
        container = new SimpleMessageListenerContainer(connections);
        jpa = rig.settings.is("jpa")
                ? SpringJpa.application(rig)
                        .properties("spring.autoconfigure.exclude=" + OutboxAutoConfiguration.class.getName())
                        .run()
                : null;
    }

    @Override
    public String queue() {
        return rig.queues.routingKey(0);
    }

    @Override
    public void start(IntConsumer handled) {
        JdbcTemplate jdbc = new JdbcTemplate(rig.pool);
        TransactionTemplate transactions;
        IntConsumer insertOrder;
        if (jpa == null) {
            transactions = new TransactionTemplate(new JdbcTransactionManager(rig.pool));
            insertOrder = n -> jdbc.update(Rig.INSERT_ORDER, (long) n);
        } else {
            EntityManager entities = jpa.getBean(EntityManager.class);
            transactions = jpa.getBean(TransactionTemplate.class);
            insertOrder = n -> entities.persist(Order.of(n));
        }
        String claim = rig.isOnPostgres()
                ? "INSERT INTO handled (message_id) VALUES (?) ON CONFLICT DO NOTHING"
                : "INSERT IGNORE INTO handled (message_id) VALUES (?)";
        container.setQueueNames(queue());
        container.setConcurrentConsumers(rig.settings.number("concurrency", 8));
        container.setPrefetchCount(250);
        container.setMessageListener(message -> transactions.executeWithoutResult(status -> {
            String id = message.getMessageProperties().getMessageId();
            if (jdbc.update(claim, id) == 1) {
                int n = Event.numberIn(message.getBody());
                insertOrder.accept(n);
                handled.accept(n);
            }
        }));
        container.start();
    }

    @Override
    public void close() {
        container.stop();
        connections.destroy();
        if (jpa != null) {
            jpa.close();
        }
    }
}
