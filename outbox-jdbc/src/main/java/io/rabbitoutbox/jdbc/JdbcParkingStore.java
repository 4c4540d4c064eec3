package io.rabbitoutbox.jdbc;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.enqueue.MessageIds;
import io.rabbitoutbox.parking.Conditions;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedGroup;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.spi.Parked;
import io.rabbitoutbox.spi.ParkingStore;
import io.rabbitoutbox.spi.RelayStore;
import io.rabbitoutbox.spi.Subscriber;
import io.rabbitoutbox.spi.Wakeups;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The parking table. A replay or a discard moves its rows within the database, so it needs no broker and is atomic. */
final class JdbcParkingStore implements ParkingStore {
    private static final int BATCH_ROWS = 500;
    private static final long BATCH_BYTES = 16 << 20;

    private record Listed(
            long id,
            ParkCause cause,
            @Nullable String subscription,
            @Nullable String messageId,
            String exchange,
            String routingKey,
            @Nullable String orderingKey,
            boolean holdsKey,
            int attempts,
            String error,
            Instant parkedAt,
            long payloadBytes)
            implements ParkedMessage {
        @Override
        public String toString() {
            return "parked message " + id + " (" + cause + ")";
        }
    }

    /** A row under its lock. */
    private record Taken(
            long id,
            long bytes,
            long holdId,
            @Nullable String subscription,
            @Nullable String messageId,
            Duration retention,
            Duration age) {
        boolean holdsKey() {
            return holdId != RelayStore.NO_HOLD;
        }

        boolean isRelays() {
            return subscription == null;
        }
    }

    private final Database database;
    private final Wakeups wakeups;

    JdbcParkingStore(Database database, Wakeups wakeups) {
        this.database = database;
        this.wakeups = wakeups;
    }

    @Override
    public List<Parked> park(List<Parked> messages) {
        return new IdSequences(database).inserting(session -> ParkedRows.insertNew(session, messages));
    }

    @Override
    public List<ParkedMessage> list(Conditions filter, long afterId, int limit) {
        return database.lone(session -> ParkedQuery.of(session, """
                        SELECT id, cause, subscription, message_id, exchange, routing_key, ordering_key, hold_id,
                            attempts, error, parked_at, OCTET_LENGTH(payload)
                        FROM outbox_parked m WHERE $filter AND id > :after ORDER BY id LIMIT :limit""", filter)
                .bind("after", afterId)
                .bind("limit", limit)
                .<ParkedMessage>read(row -> new Listed(
                        row.number(),
                        ParkCause.valueOf(row.text()),
                        row.optionalText(),
                        row.optionalText(),
                        row.text(),
                        row.text(),
                        row.optionalText(),
                        row.number() != RelayStore.NO_HOLD,
                        row.count(),
                        row.text(),
                        row.time(),
                        row.number())));
    }

    @Override
    public long count(Conditions filter) {
        return database.lone(
                session -> ParkedQuery.of(session, "SELECT COUNT(*) FROM outbox_parked m WHERE $filter", filter)
                        .read(Columns::number)
                        .get(0));
    }

    @Override
    public List<ParkedGroup> groups(Conditions filter, int limit) {
        return database.lone(session -> ParkedGroups.largest(session, filter, limit));
    }

    @Override
    public Optional<Message> message(long id) {
        return database.lone(
                session -> session.query("SELECT " + MessageColumns.NAMES + " FROM outbox_parked WHERE id = :id")
                        .bind("id", id)
                        .first(row -> new MessageColumns(row).inspect()));
    }

    @Override
    public long lastId() {
        return database.lone(session -> session.query("SELECT MAX(id) FROM outbox_parked")
                .read(Columns::number)
                .get(0));
    }

    @Override
    public Batch replay(Conditions filter, long afterId, long upToId, boolean force) {
        return change(session -> {
            List<Taken> taken = Sized.within(take(session, filter, afterId, upToId), BATCH_BYTES, Taken::bytes);
            List<Taken> rows = taken.stream()
                    .filter(row -> force || row.isRelays() || row.age.compareTo(row.retention) <= 0)
                    .toList();
            toOutbox(session, only(rows, Taken::isRelays));
            toSubscriptions(session, only(rows, row -> !row.isRelays()));
            return remove(session, taken, rows);
        });
    }

