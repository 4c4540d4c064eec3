package io.rabbitoutbox.jdbc.inbox;

import static io.rabbitoutbox.jdbc.sql.Columns.byName;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.rabbitoutbox.jdbc.message.MessageColumns;
import io.rabbitoutbox.jdbc.message.MessageInserts;
import io.rabbitoutbox.jdbc.message.Sized;
import io.rabbitoutbox.jdbc.schema.IdSequences;
import io.rabbitoutbox.jdbc.schema.ServerRun;
import io.rabbitoutbox.jdbc.sql.Columns;
import io.rabbitoutbox.jdbc.sql.Database;
import io.rabbitoutbox.jdbc.sql.FirstRows;
import io.rabbitoutbox.jdbc.sql.Lists;
import io.rabbitoutbox.runtime.MemoryBudget;
import io.rabbitoutbox.spi.store.HoldStore;
import io.rabbitoutbox.spi.store.Parked;
import io.rabbitoutbox.spi.store.Received;
import io.rabbitoutbox.spi.store.RelayStore;
import io.rabbitoutbox.spi.store.Subscriber;
import io.rabbitoutbox.text.Text;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.statement.Query;
import org.jspecify.annotations.Nullable;

/** A subscription's holds and the messages in them. */
public final class JdbcHoldStore implements HoldStore {
    private static final int READ_ROWS = 100;
    private static final long READ_BYTES = 4 << 20;

    /** Several workers can read at once, before any of them has counted its messages against the memory budget. */
    private static final int READS_AT_ONCE = 16;

    /** A hold with the id of the message that it waits for, or a held message with its own. */
    private record Row(long id, @Nullable String messageId) {
        static Row read(Columns row) throws SQLException {
            return new Row(row.number("id"), row.optionalText("message_id"));
        }
    }

    private final Database database;
    private final IdSequences ids;

    public JdbcHoldStore(Database database) {
        this.database = database;
        this.ids = new IdSequences(database);
    }

    @Override
    public boolean join(Subscriber subscriber, String key, List<Received> messages) {
        return ids.inserting(handle -> joinIfHeld(handle, subscriber, key, messages));
    }

    @Override
    public boolean retry(Subscriber subscriber, Received message, Retry retry) {
        return ids.inserting(handle -> {
            long holdId = holdFor(handle, subscriber, message);
            if (holdId != RelayStore.NO_HOLD) {
                append(handle, holdId, List.of(message));
                Row head = first(handle, holdId, 0).orElseThrow();
                setState(handle, holdId, head, retry.delay(), retry.attempts(), retry.requested(), retry.error());
            }
            return holdId != RelayStore.NO_HOLD;
        });
    }

    @Override
    public boolean park(Parked parked) {
        return ids.inserting(handle -> {
            long holdId = holdFor(handle, requireNonNull(parked.subscriber()), parked.received());
            if (holdId != RelayStore.NO_HOLD) {
                parkHead(handle, holdId, 0, parked);
            }
            return holdId != RelayStore.NO_HOLD;
        });
    }

