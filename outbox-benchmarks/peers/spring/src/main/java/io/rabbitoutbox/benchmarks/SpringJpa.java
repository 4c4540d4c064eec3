package io.rabbitoutbox.benchmarks;

import io.rabbitoutbox.spring.OutboxTemplate;
import jakarta.persistence.EntityManager;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.support.TransactionTemplate;

/** Rabbit Outbox through its starter, with the business insert made by JPA. Its relay starts with the application. */
final class SpringJpa implements Producer {
    @EnableAutoConfiguration
    static class Application {}

    private final Rig rig;
    private final ConfigurableApplicationContext context;
    private final TransactionTemplate transactions;
    private final EntityManager entities;
    private final OutboxTemplate outbox;
    private final JdbcTemplate jdbc;

    SpringJpa(Rig rig) {
        this.rig = rig;
        context = application(rig)
                .properties(
                        "outbox.relay.enabled=" + !rig.settings.text("workload").equals("write"))
                .run();
        transactions = context.getBean(TransactionTemplate.class);
        entities = context.getBean(EntityManager.class);
        outbox = context.getBean(OutboxTemplate.class);
        jdbc = new JdbcTemplate(rig.pool);
    }

    static SpringApplicationBuilder application(Rig rig) {
        return new SpringApplicationBuilder(Application.class)
                .initializers(starting -> starting.getBeanFactory().registerSingleton("dataSource", rig.pool))
                .properties(
                        "spring.main.banner-mode=off",
                        "spring.jpa.hibernate.ddl-auto=none",
                        "spring.rabbitmq.addresses=" + rig.amqpUri());
    }

    @Override
    public void write(Event event) {
        transactions.executeWithoutResult(status -> {
            entities.persist(Order.of(event.n()));
            if (rig.settings.is("byHand")) {
                jdbc.execute((Connection transaction) -> {
                    SqlProducer.enqueue(rig, transaction, event);
                    return true;
                });
            } else {
                outbox.enqueue(OurProducer.message(rig, event));
            }
        });
    }

    @Override
    public void store(List<Event> events) {
        throw new UnsupportedOperationException("A drain does not depend on the way to enqueue");
    }

    @Override
    public void startRelay() {}

    @Override
    public boolean isSettled() throws SQLException {
        return rig.isOutboxEmpty();
    }

    @Override
    public void close() {
        context.close();
    }
}
