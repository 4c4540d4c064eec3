package io.rabbitoutbox.subscription;

import io.rabbitoutbox.Store;
import io.rabbitoutbox.enqueue.Transactions;
import io.rabbitoutbox.observe.SubscriptionMeters;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.runtime.ThreadScheduler;
import io.rabbitoutbox.spi.StorePorts;
import io.rabbitoutbox.spi.Subscriber;
import io.rabbitoutbox.subscription.receive.MessageReader;
import io.rabbitoutbox.text.Text;
import io.rabbitoutbox.validation.Problems;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Drops duplicates inside a listener or HTTP handler that you already have. It is thread-safe. From its first use until
 * it is closed or garbage-collected, ids whose retention has passed are purged in the background.
 */
public final class Inbox implements AutoCloseable {
    static final Duration DEFAULT_RETENTION = Duration.ofDays(7);

    /** Work that must take effect once. */
    @FunctionalInterface
    public interface Work<E extends Exception> {
        /** Does the work on the transaction that was passed to the inbox. */
        void run() throws E;
    }

    private final StorePorts store;
    private final Subscriber subscriber;
    private final SubscriptionMeters meters;
    private @Nullable StorePolls purge;
    private boolean closed;

    private Inbox(StorePorts store, Subscriber subscriber) {
        this.store = store;
        this.subscriber = subscriber;
        this.meters = new SubscriptionMeters(store, subscriber.name(), false);
    }

    /**
     * An inbox that remembers ids for 7 days. The name must stay the same. Each name has its own ids, which it
     * shares with a subscription of that name.
     */
    public static Inbox of(String name, Store store) {
        return of(name, store, DEFAULT_RETENTION);
    }

    /** An inbox that remembers ids for the given time, which must outlast your sender's retries. */
    public static Inbox of(String name, Store store, Duration retention) {
        new Problems("Inbox " + Text.quote(name))
                .checkName(name, false)
                .checkBrokerTime("retention", retention)
                .throwIfAny();
        return new Inbox(store.port(StorePorts.class), new Subscriber(name, retention));
    }

    /**
     * Records the id in your transaction and runs the work, unless the id is recorded already. A concurrent duplicate
     * waits for your transaction to end. Commit, and only then acknowledge; if this throws, roll back. Work whose SQL commits
     * by itself counts as done only if it returns and you commit; otherwise the next call runs all of it again.
     *
     * @return false for a duplicate, whose work was not run
     * @throws IllegalStateException if the connection is in auto-commit mode
     * @throws SQLException also if the work swallowed an SQL error that spoiled the transaction
     */
    public <E extends Exception> boolean runOnce(Connection transaction, String id, Work<E> work)
            throws SQLException, E {
        if (!MessageReader.isUsableId(id)) {
            throw new IllegalArgumentException("The id is missing, empty or not text, so duplicates cannot be told");
        }
        Transactions.require(transaction);
        startPurging();
        if (!store.inbox().<E>runOnce(transaction, subscriber, id, work::run)) {
            meters.duplicates(1);
            return false;
        }
        meters.handled(1);
        return true;
    }

    /** Stops purging. */
    @Override
    public synchronized void close() {
        if (purge != null && !closed) {
            purge.release(this, Deadline.after(Duration.ofSeconds(2)));
        }
        closed = true;
    }

    private synchronized void startPurging() {
        if (purge == null && !closed) {
            purge = StorePolls.acquire(store, ThreadScheduler.SHARED, this);
        }
    }
}
