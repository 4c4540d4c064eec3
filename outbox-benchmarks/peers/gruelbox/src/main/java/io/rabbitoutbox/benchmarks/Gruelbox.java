package io.rabbitoutbox.benchmarks;

import com.gruelbox.transactionoutbox.Dialect;
import com.gruelbox.transactionoutbox.Instantiator;
import com.gruelbox.transactionoutbox.Persistor;
import com.gruelbox.transactionoutbox.Submitter;
import com.gruelbox.transactionoutbox.TransactionManager;
import com.gruelbox.transactionoutbox.TransactionOutbox;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Gruelbox's transaction-outbox: 6 threads, and a task that waits for the confirm. It promises no order. */
final class Gruelbox implements Producer {
    private static final int THREADS = 6;

    /** The call that the outbox stores. */
    public interface Task {
        /** Publishes an event. */
        void send(int n, @Nullable String key, String json);
    }

    private final Rig rig;
    private final ConfirmingSender sender;
    private final TransactionManager transactions;
    private final TransactionOutbox outbox;
    private final ExecutorService workers = Executors.newFixedThreadPool(THREADS);
    private final Thread flusher = new Thread(this::flush, "flusher");
    private volatile boolean relaying;

    Gruelbox(Rig rig) throws Exception {
        this.rig = rig;
        sender = new ConfirmingSender(rig);
        transactions = TransactionManager.fromDataSource(rig.pool);
        Task task = (n, key, json) -> sender.send(new Event(n, key, json));
        outbox = TransactionOutbox.builder()
                .transactionManager(transactions)
                .persistor(Persistor.forDialect(Dialect.POSTGRESQL_9))
                .instantiator(Instantiator.using(type -> task))
                // A backlog is what an earlier process stored and never ran, and whose next attempt is now due.
                .clockProvider(() -> Clock.offset(Clock.systemUTC(), Duration.ofHours(relaying ? 0 : -1)))
                .submitter(Submitter.withExecutor(work -> {
                    if (relaying) {
                        workers.execute(work);
                    }
                }))
                .build();
    }

    @Override
    public void write(Event event) throws SQLException {
        transactions.inTransactionThrows(transaction -> {
            Rig.insertOrder(transaction.connection(), event.n());
            schedule(event);
        });
    }

    @Override
    public void store(List<Event> events) {
        transactions.inTransaction(() -> events.forEach(this::schedule));
    }

    private void schedule(Event event) {
        outbox.schedule(Task.class).send(event.n(), event.key(), event.json());
    }

    @Override
    public void startRelay() {
        relaying = true;
        flusher.start();
    }

    private void flush() {
        while (relaying) {
            if (!outbox.flush()) {
                LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(1));
            }
        }
    }

    @Override
    public boolean isSettled() throws SQLException {
        return rig.hasNo("txno_outbox");
    }

    @Override
    public void close() throws Exception {
        relaying = false;
        LockSupport.unpark(flusher);
        flusher.join();
        workers.shutdown();
        sender.close();
    }
}
