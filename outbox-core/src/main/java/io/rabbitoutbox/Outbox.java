package io.rabbitoutbox;

import io.rabbitoutbox.text.Text;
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
    private final EventTypes types;

    private Outbox(Port port, EventTypes types) {
        this.port = port;
        this.types = types;
    }

    /** The outbox in a store. A relay built on the same store object publishes sooner, because it is told of writes. */
    public static Outbox of(Store store) {
        return new Outbox(store.port(Port.class), new EventTypes(List.of()));
    }

    /**
     * The same outbox, which also takes the bare events of these types, and of no others.
     *
     * @throws IllegalArgumentException if a type's codec has no {@linkplain Codec#payloadClass payload class}
     */
    public Outbox withTypes(MessageType<?>... types) {
        return new Outbox(port, new EventTypes(List.of(types)));
    }

    /**
     * Makes the message of an event, by the {@linkplain #withTypes type} of its class or else of its nearest supertype.
     * A message is returned as it is.
     *
     * @throws IllegalArgumentException unless there is exactly one such type
     */
    public Message message(Object event) {
        return event instanceof Message message ? message : types.message(event);
    }

    /**
     * Enqueues the {@linkplain #message message of an event}, and returns its id.
     *
     * @see #enqueue(Connection, Message)
     */
    public String enqueue(Connection transaction, Object event) throws SQLException {
        return enqueue(transaction, message(event));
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
        for (Message message : messages) {
            if (message.hasPatternForKey()) {
                throw new IllegalArgumentException("routingKey would be the pattern " + Text.quote(message.routingKey())
                        + ". Give its type withRoutingKey, or the message withDestination.");
            }
        }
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
