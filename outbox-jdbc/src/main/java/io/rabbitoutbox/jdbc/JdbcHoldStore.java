package io.rabbitoutbox.jdbc;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.rabbitoutbox.spi.HoldStore;
import io.rabbitoutbox.spi.Parked;
import io.rabbitoutbox.spi.Received;
import io.rabbitoutbox.spi.RelayStore;
import io.rabbitoutbox.spi.Subscriber;
import io.rabbitoutbox.text.Text;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A subscription's holds and the messages in them. */
final class JdbcHoldStore implements HoldStore {
    private static final int SLICE_ROWS = 100;
    private static final long SLICE_BYTES = 4 << 20;

    private static final String LINE = "outbox_held_message m {index outbox_held_message_line}";
    private static final String DUE = "outbox_subscription_hold {index outbox_subscription_hold_due}"
            + " WHERE subscription = :subscription AND due_at >= :from";

    /** A hold under its lock, with the id of the message that it waits for. */
    private record Locked(long id, @Nullable String messageId) {}

    private record First(long id, @Nullable String messageId) {}

    private final Database database;
    private final IdSequences ids;

    JdbcHoldStore(Database database) {
        this.database = database;
        this.ids = new IdSequences(database);
    }

    @Override
    public boolean join(Subscriber subscriber, String key, List<Received> messages) {
        return ids.inserting(session -> joinIfHeld(session, subscriber, key, messages));
    }

    @Override
    public void retry(Subscriber subscriber, Received message, Retry retry) {
        ids.inserting(session -> {
            long holdId = holdFor(session, subscriber, message);
            if (holdId != RelayStore.NO_HOLD) {
                append(session, holdId, List.of(message));
                setState(
                        session,
                        holdId,
                        first(session, holdId, 0).orElseThrow(),
                        retry.delay(),
                        retry.attempts(),
                        retry.error());
            }
            return holdId;
        });
    }

    @Override
    public boolean park(Parked parked) {
        return ids.inserting(session -> {
            long holdId = holdFor(session, requireNonNull(parked.subscriber()), parked.received());
            if (holdId != RelayStore.NO_HOLD) {
                parkHead(session, holdId, 0, parked);
            }
            return holdId != RelayStore.NO_HOLD;
        });
    }

    @Override
    public List<NextDue> nextDue(Subscriber subscriber, @Nullable Instant from) {
        return database.prompt(
                session -> session.query("SELECT due_at, {now} FROM " + DUE + " ORDER BY subscription, due_at LIMIT 1")
                        .bind("subscription", subscriber.name())
                        .bind("from", requireNonNullElse(from, Instant.EPOCH))
                        .read(row -> new NextDue(row.time(), row.time())));
    }

    @Override
    public Map<String, NextDue> nextDue(Collection<String> subscriptions, @Nullable Instant from) {
        List<String> names = subscriptions.stream().distinct().toList();
        if (names.isEmpty()) {
            return Map.of();
        }
        String sql = IntStream.range(0, names.size())
                .mapToObj(i -> "(SELECT subscription, due_at, {now} FROM " + DUE.replace(":subscription", ":s" + i)
                        + " ORDER BY subscription, due_at LIMIT 1)")
                .collect(Collectors.joining(" UNION ALL "));
        return database.prompt(session -> {
            Session.Bound query = session.query(sql).bind("from", requireNonNullElse(from, Instant.EPOCH));
            for (int i = 0; i < names.size(); i++) {
                query.bind("s" + i, names.get(i));
            }
            return query.read(row -> Map.entry(row.text(), new NextDue(row.time(), row.time()))).stream()
                    .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
        });
    }

