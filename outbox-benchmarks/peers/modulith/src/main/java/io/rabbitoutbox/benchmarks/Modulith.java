package io.rabbitoutbox.benchmarks;

import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.modulith.events.IncompleteEventPublications;
import org.springframework.scheduling.annotation.Async;
import org.springframework.transaction.event.TransactionalEventListener;
import org.springframework.transaction.support.TransactionTemplate;

/** Spring Modulith: delete on completion, 8 threads, and a listener that waits for the confirm. It promises no order. */
final class Modulith implements Producer {
    private static final int THREADS = 8;

    @EnableAutoConfiguration
    @Import(Externalizer.class)
    static class Application {}

    /** Stands in for Modulith's AMQP module, which by default waits for no confirm. */
    static class Externalizer {
        private final ConfirmingSender sender;

        Externalizer(ConfirmingSender sender) {
            this.sender = sender;
        }

        /** Publishes an event after its transaction. */
        @Async("workers")
        @TransactionalEventListener
        public void on(Event event) {
            sender.send(event);
        }
    }

    private final Rig rig;
    private final ConfirmingSender sender;
    private final ExecutorService workers = Executors.newFixedThreadPool(THREADS);
    private final ConfigurableApplicationContext context;
    private final TransactionTemplate transactions;
    private final JdbcTemplate jdbc;
    private volatile boolean relaying;
    private boolean hasBacklog;

    Modulith(Rig rig) throws Exception {
        this.rig = rig;
        sender = new ConfirmingSender(rig);
        // A backlog is what was stored and never run.
        Executor gate = work -> {
            if (relaying) {
                workers.execute(work);
            }
        };
        context = new SpringApplicationBuilder(Application.class)
                .initializers(starting -> {
                    starting.getBeanFactory().registerSingleton("dataSource", rig.pool);
                    starting.getBeanFactory().registerSingleton("sender", sender);
                    starting.getBeanFactory().registerSingleton("workers", gate);
                })
                .properties(
                        "spring.main.banner-mode=off",
                        "spring.modulith.events.jdbc.schema-initialization.enabled=true",
                        "spring.modulith.events.completion-mode=delete")
                .run();
        transactions = context.getBean(TransactionTemplate.class);
        jdbc = context.getBean(JdbcTemplate.class);
    }

    @Override
    public void write(Event event) {
        transactions.executeWithoutResult(status -> {
            jdbc.update(Rig.INSERT_ORDER, (long) event.n());
            context.publishEvent(event);
        });
    }

    @Override
    public void store(List<Event> events) {
        hasBacklog = true;
        transactions.executeWithoutResult(status -> events.forEach(context::publishEvent));
    }

    @Override
    public void startRelay() {
        relaying = true;
        if (hasBacklog) {
            IncompleteEventPublications backlog = context.getBean(IncompleteEventPublications.class);
            new Thread(() -> backlog.resubmitIncompletePublications(publication -> true), "resubmitter").start();
        }
    }

    @Override
    public boolean isSettled() throws SQLException {
        return rig.hasNo("event_publication");
    }

    @Override
    public void close() throws IOException {
        workers.shutdown();
        context.close();
        sender.close();
    }
}
