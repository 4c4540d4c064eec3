package io.rabbitoutbox.benchmarks;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writers in another language, which insert a row and leave its key's lock to the trigger. The sidecar's jar relays. */
final class SidecarProducer implements Producer {
    private static final String INSERT = """
            INSERT INTO outbox_message (exchange, routing_key, message_id, ordering_key, content_type, payload)
            VALUES (?, ?, ?, ?, 'application/json', ?)""";

    private final Rig rig;
    private @Nullable Sidecar sidecar;

    SidecarProducer(Rig rig) {
        this.rig = rig;
        if (!Sidecar.isOn(rig)) {
            Stores.of(rig);
        }
    }

    @Override
    public void write(Event event) throws Exception {
        rig.inTransaction(transaction -> {
            Rig.insertOrder(transaction, event.n());
            insert(transaction, List.of(event));
        });
    }

    @Override
    public void store(List<Event> events) throws Exception {
        rig.inTransaction(transaction -> insert(transaction, events));
    }

    private void insert(Connection transaction, List<Event> events) throws SQLException {
        try (PreparedStatement insert = transaction.prepareStatement(INSERT)) {
            for (Event event : events) {
                SqlProducer.bind(rig, insert, 0, event);
                insert.addBatch();
            }
            insert.executeBatch();
        }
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