    @Override
    public List<Claimed> claim(Subscriber subscriber, Instant from, int limit, Duration hiddenFor) {
        return database.transaction(session -> {
            // With the server's run in the token, a claim ends when the ids that were read under it may have been
            // reused.
            long serverRun = ServerRun.read(session);
            List<Claimed> claims = session.query(FirstRows.skippingLocked(
                            "id, token, ordering_key, head_id, attempts, claims",
                            DUE + " AND due_at <= {now}",
                            "subscription, due_at",
                            "due_at"))
                    .bind("subscription", subscriber.name())
                    .bind("from", from)
                    .bind("limit", limit)
                    .read(row -> new Claimed(
                            row.number(),
                            row.number() + 1 + serverRun,
                            row.optionalText(),
                            row.number(),
                            row.count(),
                            row.count() > 0));
            session.inParts(
                    claims.stream().map(Claimed::id).toList(),
                    part -> session.update("""
                            UPDATE outbox_subscription_hold {update PRIMARY}
                            SET token = token + 1, claims = claims + 1, due_at = {now + :hidden} WHERE id {in :ids}""")
                            .bind("hidden", hiddenFor)
                            .list("ids", part)
                            .execute());
            return claims;
        });
    }

    @Override
    public void renew(Collection<Claimed> claims, Duration hiddenFor) {
        database.write(session -> session.batch(
                "UPDATE outbox_subscription_hold SET due_at = {now + ?} WHERE id = ? AND token + {server} = ?",
                claims.stream().sorted(Comparator.comparingLong(Claimed::id)).toList(),
                claim -> List.of(Dialect.micros(hiddenFor), claim.id(), claim.token())));
    }

    @Override
    public List<Held> read(Claimed claim) {
        return database.lone(session -> {
            List<Sized> sizes = session.query("SELECT m.id, {bytes} FROM " + LINE
                            + " WHERE m.hold_id = :hold AND m.id >= :from ORDER BY m.hold_id, m.id LIMIT :limit")
                    .bind("hold", claim.id())
                    .bind("from", claim.headId())
                    .bind("limit", SLICE_ROWS)
                    .read(Sized::read);
            // If this claim has run out, another instance may have parked the first row since. So check the token in
            // the same snapshot as the rows, or the rest would be handled ahead of it.
            return session.query(
                            "SELECT id, " + MessageColumns.NAMES + " FROM outbox_held_message WHERE id {in :ids}"
                                    + " AND (SELECT token + {server} FROM outbox_subscription_hold h WHERE h.id = :hold) = :token ORDER BY id")
                    .list("ids", Sized.idsWithin(sizes, SLICE_BYTES))
                    .bind("hold", claim.id())
                    .bind("token", claim.token())
                    .read(row -> new Held(row.number(), new MessageColumns(row).received()));
        });
    }

    @Override
    public boolean finish(Claimed claim, Progress progress) {
        return ids.inserting(session -> {
            Held failed = progress.failed();
            Parked parked = progress.parked();
            // Before the hold's lock, as everywhere, since it may wait for a handler.
            boolean handled = parked != null
                    && ParkedRows.isHandled(session, requireNonNull(parked.subscriber()), parked.received());
            long token = session.query(
                            "SELECT token + {server} FROM outbox_subscription_hold WHERE id = :id FOR UPDATE")
                    .bind("id", claim.id())
                    .first(Columns::number)
                    .orElse(-1L);
            if (token != claim.token()) {
                return false;
            }
            session.delete("outbox_held_message", progress.done());
            if (failed != null && parked != null) {
                session.delete("outbox_held_message", List.of(failed.id()));
                if (!handled && claim.key() != null) {
                    parkHead(session, claim.id(), failed.id(), parked);
                    return true;
                }
            }
            goOn(session, claim, progress.retry());
            return parked != null
                    && !handled
                    && !ParkedRows.insertNew(session, List.of(parked)).isEmpty();
        });
    }

    /** Lets holds go on whose first message is no longer parked. A replayed one has an id below all others. */
    static void resume(Session session, Map<Long, Long> headByHold) {
        session.batch(
                "UPDATE outbox_subscription_hold SET due_at = {now}, head_id = ?, attempts = 0, error = NULL WHERE id = ?",
                headByHold.entrySet(),
                hold -> List.of(hold.getValue(), hold.getKey()));
    }

