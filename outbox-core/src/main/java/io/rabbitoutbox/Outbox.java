package io.rabbitoutbox;

import static java.util.Objects.requireNonNull;

import io.micrometer.core.instrument.Counter;
import io.micrometer.observation.Observation;
import io.rabbitoutbox.internal.EnqueueCheck;
import io.rabbitoutbox.internal.Limits;
import io.rabbitoutbox.internal.MessageIds;
import io.rabbitoutbox.internal.Meters;
import io.rabbitoutbox.internal.Tracing;
import io.rabbitoutbox.internal.Transactions;
import io.rabbitoutbox.spi.Outgoing;
import io.rabbitoutbox.spi.StorePorts;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Writes messages in the caller's transaction. A relay publishes each one if, and only if, that transaction commits.
 *
 * <p>It is thread-safe. It never commits, rolls back or closes the connection, and takes no other.
 */
public final class Outbox {
    private final StorePorts store;
    private final Counter enqueued;
    private final Tracing tracing;

    private Outbox(StorePorts store) {
        this.store = store;
        this.enqueued = new Meters(store).counter("enqueued");
        this.tracing = new Tracing(store.observations(), store.name());
    }

    /** The outbox in a store. A relay built on the same store object publishes sooner, because it is told of writes. */
    public static Outbox of(Store store) {
        return new Outbox(store.ports());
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
        Transactions.require(transaction);
        Map<String, String> trace = new HashMap<>();
        Observation observation = tracing.enqueue(trace).start();
        try (Observation.Scope scope = observation.openScope()) {
            return insert(transaction, messages, trace);
        } catch (SQLException | RuntimeException e) {
            observation.error(e);
            throw e;
        } finally {
            observation.stop();
        }
    }

    private List<String> insert(Connection transaction, List<Message> messages, Map<String, String> trace)
            throws SQLException {
        List<Outgoing> rows = new ArrayList<>(messages.size());
        List<String> ids = new ArrayList<>(messages.size());
        for (Message given : messages) {
            Message message = given;
            for (Map.Entry<String, String> header : trace.entrySet()) {
                message = message.withHeader(header.getKey(), header.getValue());
            }
            String id = message.id() == null ? MessageIds.next() : message.id();
            check(message, id, messages.size() > 1 ? rows.size() : -1);
            rows.add(new Outgoing(message.withId(id), message.rung()));
            ids.add(id);
        }
        if (!rows.isEmpty()) {
            store.outbox().insert(transaction, rows);
            enqueued.increment(rows.size());
            store.wakeups().enqueued();
        }
        return Collections.unmodifiableList(ids);
    }

    /**
     * Cancels the scheduled messages with this id, in the caller's transaction.
     *
     * @return true only if, once the transaction commits, the message will never be published. False if it is unknown,
     *     was never scheduled, is on its way already, or has a delay that waits in the broker.
     * @throws IllegalStateException if the connection is in auto-commit mode
     */
    public boolean cancel(Connection transaction, String id) throws SQLException {
        Transactions.require(transaction);
        return store.outbox().cancel(transaction, requireNonNull(id, "id"));
    }

    private void check(Message message, String id, int index) {
        try {
            Limits.check(message, store.maxPayloadBytes());
            EnqueueCheck.apply(message, id);
        } catch (IllegalArgumentException e) {
            throw index < 0 ? e : new IllegalArgumentException("At index " + index + ": " + e.getMessage(), e);
        }
    }
}
