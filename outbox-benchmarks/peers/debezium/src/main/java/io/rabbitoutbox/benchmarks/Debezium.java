package io.rabbitoutbox.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.debezium.embedded.Connect;
import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import java.net.URI;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.Properties;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.connect.source.SourceRecord;

/** Debezium embedded: pgoutput, the outbox router, and one wait for confirms in each batch. It deletes no rows. */
final class Debezium implements Producer {
    private static final String INSERT = "INSERT INTO outbox VALUES (?, 'order', ?, 'placed', ?)";

    private final Rig rig;
    private final ConfirmingSender sender;
    private final DebeziumEngine<ChangeEvent<SourceRecord, SourceRecord>> engine;
    private final Thread runner;
    private final AtomicLong unconfirmed = new AtomicLong();

    Debezium(Rig rig) throws Exception {
        this.rig = rig;
        sender = new ConfirmingSender(rig);
        URI database = URI.create(rig.settings.text("jdbc").substring("jdbc:".length()));
        String name = database.getPath().substring(1);
        rig.execute(
                "CREATE TABLE outbox (id uuid PRIMARY KEY, aggregatetype text, aggregateid text, type text, payload text)",
                "CREATE PUBLICATION dbz_publication FOR TABLE outbox",
                "SELECT pg_create_logical_replication_slot('" + name + "', 'pgoutput')");
        Properties properties = new Properties();
        properties.putAll(Settings.parse("""
                name=bench
                topic.prefix=bench
                connector.class=io.debezium.connector.postgresql.PostgresConnector
                offset.storage=org.apache.kafka.connect.storage.MemoryOffsetBackingStore
                plugin.name=pgoutput
                snapshot.mode=no_data
                table.include.list=public.outbox
                transforms=outbox
                transforms.outbox.type=io.debezium.transforms.outbox.EventRouter
                """)
                .with("poll.interval.ms", rig.settings.number("pollMillis", 5))
                .with("slot.name", name)
                .with("database.hostname", database.getHost())
                .with("database.port", database.getPort())
                .with("database.dbname", name)
                .with("database.user", rig.settings.text("user"))
                .with("database.password", rig.settings.text("password"))
                .values());
        engine = DebeziumEngine.create(Connect.class)
                .using(properties)
                .notifying(this::publish)
                .build();
        runner = new Thread(engine, "debezium");
    }

    private void publish(
            List<ChangeEvent<SourceRecord, SourceRecord>> batch,
            DebeziumEngine.RecordCommitter<ChangeEvent<SourceRecord, SourceRecord>> committer)
            throws InterruptedException {
        for (ChangeEvent<SourceRecord, SourceRecord> change : batch) {
            String json = (String) change.value().value();
            sender.publish(new Event(
                    Event.numberIn(json.getBytes(UTF_8)),
                    (String) change.value().key(),
                    json));
        }
        sender.awaitConfirms();
        for (ChangeEvent<SourceRecord, SourceRecord> change : batch) {
            committer.markProcessed(change);
        }
        committer.markBatchFinished();
        unconfirmed.addAndGet(-batch.size());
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
        unconfirmed.addAndGet(events.size());
        try (PreparedStatement insert = transaction.prepareStatement(INSERT)) {
            for (Event event : events) {
                insert.setObject(1, UUID.randomUUID());
                insert.setString(2, event.key());
                insert.setString(3, event.json());
                insert.addBatch();
            }
            insert.executeBatch();
        }
    }

    @Override
    public void startRelay() {
        runner.start();
    }

    @Override
    public boolean isSettled() {
        return unconfirmed.get() <= 0;
    }

    @Override
    public void close() throws Exception {
        engine.close();
        runner.join();
        sender.close();
        // A database cannot be dropped while its slot is in use.
        Progress.await("a free slot", () -> rig.hasNo("pg_replication_slots WHERE active"));
    }
}
