package io.rabbitoutbox.jdbc.admin;

import static io.rabbitoutbox.jdbc.sql.Columns.byName;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.actions.ActionKind;
import io.rabbitoutbox.enqueue.MessageIds;
import io.rabbitoutbox.jdbc.admin.Mending.Mended;
import io.rabbitoutbox.jdbc.history.JdbcActionLog;
import io.rabbitoutbox.jdbc.history.JdbcHistoryStore;
import io.rabbitoutbox.jdbc.history.JsonTexts;
import io.rabbitoutbox.jdbc.inbox.InboxClaims;
import io.rabbitoutbox.jdbc.inbox.ParkedRows;
import io.rabbitoutbox.jdbc.message.MessageColumns;
import io.rabbitoutbox.jdbc.message.Sized;
import io.rabbitoutbox.jdbc.outbox.RelayChanges;
import io.rabbitoutbox.jdbc.schema.IdSequences;
import io.rabbitoutbox.jdbc.sql.Database;
import io.rabbitoutbox.jdbc.sql.Dialect;
import io.rabbitoutbox.jdbc.sql.FirstRows;
import io.rabbitoutbox.jdbc.sql.Lists;
import io.rabbitoutbox.parking.Conditions;
import io.rabbitoutbox.parking.Correction;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedGroup;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.spi.store.Parked;
import io.rabbitoutbox.spi.store.ParkingStore;
import io.rabbitoutbox.spi.store.RelayStore;
import io.rabbitoutbox.spi.store.Subscriber;
import io.rabbitoutbox.spi.store.Wakeups;
import io.rabbitoutbox.text.Text;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.HandleCallback;
import org.jdbi.v3.core.statement.Query;
import org.jspecify.annotations.Nullable;

/** The parking table. A replay or a discard moves its rows within the database, so it needs no broker and is atomic. */
public final class JdbcParkingStore implements ParkingStore {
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

    private record Group(
            ParkCause cause,
            @Nullable String subscription,
            String exchange,
            String pattern,
            String example,
            long count,
            long lastId,
            Instant lastParkedAt)
            implements ParkedGroup {
        @Override
        public String toString() {
            return count + " parked as " + cause;
        }
    }

    /** A row under its lock. */
    private record Taken(
            long id,
            long bytes,
            long holdId,
            @Nullable String subscription,
            @Nullable String messageId,
            @Nullable String ownId,
            Duration retention,
            Duration age) {
        boolean holdsKey() {
            return holdId != RelayStore.NO_HOLD;
        }

        boolean isRelays() {
            return subscription == null;
        }

        boolean isTooOld() {
            return !isRelays() && age.compareTo(retention) > 0;
        }
    }

    private final Database database;
    private final Wakeups wakeups;
    private final JdbcActionLog log;
    private final Mending mending;

    public JdbcParkingStore(Database database, Wakeups wakeups, JdbcActionLog log, Mending mending) {
        this.database = database;
        this.wakeups = wakeups;
        this.log = log;
        this.mending = mending;
    }

    @Override
    public List<Parked> park(List<Parked> messages) {
        return new IdSequences(database).inserting(handle -> ParkedRows.insertNew(handle, messages));
    }

    @Override
    public List<ParkedMessage> list(Conditions filter, long afterId, int limit) {
        return database.withHandle(handle -> query(handle, "parked.list", filter)
                .bind("after", afterId)
                .bind("limit", limit)
                .<ParkedMessage>map(byName(row -> new Listed(
                        row.number("id"),
                        ParkCause.valueOf(row.text("cause")),
                        row.optionalText("subscription"),
                        row.optionalText("message_id"),
                        row.text("exchange"),
                        row.text("routing_key"),
                        row.optionalText("ordering_key"),
                        row.number("hold_id") != RelayStore.NO_HOLD,
                        row.integer("attempts"),
                        row.text("error"),
                        row.time("parked_at"),
                        row.number("payload_bytes"))))
                .list());
    }

