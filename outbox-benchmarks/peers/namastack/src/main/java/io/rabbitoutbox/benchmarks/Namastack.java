package io.rabbitoutbox.benchmarks;

import io.namastack.outbox.Outbox;
import io.namastack.outbox.handler.OutboxRecordMetadata;
import io.namastack.outbox.handler.OutboxTypedHandler;
import jakarta.persistence.EntityManager;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntConsumer;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.hibernate.autoconfigure.HibernateJpaAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.support.TransactionTemplate;

/** Namastack Outbox: batches of 1,000, a poll every 10 ms, 12 threads, and a handler that waits for the confirm. */
final class Namastack implements Producer {
    @EnableAutoConfiguration
    @Import(Handler.class)
    static class Application {}

    /** It waits at a gate while a backlog is stored, because the library's scheduler cannot be started later. */
    static class Handler implements OutboxTypedHandler<Event> {
        private final ConfirmingSender sender;
        private final CompletableFuture<Boolean> gate = new CompletableFuture<>();

        Handler(ConfirmingSender sender) {
            this.sender = sender;
        }

        @Override
        public void handle(Event event, OutboxRecordMetadata metadata) {
            gate.join();
            sender.send(event);
        }
    }

    private final Rig rig;
    private final ConfirmingSender sender;
    private final ConfigurableApplicationContext context;
    private final TransactionTemplate transactions;
    private final IntConsumer insertOrder;
    private final Outbox outbox;

    Namastack(Rig rig) throws Exception {
        this.rig = rig;
        sender = new ConfirmingSender(rig);
        boolean jpa = rig.settings.is("jpa");
        context = new SpringApplicationBuilder(Application.class)
                .initializers(starting -> {
                    starting.getBeanFactory().registerSingleton("dataSource", rig.pool);
                    starting.getBeanFactory().registerSingleton("sender", sender);
                })
                .properties(
                        "spring.main.banner-mode=off",
                        "spring.data.jpa.repositories.enabled=false",
                        "spring.autoconfigure.exclude=" + (jpa ? "" : HibernateJpaAutoConfiguration.class.getName()),
                        "namastack.outbox.polling.batch-size=1000",
                        "namastack.outbox.polling.fixed.interval=10ms",
                        "namastack.outbox.processing.executor-core-pool-size=12",
                        "namastack.outbox.processing.executor-max-pool-size=12",
                        "namastack.outbox.processing.delete-completed-records=true")
                .run();
        transactions = context.getBean(TransactionTemplate.class);
        if (jpa) {
            EntityManager entities = context.getBean(EntityManager.class);
            insertOrder = n -> entities.persist(Order.of(n));
        } else {
            JdbcTemplate jdbc = context.getBean(JdbcTemplate.class);
            insertOrder = n -> jdbc.update(Rig.INSERT_ORDER, (long) n);
        }
        outbox = context.getBean(Outbox.class);
    }

    @Override
    public void write(Event event) {
        transactions.executeWithoutResult(status -> {
            insertOrder.accept(event.n());
            schedule(event);
        });
    }

    @Override
    public void store(List<Event> events) {
        transactions.executeWithoutResult(status -> events.forEach(this::schedule));
    }

    private void schedule(Event event) {
        outbox.schedule(event, Objects.requireNonNull(event.key()));
    }

    @Override
    public void startRelay() {
        context.getBean(Handler.class).gate.complete(true);
    }

    @Override
    public boolean isSettled() throws SQLException {
        return rig.hasNo("outbox_record");
    }

    @Override
    public void close() throws IOException {
        context.close();
        sender.close();
    }
}
