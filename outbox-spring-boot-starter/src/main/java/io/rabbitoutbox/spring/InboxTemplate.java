package io.rabbitoutbox.spring;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.Store;
import io.rabbitoutbox.spring.transaction.OpenTransaction;
import io.rabbitoutbox.spring.transaction.OutboxDataSource;
import io.rabbitoutbox.subscription.Inbox;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * The {@link Inbox} for Spring's transactions: it drops duplicates inside a {@code @RabbitListener} or a controller that
 * you already have. It refuses the same transactions as {@link OutboxTemplate}, and is thread-safe.
 */
public class InboxTemplate implements AutoCloseable {
    private final Store store;
    private final OutboxDataSource dataSource;
    private final @Nullable Duration retention;
    private final Map<String, Inbox> inboxes = new ConcurrentHashMap<>();

    /** The inboxes in a store, whose tables are in the given DataSource. Null is the default retention. */
    public InboxTemplate(Store store, DataSource dataSource, @Nullable Duration retention) {
        this.store = store;
        this.dataSource = new OutboxDataSource(dataSource);
        this.retention = retention;
    }

    /**
     * Records the id in the current transaction and runs the work, unless the id is recorded already. If the work throws,
     * the transaction can only roll back.
     *
     * @param name a constant, as for {@link Inbox#of}
     * @return false for a duplicate, whose work was not run
     */
    public <E extends Exception> boolean runOnce(String name, String id, Inbox.Work<E> work) throws E {
        Connection transaction = dataSource.transaction();
        OpenTransaction open = requireNonNull(OpenTransaction.current());
        Inbox inbox = inboxes.computeIfAbsent(
                name, absent -> retention == null ? Inbox.of(name, store) : Inbox.of(name, store, retention));
        try {
            return inbox.runOnce(transaction, id, () -> {
                try {
                    work.run();
                } catch (Exception e) {
                    // Spring commits after a checked exception, which would record the id of work that failed.
                    open.setRollbackOnly();
                    throw e;
                }
            });
        } catch (SQLException e) {
            throw OutboxDataSource.translate("Recording a message id", e);
        }
    }

    /** Stops purging old ids. */
    @Override
    public void close() {
        inboxes.values().forEach(Inbox::close);
    }
}
