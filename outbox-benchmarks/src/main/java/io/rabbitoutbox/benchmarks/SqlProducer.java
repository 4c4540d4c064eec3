package io.rabbitoutbox.benchmarks;

import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writers that run the library's statements by hand. The relay, if one is started, is the sidecar's jar. */
final class SqlProducer implements Producer {
    private static final String POSTGRES_LOCK = """
            INSERT INTO outbox_key AS k (ordering_key) VALUES (?) ON CONFLICT (ordering_key)
            DO UPDATE SET used_at = statement_timestamp() WHERE k.used_at < statement_timestamp() - interval '30 s';
            """;
    private static final String MARIADB_LOCK = """
            INSERT INTO outbox_key (ordering_key) VALUES (?) ON DUPLICATE KEY
            UPDATE used_at = IF(used_at < UTC_TIMESTAMP(6) - INTERVAL 30 SECOND, UTC_TIMESTAMP(6), used_at)""";
    private static final String INSERT = """
            INSERT INTO outbox_message (exchange, routing_key, message_id, ordering_key, content_type, payload)
            VALUES (?, ?, ?, ?, 'application/json', ?)""";

    private final Rig rig;
    private @Nullable Sidecar sidecar;

    SqlProducer(Rig rig) {
        this.rig = rig;
        if (!Sidecar.isOn(rig)) {
            Stores.of(rig);
        }
    }

    @Override
    public void write(Event event) throws Exception {
        rig.inTransaction(transaction -> {
            Rig.insertOrder(transaction, event.n());
            // PostgreSQL takes both statements in one round trip.
            boolean together = rig.isOnPostgres();
            if (!together) {
                try (PreparedStatement lock = transaction.prepareStatement(MARIADB_LOCK)) {
                    lock.setString(1, event.key());
                    lock.execute();
                }
            }
            try (PreparedStatement insert = transaction.prepareStatement(together ? POSTGRES_LOCK + INSERT : INSERT)) {
                if (together) {
                    insert.setString(1, event.key());
                }
                bind(insert, together ? 1 : 0, event);
                insert.execute();
            }
        });
    }

    @Override
    public void store(List<Event> events) throws Exception {
        rig.inTransaction(transaction -> {
            try (PreparedStatement insert = transaction.prepareStatement(INSERT)) {
                for (Event event : events) {
                    bind(insert, 0, event);
                    insert.addBatch();
                }
                insert.executeBatch();
            }
        });
    }

    private void bind(PreparedStatement insert, int offset, Event event) throws SQLException {
        insert.setString(offset + 1, Rig.EXCHANGE);
        insert.setString(offset + 2, rig.queues.routingKey(event.n()));
        insert.setString(offset + 3, Event.newId());
        insert.setString(offset + 4, event.key());
        insert.setBytes(offset + 5, event.payload());
    }

    @Override
    public void startRelay() throws Exception {
        sidecar = Sidecar.resume(rig);
    }

    @Override
    public boolean isSettled() throws SQLException {
        return rig.isOutboxEmpty();
    }

    @Override
    public void close() throws Exception {
        if (sidecar != null) {
            sidecar.pause();
        }
    }
}