    @Override
    public Map<String, NextDue> nextDue(Collection<String> subscriptions, @Nullable Instant from) {
        List<List<?>> rows = subscriptions.stream()
                .distinct()
                .<List<?>>map(name -> List.of(name, requireNonNullElse(from, Instant.EPOCH)))
                .toList();
        if (rows.isEmpty()) {
            return Map.of();
        }
        return database.poll(handle -> Lists.repeated(handle, "hold.next_due", rows)
                .map(byName(row ->
                        Map.entry(row.text("subscription"), new NextDue(row.time("due_at"), row.time("db_time")))))
                .collectToMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    @Override
    public List<Claimed> claim(Subscriber subscriber, Instant from, int limit, Duration hiddenFor) {
        return database.inTransaction(handle -> {
            // With the server's run in the token, a claim ends when the ids that were read under it may be reused.
            long serverRun = ServerRun.read(handle);
            List<Claimed> claims = FirstRows.lock(
                    handle,
                    "hold.lock_due",
                    "due_at",
                    query -> query.bind("subscription", subscriber.name())
                            .bind("from", from)
                            .bind("limit", limit),
                    row -> new Claimed(
                            row.number("id"),
                            row.number("token") + 1 + serverRun,
                            row.optionalText("ordering_key"),
                            row.number("head_id"),
                            row.integer("attempts"),
                            row.integer("requested"),
                            row.integer("claims") > 0));
            Lists.update(
                    claims.stream().map(Claimed::id).toList(),
                    () -> handle.createUpdate("hold.claim").bind("hidden", hiddenFor));
            return claims;
        });
    }

    @Override
    public void renew(Collection<Claimed> claims, Duration hiddenFor) {
        List<Claimed> sorted =
                claims.stream().sorted(Comparator.comparingLong(Claimed::id)).toList();
        database.useTransaction(handle -> Lists.batch(
                handle,
                "hold.renew",
                sorted,
                (batch, claim) ->
                        batch.bind("hidden", hiddenFor).bind("id", claim.id()).bind("token", claim.token())));
    }

    @Override
    public List<Held> read(Claimed claim) {
        return database.withHandle(handle -> {
            List<Sized> sizes = firstRows(handle, claim.id(), claim.headId(), READ_ROWS)
                    .map(byName(Sized::read))
                    .list();
            return Lists.read(
                    Sized.idsWithin(sizes, Math.min(READ_BYTES, MemoryBudget.PROCESS.available() / READS_AT_ONCE)),
                    () -> handle.createQuery("hold.load")
                            .bind("hold", claim.id())
                            .bind("token", claim.token()),
                    row -> new Held(row.number("id"), new MessageColumns(row).received()));
        });
    }

    @Override
    public boolean finish(Claimed claim, Progress progress) {
        return ids.inserting(handle -> {
            Held failed = progress.failed();
            Parked parked = progress.parked();
            // This may wait for a handler, so it comes before the hold's lock, as it does everywhere.
            boolean handled = parked != null
                    && ParkedRows.isHandled(handle, requireNonNull(parked.subscriber()), parked.received());
            Optional<Long> token = handle.createQuery("hold.lock_token")
                    .bind("id", claim.id())
                    .mapTo(long.class)
                    .findOne();
            if (!token.equals(Optional.of(claim.token()))) {
                return false;
            }
            Lists.deleteByIds(handle, "outbox_held_message", progress.done());
            if (failed != null && parked != null) {
                Lists.deleteByIds(handle, "outbox_held_message", List.of(failed.id()));
                if (!handled && claim.key() != null) {
                    parkHead(handle, claim.id(), failed.id(), parked);
                    return true;
                }
            }
            goOn(handle, claim, progress.retry());
            return parked != null
                    && !handled
                    && !ParkedRows.insertNew(handle, List.of(parked)).isEmpty();
        });
    }

    private static void goOn(Handle handle, Claimed claim, @Nullable Retry retry) {
        Optional<Row> next = first(handle, claim.id(), claim.headId());
        if (next.isEmpty()) {
            Lists.deleteByIds(handle, "outbox_subscription_hold", List.of(claim.id()));
        } else if (retry != null) {
            setState(handle, claim.id(), next.get(), retry.delay(), retry.attempts(), retry.requested(), retry.error());
        } else {
            boolean same = next.get().id == claim.headId();
            setState(
                    handle,
                    claim.id(),
                    next.get(),
                    Duration.ZERO,
                    same ? claim.attempts() : 0,
                    same ? claim.requested() : 0,
                    null);
        }
    }

    /**
     * Creates a hold for a failed message. One with a key gets none if it has been handled since, or can join its key's
     * hold. One without a key holds nothing back, and if it has been handled, its retry is only a duplicate.
     */
    private static long holdFor(Handle handle, Subscriber subscriber, Received message) throws SQLException {
        String key = message.key();
        if (key != null
                && (ParkedRows.isHandled(handle, subscriber, message)
                        || joinIfHeld(handle, subscriber, key, List.of(message)))) {
            return RelayStore.NO_HOLD;
        }
        return handle.createUpdate("hold.create")
                .bind("subscription", subscriber.name())
                .bind("key", MessageColumns.keyColumn(key))
                .executeAndReturnGeneratedKeys("id")
                .mapTo(long.class)
                .one();
    }

    private static boolean joinIfHeld(Handle handle, Subscriber subscriber, String key, List<Received> messages)
            throws SQLException {
        Optional<Row> hold = handle.createQuery("hold.lock_by_key")
                .bind("subscription", subscriber.name())
                .bind("key", Text.key(key))
                .map(byName(Row::read))
                .findOne();
        if (hold.isPresent()) {
            IdSequences.requireRisingInHolds(handle);
            // A redelivery of the message that the hold waits for is in it, or parked, already.
            String awaited = hold.get().messageId;
            append(
                    handle,
                    hold.get().id,
                    messages.stream()
                            .filter(message ->
                                    awaited == null || !awaited.equals(MessageColumns.keyColumn(message.id())))
                            .toList());
        }
        return hold.isPresent();
    }

    private static void append(Handle handle, long holdId, List<Received> messages) throws SQLException {
        List<List<@Nullable Object>> rows = messages.stream()
                .map(message -> MessageColumns.values(message, false))
                .toList();
        rows.forEach(row -> row.add(holdId));
        MessageInserts.insert(handle, "hold.append", rows);
    }

    private static void parkHead(Handle handle, long holdId, long rowId, Parked parked) throws SQLException {
        ParkedRows.insertHolding(handle, parked, holdId);
        Row head = new Row(rowId, MessageColumns.keyColumn(parked.received().id()));
        setState(handle, holdId, head, null, parked.attempts(), 0, parked.error());
    }

    private static Optional<Row> first(Handle handle, long holdId, long fromId) {
        return firstRows(handle, holdId, fromId, 1).map(byName(Row::read)).findOne();
    }

    private static Query firstRows(Handle handle, long holdId, long fromId, int limit) {
        return handle.createQuery("hold.first_rows")
                .bind("hold", holdId)
                .bind("from", fromId)
                .bind("limit", limit);
    }

    private static void setState(
            Handle handle,
            long holdId,
            Row head,
            @Nullable Duration dueIn,
            int attempts,
            int requested,
            @Nullable String error) {
        handle.createUpdate("hold.set_state")
                .bind("id", holdId)
                .bind("dueIn", dueIn)
                .bind("head", head.id)
                .bind("messageId", head.messageId)
                .bind("attempts", attempts)
                .bind("requested", requested)
                .bind("error", MessageColumns.errorColumn(error))
                .execute();
    }
}
