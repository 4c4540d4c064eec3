package io.rabbitoutbox.enqueue;

import static java.util.Objects.requireNonNull;

import io.micrometer.core.instrument.Counter;
import io.micrometer.observation.Observation;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.Outbox;
import io.rabbitoutbox.observe.Meters;
import io.rabbitoutbox.observe.Tracing;
import io.rabbitoutbox.spi.Outgoing;
import io.rabbitoutbox.spi.StorePorts;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Checks messages, gives them their ids and trace headers, and writes them in the caller's transaction. */
public final class Enqueuer implements Outbox.Port {
    private final StorePorts store;
    private final Counter enqueued;
    private final Tracing tracing;

    public Enqueuer(StorePorts store) {
        this.store = store;
        this.enqueued = new Meters(store).counter("enqueued");
        this.tracing = new Tracing(store.observations(), store.name());
    }

    @Override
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
            rows.add(new Outgoing(message.withId(id), message.brokerDelay()));
            ids.add(id);
        }
        if (!rows.isEmpty()) {
            store.outbox().insert(transaction, rows);
            enqueued.increment(rows.size());
            store.wakeups().enqueued();
        }
        return Collections.unmodifiableList(ids);
    }

    @Override
    public boolean cancel(Connection transaction, String id) throws SQLException {
        Transactions.require(transaction);
        return store.outbox().cancel(transaction, requireNonNull(id, "id"));
    }

    private void check(Message message, String id, int index) {
        try {
            MessageLimits.check(message, store.maxPayloadBytes());
            EnqueueCheck.apply(message, id);
        } catch (IllegalArgumentException e) {
            throw index < 0 ? e : new IllegalArgumentException("At index " + index + ": " + e.getMessage(), e);
        }
    }
}