    @Override
    public long count(Conditions filter) {
        return database.withHandle(handle ->
                query(handle, "parked.count", filter).mapTo(long.class).one());
    }

    @Override
    public List<ParkedGroup> groups(Conditions filter, int limit) {
        return database.withHandle(handle -> query(handle, "parked.groups", filter)
                .bind("limit", limit)
                .<ParkedGroup>map(byName(row -> new Group(
                        ParkCause.valueOf(row.text("cause")),
                        row.optionalText("subscription"),
                        row.text("exchange"),
                        row.text("shape"),
                        row.text("example"),
                        row.number("total"),
                        row.number("last_id"),
                        row.time("last_parked_at"))))
                .list());
    }

    @Override
    public Optional<Message> message(long id) {
        return message("parked.message", id);
    }

    @Override
    public long lastId() {
        return database.withHandle(handle ->
                handle.createQuery("highest_id outbox_parked").mapTo(long.class).one());
    }

    @Override
    public Optional<Message> original(long id) {
        return message("mend.original", id);
    }

    @Override
    public Batch replay(Remaining messages, boolean force) {
        return change(handle -> {
            List<Taken> taken = Sized.within(take(handle, messages.filter(), messages), BATCH_BYTES, Taken::bytes);
            List<Taken> rows = only(taken, row -> force || !row.isTooOld());
            long action = log(handle, messages, ActionKind.REPLAY, "", rows);
            toOutbox(handle, only(rows, Taken::isRelays));
            createHolds(handle, rows);
            Lists.update(
                    ids(only(rows, row -> !row.isRelays())), () -> handle.createUpdate("replay.to_subscription_hold"));
            remove(handle, rows);
            return new Batch(lastId(taken), rows.size(), taken.size() - rows.size(), action);
        });
    }

    @Override
    public Batch mend(Remaining messages, Correction correction, boolean force) {
        List<Mended> mended = mending.prepare(messages, correction);
        if (mended.isEmpty()) {
            return new Batch(0, 0, 0, messages.actionId());
        }
        List<Long> prepared = mended.stream().map(Mended::parkedId).toList();
        return change(handle -> {
            List<Taken> taken = take(handle, new Conditions(Map.of(Conditions.Field.IDS, prepared)), messages);
            List<Taken> rows = only(taken, row -> force || !row.isTooOld());
            long action = log(handle, messages, ActionKind.MEND, "; changed: " + correction, rows);
            createHolds(handle, rows);
            Set<Long> locked = Set.copyOf(ids(rows));
            mending.write(
                    handle,
                    mended.stream()
                            .filter(message -> locked.contains(message.parkedId()))
                            .toList());
            remove(handle, rows);
            return new Batch(prepared.get(prepared.size() - 1), rows.size(), taken.size() - rows.size(), action);
        });
    }

    @Override
    public Batch discard(Remaining messages) {
        return change(handle -> {
            List<Taken> rows = take(handle, messages.filter(), messages);
            long action = log(handle, messages, ActionKind.DISCARD, "", rows);
            Map<Subscriber, SortedSet<String>> ids = new LinkedHashMap<>();
            for (Taken row : rows) {
                if (row.subscription != null && row.messageId != null) {
                    ids.computeIfAbsent(new Subscriber(row.subscription, row.retention), key -> new TreeSet<>())
                            .add(row.messageId);
                }
            }
            for (Map.Entry<Subscriber, SortedSet<String>> inbox : ids.entrySet()) {
                InboxClaims.claim(handle, inbox.getKey(), List.copyOf(inbox.getValue()));
            }
            JdbcHistoryStore.forget(
                    handle,
                    rows.stream()
                            .flatMap(row -> Stream.ofNullable(row.messageId))
                            .toList(),
                    rows.stream()
                            .flatMap(row -> Stream.ofNullable(row.ownId != null ? Text.key(row.ownId) : row.messageId))
                            .toList());
            remove(handle, rows);
            return new Batch(lastId(rows), rows.size(), 0, action);
        });
    }

