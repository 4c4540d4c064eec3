package io.rabbitoutbox.jdbc.inbox;

import static io.rabbitoutbox.jdbc.sql.Columns.byName;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.jdbc.message.MessageColumns;
import io.rabbitoutbox.jdbc.sql.Database;
import io.rabbitoutbox.jdbc.sql.SqlErrors;
import io.rabbitoutbox.spi.store.OrderStore;
import io.rabbitoutbox.spi.store.Subscriber;
import java.util.List;
import java.util.Map;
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
        Optional<SharedPrefetch> found = database.withHandle(handle -> handle.createQuery("order.prefetch")
                .bind("queue", queue)
                .map(byName(row -> new SharedPrefetch(row.integer("prefetch"), row.number("version"))))
                .findOne());
        if (found.isPresent()) {
            return found.get();
        }
        try {
            update("order.add_queue", Map.of("queue", queue, "count", initial));
        } catch (OutboxException e) {
            // Another instance may have been first.
            if (!SqlErrors.hasDuplicate(e)) {
                throw e;
            }
        }
        return prefetch(queue, initial);
    }

    @Override
    public boolean noteConsumer(String queue, int count) {
        return update("order.note_consumer", Map.of("queue", queue, "count", count));
    }

    @Override
    public boolean changePrefetch(String queue, long version, int count) {
        return update("order.change_prefetch", Map.of("queue", queue, "version", version, "count", count));
    }

    @Override
    public boolean holdsOtherKeys(Subscriber subscriber, Function<Message, @Nullable String> keyOf) {
        List<Hold> holds = database.withHandle(handle -> handle.createQuery("order.held_keys")
                .bind("subscription", subscriber.name())
                .bind("limit", HOLDS_TO_CHECK)
                .map(byName(row -> new Hold(row.number("id"), row.text("ordering_key"))))
                .list());
        // The messages can be large, so they are read one at a time. The parking table is read first, because a replay
        // moves a message from there into its hold.
        return holds.stream()
                .anyMatch(hold -> head("order.parked_head", subscriber, hold)
                        .or(() -> head("order.held_head", subscriber, hold))
                        .map(keyOf)
                        .filter(key -> !hold.key.equals(MessageColumns.keyColumn(key)))
                        .isPresent());
    }

    private boolean update(String statement, Map<String, ?> values) {
        return database.inTransaction(
                handle -> handle.createUpdate(statement).bindMap(values).execute() == 1);
    }

    private Optional<Message> head(String statement, Subscriber subscriber, Hold hold) {
        return database.withHandle(handle -> handle.createQuery(statement)
                .bind("hold", hold.id)
                .bind("subscription", subscriber.name())
                .map(byName(row -> new MessageColumns(row).received().message()))
                .findFirst());
    }
}
