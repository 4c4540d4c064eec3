package io.rabbitoutbox.enqueue;

import static java.util.Objects.requireNonNull;

import io.micrometer.core.instrument.Counter;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.Outbox;
import io.rabbitoutbox.intercept.HandlerScope;
import io.rabbitoutbox.intercept.Interceptors;
import io.rabbitoutbox.observe.Meters;
import io.rabbitoutbox.spi.Outgoing;
import io.rabbitoutbox.spi.store.StorePorts;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Checks messages, gives them their ids, and writes them in the caller's transaction. */
public final class Enqueuer implements Outbox.Port {
    private final StorePorts store;
    private final Counter enqueued;
    private final Interceptors interceptors;

    public Enqueuer(StorePorts store) {
        this.store = store;
        this.enqueued = new Meters(store).counter("enqueued");
        this.interceptors = new Interceptors(store);
    }

    @Override
    public List<String> enqueue(Connection transaction, List<Message> messages) throws SQLException {
        Transactions.require(transaction);
        List<String> ids = new ArrayList<>(messages.size());
        List<Message> complete = new ArrayList<>(messages.size());
        messages.forEach(message -> complete.add(HandlerScope.inherit(withId(message))));
        interceptors.aroundEnqueue(
                Collections.unmodifiableList(complete), changed -> insert(transaction, changed, ids));
        return Collections.unmodifiableList(ids);
    }

    private void insert(Connection transaction, List<Message> messages, List<String> ids) throws SQLException {
        List<Outgoing> rows = new ArrayList<>(messages.size());
        for (Message changed : messages) {
            Message message = withId(changed);
            check(message, messages.size() > 1 ? rows.size() : -1);
            rows.add(new Outgoing(message, message.brokerDelay()));
            ids.add(requireNonNull(message.id()));
        }
        if (!rows.isEmpty()) {
            store.outbox().insert(transaction, rows);
            enqueued.increment(rows.size());
            store.wakeups().enqueued();
        }
    }

    private static Message withId(Message message) {
        return message.id() == null ? message.withId(MessageIds.next()) : message;
    }

    @Override
    public boolean cancel(Connection transaction, String id) throws SQLException {
        Transactions.require(transaction);
        return store.outbox().cancel(transaction, requireNonNull(id, "id"));
    }

    private void check(Message message, int index) {
        try {
            MessageLimits.check(message, store.maxPayloadBytes());
            HandlerScope.check(message);
        } catch (IllegalArgumentException e) {
            throw index < 0 ? e : new IllegalArgumentException("At index " + index + ": " + e.getMessage(), e);
        }
    }
}
