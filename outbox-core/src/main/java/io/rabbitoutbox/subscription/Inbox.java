package io.rabbitoutbox.subscription;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Store;
import io.rabbitoutbox.enqueue.Transactions;
import io.rabbitoutbox.observe.SubscriptionMeters;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.runtime.ThreadScheduler;
import io.rabbitoutbox.spi.store.InboxBusy;
import io.rabbitoutbox.spi.store.InboxStore;
import io.rabbitoutbox.spi.store.StorePorts;
import io.rabbitoutbox.spi.store.Subscriber;
import io.rabbitoutbox.subscription.receive.MessageReader;
import io.rabbitoutbox.text.Text;
import io.rabbitoutbox.validation.Problems;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;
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

    /** Work that must take effect once, and whose result each repeat is given. */
    @FunctionalInterface
    public interface Call<T, E extends Exception> {
        /** Does the work on the transaction that was passed to the inbox. The result must not be null. */
        T call() throws E;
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

    /**
     * Runs a request once for its idempotency key, and returns the result of that run to each repeat within the
     * retention. The key and the result commit with your transaction, so a request that rolls back leaves nothing. To
     * have an error repeated, return it as the result. A repeat waits a second or two for a request that is running.
     *
     * @param client who sent the request, as you have authenticated it. Each has its own keys, so none can get another's result.
     * @param key as the client sent it
     * @param request all that makes two requests the same, such as the path and the body. Only a digest is kept.
     * @param codec keeps the result. The first call too returns what it decodes, so all get the same.
     * @throws RequestRefused if the key is missing or another request's, or its request is still running
     * @throws IllegalArgumentException if the result does not survive the codec, or is over {@code maxPayloadBytes}
     * @see #runOnce(Connection, String, Work)
     */
    public <T, E extends Exception> T runOnce(
            Connection transaction,
            String client,
            @Nullable String key,
            byte[] request,
            Codec<T> codec,
            Call<T, E> work)
            throws SQLException, E {
        if (!MessageReader.isUsableId(key)) {
            throw RequestRefused.noKey();
        }
        Transactions.require(transaction);
        startPurging();
        String digest = Text.digest(request);
        AtomicReference<@Nullable T> own = new AtomicReference<>();
        InboxStore.Answer answer;
        try {
            answer = store.inbox()
                    .<E>answerOnce(transaction, subscriber, client.length() + ":" + client + ":" + key, () -> {
                        byte[] result = encode(requireNonNull(work.call(), "the result"), codec);
                        own.set(decode(result, codec));
                        return new InboxStore.Answer(digest, result);
                    });
        } catch (InboxBusy e) {
            throw RequestRefused.stillRunning(e);
        }
        T result = own.get();
        if (result != null) {
            meters.handled(1);
            return result;
        } else if (!answer.request().equals(digest)) {
            throw RequestRefused.keyIsUsed();
        }
        meters.duplicates(1);
        return decode(answer.result(), codec);
    }

    /** Stops purging. */
    @Override
    public synchronized void close() {
        if (purge != null && !closed) {
            purge.release(this, Deadline.after(Duration.ofSeconds(2)));
        }
        closed = true;
    }

    private <T> byte[] encode(T result, Codec<T> codec) {
        try {
            byte[] bytes = codec.encode(result);
            if (bytes.length > store.maxPayloadBytes()) {
                throw new IllegalArgumentException("The result is " + bytes.length + " bytes; the limit is "
                        + store.maxPayloadBytes() + " (maxPayloadBytes)");
            }
            return bytes;
        } catch (IOException e) {
            throw new IllegalArgumentException("The result cannot be encoded", e);
        }
    }

    private static <T> T decode(byte[] result, Codec<T> codec) {
        try {
            return requireNonNull(codec.decode(result), "the decoded result");
        } catch (IOException e) {
            throw new IllegalArgumentException("The result cannot be decoded", e);
        }
    }

    private synchronized void startPurging() {
        if (purge == null && !closed) {
            purge = StorePolls.acquire(store, ThreadScheduler.SHARED, this);
        }
    }
}
