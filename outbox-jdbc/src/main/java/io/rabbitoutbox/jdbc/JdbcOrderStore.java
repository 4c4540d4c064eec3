package io.rabbitoutbox.jdbc;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.spi.OrderStore;
import io.rabbitoutbox.spi.Subscriber;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The prefetch counts of ordered queues, and the keys of their holds. */
final class JdbcOrderStore implements OrderStore {
    private static final int HOLDS_TO_CHECK = 1000;

    private record Hold(long id, String key) {}

    private final Database database;

    JdbcOrderStore(Database database) {
        this.database = database;
    }

    @Override
    public SharedPrefetch prefetch(String queue, int initial) {
        Optional<SharedPrefetch> found = database.lone(
                session -> session.query("SELECT prefetch, version FROM outbox_subscription WHERE name = :queue")
                        .bind("queue", queue)
                        .first(row -> new SharedPrefetch(row.count(), row.number())));
        if (found.isPresent()) {
            return found.get();
        }
        database.write(session -> {
            try {
                new Plain(session.dialect())
                        .sql("INSERT INTO outbox_subscription (name, prefetch) VALUES (?, ?)", queue, initial)
                        .execute(session.connection());
            } catch (SQLException e) {
                if (!SqlErrors.isDuplicate(e)) {
                    throw e;
                }
                session.connection().rollback();
            }
        });
        return prefetch(queue, initial);
    }

    @Override
    public boolean noteConsumer(String queue, int count) {
        return database.transaction(session -> session.update(
                                "UPDATE outbox_subscription SET version = version + 1 WHERE name = :queue AND prefetch = :count")
                        .bind("queue", queue)
                        .bind("count", count)
                        .execute()
                == 1);
    }

    @Override
    public boolean changePrefetch(String queue, long version, int count) {
        return database.transaction(session -> session.update("""
                        UPDATE outbox_subscription SET prefetch = :count, version = version + 1
                        WHERE name = :queue AND version = :version""")
                        .bind("queue", queue)
                        .bind("version", version)
                        .bind("count", count)
                        .execute()
                == 1);
    }

    @Override
    public boolean holdsOtherKeys(Subscriber subscriber, Function<Message, @Nullable String> keyOf) {
        List<Hold> holds = database.lone(session -> session.query("""
                        SELECT id, ordering_key FROM outbox_subscription_hold
                        WHERE subscription = :subscription AND ordering_key IS NOT NULL LIMIT :limit""")
                .bind("subscription", subscriber.name())
                .bind("limit", HOLDS_TO_CHECK)
                .read(row -> new Hold(row.number(), row.text())));
        // One message at a time, since they can be large.
        return holds.stream()
                .anyMatch(hold -> database.lone(session -> firstMessage(session, subscriber, hold))
                        .map(keyOf)
                        .filter(key -> !hold.key.equals(MessageColumns.keyColumn(key)))
                        .isPresent());
    }

    /** The parking table is read first, because a replay moves the message from there into the hold. */
    private static Optional<Message> firstMessage(Session session, Subscriber subscriber, Hold hold) {
        Session.Reader<Message> reader =
                row -> new MessageColumns(row).received().message();
        return session.query("SELECT " + MessageColumns.NAMES
                        + " FROM outbox_parked WHERE hold_id = :hold AND subscription = :subscription")
                .bind("hold", hold.id)
                .bind("subscription", subscriber.name())
                .first(reader)
                .or(() -> session.query("SELECT " + MessageColumns.NAMES
                                + " FROM outbox_held_message {index outbox_held_message_line}"
                                + " WHERE hold_id = :hold ORDER BY hold_id, id LIMIT 1")
                        .bind("hold", hold.id)
                        .first(reader));
    }
}
