package io.rabbitoutbox;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/**
 * Writes messages in the caller's transaction. A relay publishes each one if, and only if, that transaction commits.
 *
 * <p>It is thread-safe. It never commits, rolls back or closes the connection, and takes no other.
 */
public final class Outbox {
    /** The {@linkplain Store#port port} that does the work. Applications do not use it. */
    public interface Port {
        /** See {@link Outbox#enqueue(Connection, List)}. */
        List<String> enqueue(Connection transaction, List<Message> messages) throws SQLException;

        /** See {@link Outbox#cancel}. */
        boolean cancel(Connection transaction, String id) throws SQLException;
    }

    private final Port port;

    private Outbox(Port port) {
        this.port = port;
    }

    /** The outbox in a store. A relay built on the same store object publishes sooner, because it is told of writes. */
    public static Outbox of(Store store) {
        return new Outbox(store.port(Port.class));
    }

    /**
     * Enqueues a message and returns its id. With an ordering key, this waits for other open transactions that have
     * enqueued on that key.
     *
     * @throws IllegalArgumentException before any SQL, naming the field that the broker would refuse; also in a
     *     handler, for a message that would come back to its subscription with the id being handled
     * @throws IllegalStateException if the connection is in auto-commit mode
     * @throws SQLException if the insert fails; roll the transaction back
     */
    public String enqueue(Connection transaction, Message message) throws SQLException {
        return enqueue(transaction, List.of(message)).get(0);
    }

    /**
     * Enqueues messages in the list's order, with few statements, and returns their ids. It checks them all first, and
     * locks their ordering keys in sorted order so that two lists cannot deadlock.
     *
     * @see #enqueue(Connection, Message)
     */
    public List<String> enqueue(Connection transaction, List<Message> messages) throws SQLException {
        return port.enqueue(transaction, messages);
    }

    /**
     * Cancels the scheduled messages with this id, in the caller's transaction. Schedule them with {@link
     * Message#withCancellableDelay} or {@link Message#withDeliverAt}.
     *
     * @return true only if, once the transaction commits, the message will never be published. False if it is unknown,
     *     was never scheduled, is on its way already, or has a delay that waits in the broker.
     * @throws IllegalStateException if the connection is in auto-commit mode
     */
    public boolean cancel(Connection transaction, String id) throws SQLException {
        return port.cancel(transaction, id);
    }
}