    @Override
    public Batch discard(Conditions filter, long afterId, long upToId) {
        return change(session -> {
            List<Taken> rows = take(session, filter, afterId, upToId);
            Map<Subscriber, SortedSet<String>> ids = new LinkedHashMap<>();
            for (Taken row : rows) {
                if (row.subscription != null && row.messageId != null) {
                    ids.computeIfAbsent(new Subscriber(row.subscription, row.retention), key -> new TreeSet<>())
                            .add(row.messageId);
                }
            }
            for (Map.Entry<Subscriber, SortedSet<String>> inbox : ids.entrySet()) {
                session.dialect()
                        .claims()
                        .claim(session.connection(), inbox.getKey(), List.copyOf(inbox.getValue()), List.of(), 0);
            }
            return remove(session, rows, rows);
        });
    }

    /** A replay puts rows in the outbox, and a discard can free those of its key. */
    private Batch change(Database.Work<Batch> work) {
        Batch batch = database.transaction(work);
        wakeups.committed();
        return batch;
    }

    private static List<Taken> take(Session session, Conditions filter, long afterId, long upToId) {
        FirstRows rows = new FirstRows(
                "id, {bytes}, hold_id, subscription, message_id, retention_millis, parked_at, {now}",
                "outbox_parked m {index PRIMARY} WHERE " + ParkedQuery.where(session.dialect(), filter)
                        + " AND id > :after AND id <= :upTo",
                "id",
                "id",
                false);
        return ParkedQuery.bind(session.query(rows), filter)
                .bind("after", afterId)
                .bind("upTo", upToId)
                .bind("limit", BATCH_ROWS)
                .read(row -> new Taken(
                        row.number(),
                        row.number(),
                        row.number(),
                        row.optionalText(),
                        row.optionalText(),
                        Duration.ofMillis(row.number()),
                        Duration.between(row.time(), row.time())));
    }

    private static void toOutbox(Session session, List<Taken> rows) {
        String parked = " FROM outbox_parked {index PRIMARY} WHERE id {in :ids} ORDER BY id";
        // Its old id puts it ahead of the rows that wait for it.
        session.updateIds(
                "INSERT INTO outbox_message (id, hold_id, from_library, " + MessageColumns.NAMES
                        + ") SELECT row_id, hold_id, TRUE, " + MessageColumns.NAMES + parked,
                ids(only(rows, Taken::holdsKey)));
        // Another client's captured message may have come without an id.
        String columns = MessageColumns.NAMES.replace(
                "message_id", "COALESCE(message_id, CONCAT(" + session.dialect().asText(":stem") + ", id))");
        session.inParts(
                ids(only(rows, row -> !row.holdsKey())),
                part -> session.update("INSERT INTO outbox_message (from_library, " + MessageColumns.NAMES
                                + ") SELECT TRUE, " + columns + parked)
                        .bind("stem", MessageIds.next() + "-")
                        .list("ids", part)
                        .execute());
    }

    /** A message that holds no key gets a hold of its own. Negative ids cannot clash, and come first. */
    private static void toSubscriptions(Session session, List<Taken> rows) {
        String parked = " FROM outbox_parked {index PRIMARY} WHERE id {in :ids}";
        session.updateIds(
                "INSERT INTO outbox_subscription_hold (id, head_id, subscription, message_id, due_at)"
                        + " SELECT -id, -id, subscription, message_id, parked_at" + parked,
                ids(only(rows, row -> !row.holdsKey())));
        session.updateIds(
                "INSERT INTO outbox_held_message (id, hold_id, " + MessageColumns.NAMES
                        + ") SELECT -id, COALESCE(hold_id, -id), " + MessageColumns.NAMES + parked,
                ids(rows));
    }

    private static Batch remove(Session session, List<Taken> taken, List<Taken> rows) {
        List<Taken> holding = only(rows, Taken::holdsKey);
        RelayChanges.resume(
                session,
                only(holding, Taken::isRelays).stream().map(Taken::holdId).toList());
        Map<Long, Long> heads = new TreeMap<>();
        only(holding, row -> !row.isRelays()).forEach(row -> heads.put(row.holdId, -row.id));
        JdbcHoldStore.resume(session, heads);
        session.delete("outbox_parked", ids(rows));
        return new Batch(taken.isEmpty() ? 0 : taken.get(taken.size() - 1).id, rows.size(), taken.size() - rows.size());
    }

    private static List<Taken> only(List<Taken> rows, Predicate<Taken> test) {
        return rows.stream().filter(test).toList();
    }

    private static List<Long> ids(List<Taken> rows) {
        return rows.stream().map(Taken::id).toList();
    }
}