    private Optional<Message> message(String statement, long id) {
        return database.withHandle(handle -> handle.createQuery(statement)
                .bind("id", id)
                .map(byName(row -> new MessageColumns(row).inspect()))
                .findOne());
    }

    /** A replay puts rows in the outbox, and a discard can free those of its key. */
    private Batch change(HandleCallback<Batch, SQLException> work) {
        Batch batch = new IdSequences(database).inserting(work);
        wakeups.committed();
        return batch;
    }

    private long log(Handle handle, Remaining messages, ActionKind kind, String detail, List<Taken> rows) {
        String subject = ParkedQuery.describe(messages.filter()) + detail;
        String statement = kind == ActionKind.DISCARD ? "history.discarded" : "history.unparked";
        long action = log.recordBatch(handle, messages.actionId(), messages.actor(), kind, subject, rows.size());
        log.recordMessages(handle, statement, action, kind, ids(rows));
        return action;
    }

    private static Query query(Handle handle, String statement, Conditions filter) {
        return ParkedQuery.filtered(handle.createQuery(statement), Dialect.of(handle), filter);
    }

    private static List<Taken> take(Handle handle, Conditions filter, Remaining messages) {
        return FirstRows.lock(
                handle,
                "parked.lock",
                "id",
                query -> ParkedQuery.filtered(query, Dialect.of(handle), filter)
                        .bind("after", messages.afterId())
                        .bind("upTo", messages.upToId())
                        .bind("limit", BATCH_ROWS),
                row -> new Taken(
                        row.number("id"),
                        row.number("bytes"),
                        row.number("hold_id"),
                        row.optionalText("subscription"),
                        row.optionalText("message_id"),
                        JsonTexts.firstText(row.optionalText("own_id")),
                        Duration.ofMillis(row.number("retention_millis")),
                        Duration.between(row.time("parked_at"), row.time("db_time"))));
    }

    private static void toOutbox(Handle handle, List<Taken> rows) {
        Lists.update(ids(only(rows, Taken::holdsKey)), () -> handle.createUpdate("replay.to_relay_hold"));
        Lists.update(
                ids(only(rows, row -> !row.holdsKey())),
                () -> handle.createUpdate("replay.to_outbox").bind("stem", MessageIds.next() + "-"));
    }

    /** A subscription's message that holds no key gets a hold of its own. */
    private static void createHolds(Handle handle, List<Taken> rows) {
        Lists.update(
                ids(only(rows, row -> !row.isRelays() && !row.holdsKey())),
                () -> handle.createUpdate("replay.create_holds"));
    }

    /** Deletes the rows and lets their holds go on. A replayed message is first in its hold, with its id negated. */
    private static void remove(Handle handle, List<Taken> rows) {
        List<Taken> holding = only(rows, Taken::holdsKey).stream()
                .sorted(Comparator.comparingLong(Taken::holdId))
                .toList();
        RelayChanges.resume(
                handle,
                only(holding, Taken::isRelays).stream().map(Taken::holdId).toList());
        Lists.batch(
                handle,
                "replay.resume_subscription_hold",
                only(holding, row -> !row.isRelays()),
                (batch, row) -> batch.bind("id", row.holdId).bind("head", -row.id));
        Lists.deleteByIds(handle, "outbox_parked", ids(rows));
    }

    private static long lastId(List<Taken> rows) {
        return rows.isEmpty() ? 0 : rows.get(rows.size() - 1).id;
    }

    private static List<Taken> only(List<Taken> rows, Predicate<Taken> test) {
        return rows.stream().filter(test).toList();
    }

    private static List<Long> ids(List<Taken> rows) {
        return rows.stream().map(Taken::id).toList();
    }
}
