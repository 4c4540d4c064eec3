package io.rabbitoutbox.benchmarks;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import org.jdbi.v3.core.Jdbi;

/** Writers that run the library's own statements by hand. They are the limit for an enqueue. */
final class SqlProducer implements Producer {
    private static final String INSERT = """
            INSERT INTO outbox_message (exchange, routing_key, message_id, ordering_key, content_type, payload, from_library)
            VALUES (?, ?, ?, ?, 'application/json', ?, TRUE)""";
    private static final String POSTGRES_LOCK_AND_INSERT = """
            INSERT INTO outbox_key AS k (ordering_key) VALUES (?) ON CONFLICT (ordering_key)
            DO UPDATE SET used_at = statement_timestamp() WHERE k.used_at < statement_timestamp() - interval '30 s';
            """ + INSERT;
    private static final String MYSQL_LOCK =
            "INSERT INTO outbox_key (ordering_key) VALUES (?) ON DUPLICATE KEY UPDATE used_at = UTC_TIMESTAMP(6)";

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
        if (rig.isOnPostgres()) {
            try (PreparedStatement both = transaction.prepareStatement(POSTGRES_LOCK_AND_INSERT)) {
                both.setString(1, event.key());
                bind(rig, both, 1, event);
                both.execute();
            }
            return;
        }
        try (PreparedStatement lock = transaction.prepareStatement(MYSQL_LOCK);
                PreparedStatement insert = transaction.prepareStatement(INSERT)) {
            lock.setString(1, event.key());
            lock.executeUpdate();
            bind(rig, insert, 0, event);
            insert.executeUpdate();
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
