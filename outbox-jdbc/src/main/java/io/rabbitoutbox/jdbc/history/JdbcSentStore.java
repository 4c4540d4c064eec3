package io.rabbitoutbox.jdbc.history;

import static io.rabbitoutbox.jdbc.sql.Columns.byName;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.actions.ActionKind;
import io.rabbitoutbox.actions.Actor;
import io.rabbitoutbox.jdbc.message.MessageColumns;
import io.rabbitoutbox.jdbc.message.MessageInserts;
import io.rabbitoutbox.jdbc.message.Sized;
import io.rabbitoutbox.jdbc.sql.Columns;
import io.rabbitoutbox.jdbc.sql.Database;
import io.rabbitoutbox.jdbc.sql.Dialect;
import io.rabbitoutbox.jdbc.sql.Lists;
import io.rabbitoutbox.jdbc.sql.SqlErrors;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.sent.SentCount;
import io.rabbitoutbox.sent.SentMessage;
import io.rabbitoutbox.sent.SentPort;
import io.rabbitoutbox.spi.store.Wakeups;
import io.rabbitoutbox.text.Text;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongConsumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jdbi.v3.core.HandleCallback;
import org.jspecify.annotations.Nullable;

/** Reads and resends kept messages. The relay's store writes them, in the statement or transaction that deletes them. */
public final class JdbcSentStore implements SentPort {
    /** How many ids one statement covers when it has to read every row. */
    private static final long RANGE_IDS = 50_000;

    private static final int BATCH_ROWS = 500;
    private static final long BATCH_BYTES = 4 << 20;
    private static final Duration LONGEST_KEY_WAIT = Duration.ofSeconds(30);
    private static final Duration BETWEEN_KEY_WAITS = Duration.ofMillis(100);

    private record Listed(
            long id,
            String messageId,
            String exchange,
            String routingKey,
            @Nullable String orderingKey,
            Instant sentAt,
            long payloadBytes)
            implements SentMessage {}

    private record Count(long count, long lastId) implements SentCount {}

    private record Range(long from, long to) {}

    private final Database database;
    private final Wakeups wakeups;
    private final JdbcActionLog log;

    public JdbcSentStore(Database database, Wakeups wakeups, JdbcActionLog log) {
        this.database = database;
        this.wakeups = wakeups;
        this.log = log;
    }

    @Override
    public List<SentMessage> list(Map<Field, Object> filter, long afterId, int limit) {
        return next(
                new SentQuery(filter),
                afterId,
                limit,
                row -> new Listed(
                        row.number("id"),
                        row.text("message_id"),
                        row.text("exchange"),
                        row.text("routing_key"),
                        row.optionalText("ordering_key"),
                        row.time("sent_at"),
                        row.number("payload_bytes")));
    }

    @Override
    public SentCount count(Map<Field, Object> filter) {
        SentQuery query = new SentQuery(filter);
        List<Count> parts = new ArrayList<>();
        forEachRange(
                query,
                0,
                range -> parts.add(database.withHandle(handle -> query.on(handle, "sent.count")
                        .bind("from", range.from)
                        .bind("to", range.to)
                        .map(byName(row -> new Count(row.number("total"), row.number("last_id"))))
                        .one())));
        return new Count(
                parts.stream().mapToLong(Count::count).sum(),
                parts.stream().mapToLong(Count::lastId).max().orElse(0));
    }

    @Override
    public Optional<Message> message(long id) {
        return load(List.of(id)).stream().findFirst().map(MessageColumns::inspect);
    }

