package io.rabbitoutbox.testkit;

import static java.time.Duration.ofMinutes;

import com.zaxxer.hikari.HikariDataSource;
import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.jdbc.JdbiOutbox;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.topology.Exchange;
import java.util.ArrayList;
import java.util.List;
import org.jdbi.v3.core.Jdbi;

/** A service with a migrated database and a kit. */
final class Fixture implements AutoCloseable {
    record Note(String text) {}

    static final Exchange NOTES = Exchange.topic("notes").withDelays(ofMinutes(30));
    static final MessageType<Note> WRITTEN = MessageType.of(NOTES, "note.written", Codec.json(Note.class));
    static final MessageType<Note> ERASED = MessageType.of(NOTES, "note.erased", Codec.json(Note.class));

    final OutboxTestKit kit = OutboxTestKit.create();
    final List<String> handled = new ArrayList<>();
    final HikariDataSource pool = new HikariDataSource();
    final JdbcStore store;
    private final Database database;

    Fixture(Database database) {
        this.database = database;
        pool.setJdbcUrl(database.jdbcUrl());
        pool.setUsername(database.user());
        pool.setPassword(database.password());
        pool.setMaximumPoolSize(3);
        store = JdbcStore.of(pool).migrate();
    }

    static Message written(String text) {
        return WRITTEN.message(new Note(text));
    }

    Relay.Builder relay() {
        return Relay.builder(store, kit.broker()).declare(NOTES);
    }

    Subscription.Builder subscription(String name) {
        return Subscription.builder(name, store, kit.broker());
    }

    Subscription.Builder reader() {
        return subscription("reader")
                .on(
                        WRITTEN,
                        (delivery, transaction) ->
                                handled.add(delivery.payload().text()));
    }

    void enqueue(Message... messages) {
        Jdbi.create(pool).useTransaction(handle -> JdbiOutbox.of(store).enqueue(handle, List.of(messages)));
    }

    @Override
    public void close() {
        pool.close();
        database.close();
    }
}
