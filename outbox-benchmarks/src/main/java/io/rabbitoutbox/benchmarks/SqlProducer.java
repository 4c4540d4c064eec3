package io.rabbitoutbox.benchmarks;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import org.jdbi.v3.core.Jdbi;

/** Writers that run the library's own statements by hand, on PostgreSQL. They are the limit for an enqueue. */
final class SqlProducer implements Producer {
    private static final String LOCK_AND_INSERT = """
            INSERT INTO outbox_key AS k (ordering_key) VALUES (?) ON CONFLICT (ordering_key)
            DO UPDATE SET used_at = statement_timestamp() WHERE k.used_at < statement_timestamp() - interval '30 s';
            INSERT INTO outbox_message (exchange, routing_key, message_id, ordering_key, content_type, payload, from_library)
            VALUES (?, ?, ?, ?, 'application/json', ?, TRUE)""";

    private final Rig rig;
    private final Jdbi jdbi;

    SqlProducer(Rig rig) {
        this.rig = rig;
        jdbi = Jdbi.create(rig.pool);
        Stores.of(rig);
    }

    @Override
    public void write(Event event) throws Exception {
        if (rig.usesJdbi()) {
            jdbi.useTransaction(handle -> {
                handle.execute(Rig.INSERT_ORDER, (long) event.n());
                enqueue(rig, handle.getConnection(), event);
            });
        } else {
            rig.inTransaction(transaction -> {
                Rig.insertOrder(transaction, event.n());
                enqueue(rig, transaction, event);
            });
        }
    }

    static void enqueue(Rig rig, Connection transaction, Event event) throws SQLException {
        try (PreparedStatement insert = transaction.prepareStatement(LOCK_AND_INSERT)) {
            insert.setString(1, event.key());
            bind(rig, insert, 1, event);
            insert.execute();
        }
    }

    static void bind(Rig rig, PreparedStatement insert, int offset, Event event) throws SQLException {
        insert.setString(offset + 1, Rig.EXCHANGE);
        insert.setString(offset + 2, rig.queues.routingKey(event.n()));
        insert.setString(offset + 3, Event.newId());
        insert.setString(offset + 4, event.key());
        insert.setBytes(offset + 5, event.payload());
    }

    @Override
    public void store(List<Event> events) {
        throw new UnsupportedOperationException("These writers have no relay");
    }

    @Override
    public void startRelay() {
        throw new UnsupportedOperationException("These writers have no relay");
    }

    @Override
    public boolean isSettled() throws SQLException {
        return rig.isOutboxEmpty();
    }

    @Override
    public void close() {}
}