    @Override
    public long resend(Map<Field, Object> filter, @Nullable String queue, Actor actor, LongConsumer progress) {
        String subject = new SentQuery(filter).describe() + "; to "
                + (queue == null ? "their exchanges" : "the queue " + Text.quote(queue));
        SentQuery query = new SentQuery(sentBeforeNow(filter));
        long action = 0;
        long done = 0;
        List<Sized> found = next(query, 0, BATCH_ROWS, Sized::read);
        while (!found.isEmpty()) {
            List<Long> ids = Sized.idsWithin(found, BATCH_BYTES);
            List<MessageColumns> rows = load(ids);
            List<List<@Nullable Object>> values =
                    rows.stream().map(row -> row.valuesToResend(queue)).toList();
            long earlier = action;
            action = whenKeysAreFree(handle -> {
                List<String> keys = rows.stream()
                        .flatMap(row -> Stream.ofNullable(row.key()))
                        .distinct()
                        .sorted()
                        .toList();
                if (!keys.isEmpty()) {
                    Dialect.of(handle).plain("enqueue.lock_keys", keys).execute(handle.getConnection());
                }
                long logged = log.recordBatch(handle, earlier, actor, ActionKind.RESEND, subject, rows.size());
                log.recordMessages(handle, "history.resent", logged, ActionKind.RESEND, ids);
                MessageInserts.insert(handle, "enqueue.insert", values);
                return logged;
            });
            wakeups.committed();
            done += rows.size();
            progress.accept(done);
            found = ids.size() < found.size()
                    ? found.subList(ids.size(), found.size())
                    : next(query, ids.get(ids.size() - 1), BATCH_ROWS, Sized::read);
        }
        return done;
    }

    /** Otherwise it might never catch up with the relay, or send a key's later message without one that was kept behind it. */
    private Map<Field, Object> sentBeforeNow(Map<Field, Object> filter) {
        record Bounds(Instant time, long lastId) {}
        Bounds now = database.withHandle(handle -> handle.createQuery("sent.bounds")
                .map(byName(row -> new Bounds(row.time("db_time"), row.number("last_id"))))
                .one());
        Map<Field, Object> bounded = new EnumMap<>(Field.class);
        bounded.putAll(filter);
        bounded.merge(Field.BEFORE, now.time, (given, bound) -> now.time.isBefore((Instant) given) ? bound : given);
        bounded.merge(Field.UP_TO, now.lastId, (given, bound) -> Math.min((Long) given, now.lastId));
        return bounded;
    }

    /** It soon gives its keys back, so that a writer that keeps one for long does not hold up the writers of the others. */
    private long whenKeysAreFree(HandleCallback<Long, SQLException> work) {
        Deadline giveUp = Deadline.after(LONGEST_KEY_WAIT);
        while (true) {
            try {
                return database.inTransactionWithLockTimeout(work);
            } catch (OutboxException e) {
                if (!SqlErrors.isConflict(e)
                        || giveUp.hasPassed()
                        || Thread.currentThread().isInterrupted()) {
                    throw e;
                }
                Deadline.after(BETWEEN_KEY_WAITS).await(() -> false);
            }
        }
    }

    private List<MessageColumns> load(List<Long> ids) {
        return database.withHandle(
                handle -> Lists.read(ids, () -> handle.createQuery("sent.load"), MessageColumns::ofOutboxRow));
    }

    private <T> List<T> next(SentQuery query, long afterId, int limit, Columns.Reader<T> reader) {
        List<T> found = new ArrayList<>();
        forEachRange(query, afterId, range -> {
            found.addAll(database.withHandle(handle -> query.on(handle, "sent.list")
                    .bind("from", range.from)
                    .bind("to", range.to)
                    .bind("limit", limit - found.size())
                    .map(byName(reader))
                    .list()));
            return found.size() < limit;
        });
        return found;
    }

    /** Passes on ranges of ids, in order and while the visitor returns true, so that no statement runs for long. */
    private void forEachRange(SentQuery query, long afterId, Predicate<Range> visitor) {
        long last = (Long) query.filter().getOrDefault(Field.UP_TO, Long.MAX_VALUE);
        for (long after = afterId; after < last; ) {
            long position = after;
            Optional<Long> from = database.withHandle(handle -> handle.createQuery("sent.first_id_after")
                    .bind("after", position)
                    .mapTo(long.class)
                    .findOne());
            if (from.isEmpty()) {
                return;
            }
            after = query.isIndexed() || last - from.get() < RANGE_IDS ? last : from.get() + RANGE_IDS;
            if (!visitor.test(new Range(from.get(), after))) {
                return;
            }
        }
    }
}