    private static void goOn(Session session, Claimed claim, @Nullable Retry retry) {
        Optional<First> next = first(session, claim.id(), claim.headId());
        if (next.isEmpty()) {
            session.delete("outbox_subscription_hold", List.of(claim.id()));
        } else if (retry != null) {
            setState(session, claim.id(), next.get(), retry.delay(), retry.attempts(), retry.error());
        } else {
            int attempts = next.get().id == claim.headId() ? claim.attempts() : 0;
            setState(session, claim.id(), next.get(), Duration.ZERO, attempts, null);
        }
    }

    /** Creates a hold for a failed message, unless it has been handled since or could join a hold that exists. */
    private static long holdFor(Session session, Subscriber subscriber, Received message) throws SQLException {
        String key = requireNonNull(message.key());
        if (ParkedRows.isHandled(session, subscriber, message)
                || joinIfHeld(session, subscriber, key, List.of(message))) {
            return RelayStore.NO_HOLD;
        }
        return session.update(
                        "INSERT INTO outbox_subscription_hold (subscription, ordering_key) VALUES (:subscription, :key)")
                .bind("subscription", subscriber.name())
                .bind("key", Text.key(key))
                .insert();
    }

    private static boolean joinIfHeld(Session session, Subscriber subscriber, String key, List<Received> messages) {
        Optional<Locked> hold = session.query("""
                        SELECT id, message_id FROM outbox_subscription_hold
                        WHERE ordering_key = :key AND subscription = :subscription FOR UPDATE""")
                .bind("subscription", subscriber.name())
                .bind("key", Text.key(key))
                .first(row -> new Locked(row.number(), row.optionalText()));
        // A redelivery of the message that the hold waits for is in it, or parked, already.
        hold.ifPresent(locked -> append(
                session,
                locked.id,
                messages.stream()
                        .filter(message -> locked.messageId == null
                                || !locked.messageId.equals(MessageColumns.keyColumn(message.id())))
                        .toList()));
        return hold.isPresent();
    }

    private static void append(Session session, long holdId, List<Received> messages) {
        IdSequences.requireRisingInHolds(session);
        LargePayloads.batch(
                session,
                "INSERT INTO outbox_held_message (" + MessageColumns.NAMES + ", hold_id) VALUES ("
                        + MessageColumns.MARKS + ", ?)",
                messages,
                message -> {
                    List<@Nullable Object> values = MessageColumns.values(message, false);
                    values.add(holdId);
                    return values;
                });
    }

    private static void parkHead(Session session, long holdId, long rowId, Parked parked) {
        ParkedRows.insertHolding(session, parked, holdId);
        First head = new First(rowId, MessageColumns.keyColumn(parked.received().id()));
        setState(session, holdId, head, null, parked.attempts(), parked.error());
    }

    private static Optional<First> first(Session session, long holdId, long fromId) {
        return session.query("SELECT m.id, m.message_id FROM " + LINE
                        + " WHERE m.hold_id = :hold AND m.id >= :from ORDER BY m.hold_id, m.id LIMIT 1")
                .bind("hold", holdId)
                .bind("from", fromId)
                .first(row -> new First(row.number(), row.optionalText()));
    }

    /** Also ends any claim. A null delay makes the due time null, which marks the hold as parked. */
    private static void setState(
            Session session, long holdId, First head, @Nullable Duration dueIn, int attempts, @Nullable String error) {
        session.update("""
                        UPDATE outbox_subscription_hold SET token = token + 1, claims = 0, due_at = {now + :dueIn},
                            head_id = :head, message_id = :messageId, attempts = :attempts, error = :error
                        WHERE id = :id""")
                .bind("dueIn", dueIn)
                .bind("head", head.id)
                .bind("messageId", head.messageId)
                .bind("attempts", attempts)
                .bind("error", error == null ? null : ParkedRows.error(error))
                .bind("id", holdId)
                .execute();
    }
}
