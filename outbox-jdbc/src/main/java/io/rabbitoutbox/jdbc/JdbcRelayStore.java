package io.rabbitoutbox.jdbc;

import static java.util.Objects.requireNonNullElse;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.spi.Lease;
import io.rabbitoutbox.spi.RelayStore;
import java.sql.ResultSet;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The relay's reads of the outbox and its holds. {@link RelayChanges} has the fenced writes. */
final class JdbcRelayStore implements RelayStore {
    private static final long PROMOTE_BYTES = 16 << 20;
    private static final int PURGE_KEYS = 500;
    private static final Duration KEY_IDLE = Duration.ofMinutes(1);

    private final Database database;

    JdbcRelayStore(Database database) {
        this.database = database;
    }

    @Override
    public List<Row> fresh(Lease lease, List<Range> ranges, List<Long> skipped, int limit) {
        return database.prompt(session -> session.dialect()
                .relayQueries()
                .fresh(session, lease.serverRun(), owned(lease, "{slot}"), ranges, skipped, limit));
    }

    /** Not prepared, so that it is planned for the table's present size and needs no planner settings. */
    @Override
    public boolean isEmptyFrom(long id) {
        return database.prompt(session -> {
            String sql =
                    session.dialect().sql("SELECT id FROM outbox_message WHERE id >= ") + id + " ORDER BY id LIMIT 1";
            try (Statement statement = session.connection().createStatement();
                    ResultSet rows = statement.executeQuery(sql)) {
                return !rows.next();
            }
        });
    }

    @Override
    public Optional<Writers> writers(long aboveId) {
        return database.dialect().relayQueries().writers(database, aboveId);
    }

    @Override
    public Map<Long, Content> load(List<Long> ids) {
        return database.lone(session -> {
            Map<Long, Content> contents = new HashMap<>();
            session.inParts(
                    ids,
                    part -> session.query("SELECT id, " + MessageColumns.NAMES + ", " + OutboxRows.ID_SEED
                                    + " FROM outbox_message m WHERE id {in :ids}")
                            .list("ids", part)
                            .read(row -> Map.entry(row.number(), OutboxRows.content(row)))
                            .forEach(row -> contents.put(row.getKey(), row.getValue())));
            return contents;
        });
    }

    @Override
    public void delete(Lease lease, List<Long> ids) {
        // Sorted, so that an old and a new owner cannot deadlock.
        database.dialect()
                .relayQueries()
                .deleteConfirmed(
                        database, lease.serverRun(), ids.stream().sorted().toList());
    }

    @Override
    public void requireSoundTables() {
        List<String> obstacles = database.prompt(session -> session.dialect().obstacles(session));
        if (!obstacles.isEmpty()) {
            throw new SetupException(String.join(" ", obstacles));
        }
    }

    @Override
    public void requireRisingIds() {
        if (new IdSequences(database).raiseOutbox()) {
            throw new OutboxException("The outbox's ids had started again, so it is read anew");
        }
    }

    @Override
    public boolean record(Lease lease, Changes changes) {
        return database.transaction(session -> new RelayChanges(session).record(lease, changes));
    }

    @Override
    public boolean owns(Lease lease) {
        return database.prompt(session -> new RelayChanges(session).isCurrent(lease));
    }

    @Override
    public List<Integer> lanes() {
        return database.lone(session -> {
            List<Integer> lanes = new ArrayList<>();
            for (int lane = nextLane(session, READY_LANE); lane != READY_LANE; lane = nextLane(session, lane)) {
                lanes.add(lane);
            }
            return lanes;
        });
    }

    @Override
    public List<DueHold> holds(Lease lease, int lane, @Nullable Instant from, int limit) {
        return database.prompt(session -> session.query(
                        "SELECT id, head_id, attempts, due_at, {now} FROM outbox_relay_hold {index outbox_relay_hold_due}"
                                + " WHERE lane = :lane AND due_at >= :from" + owned(lease, "slot")
                                + " ORDER BY lane, due_at LIMIT :limit")
                .bind("lane", lane)
                .bind("from", requireNonNullElse(from, Instant.EPOCH))
                .bind("limit", limit)
                .read(row -> new DueHold(row.number(), row.number(), row.count(), row.time(), row.time())));
    }

    @Override
    public List<Row> held(List<Long> holdIds, long fromId, int limit) {
        return database.lone(session -> session.dialect().relayQueries().held(session, holdIds, fromId, limit));
    }

    @Override
    public List<NextScheduled> nextScheduled(@Nullable Instant from) {
        return database.prompt(session -> session.query("SELECT m.deliver_at, {now} FROM " + OutboxRows.LINE + " WHERE "
                        + scheduledFrom(from) + OutboxRows.SCHEDULED_ORDER + " LIMIT 1")
                .bind("from", from)
                // MySQL's zero date reads as null.
                .read(row -> new NextScheduled(requireNonNullElse(row.optionalTime(), Instant.EPOCH), row.time())));
    }

    /** A new id puts the message where it belongs in its key's order, and makes it visible to every relay's scan. */
    @Override
    public int promote(Instant from, int limit) {
        return database.transaction(session -> {
            List<Sized> due = session.query(FirstRows.skippingLocked(
                            "m.id, {bytes}",
                            OutboxRows.LINE + " WHERE " + scheduledFrom(from) + " AND m.deliver_at <= {now}",
                            OutboxRows.BY_TIME,
                            "m.deliver_at"))
                    .bind("from", from)
                    .bind("limit", limit)
                    .read(Sized::read);
            List<Long> ids = Sized.idsWithin(due, PROMOTE_BYTES);
            session.updateIds(
                    "INSERT INTO outbox_message (" + MessageColumns.NAMES + ", from_library, created_at) SELECT "
                            + MessageColumns.NAMES
                            + ", TRUE, GREATEST(created_at, deliver_at) FROM outbox_message {index PRIMARY}"
                            + " WHERE id {in :ids} ORDER BY deliver_at, id",
                    ids);
            session.delete("outbox_message", ids);
            return ids.size();
        });
    }

    @Override
    public @Nullable String purgeKeyLocks(String after) {
        List<String> purged = database.transaction(session -> {
            List<String> idle = session.query(FirstRows.skippingLocked(
                            "ordering_key",
                            "outbox_key WHERE ordering_key > :after AND used_at < {now + :idle}",
                            "ordering_key",
                            "ordering_key"))
                    .bind("after", after)
                    .bind("idle", KEY_IDLE.negated())
                    .bind("limit", PURGE_KEYS)
                    .read(Columns::text);
            session.dialect()
                    .deleteByKeys(
                            session,
                            "outbox_key",
                            List.of("ordering_key"),
                            idle.stream().map(List::of).toList());
            return idle;
        });
        return purged.size() < PURGE_KEYS ? null : purged.get(PURGE_KEYS - 1);
    }

    private static int nextLane(Session session, int after) {
        return session.query("SELECT lane FROM outbox_relay_hold WHERE lane > :after ORDER BY lane LIMIT 1")
                .bind("after", after)
                .first(Columns::count)
                .orElse(READY_LANE);
    }

    /** A program that writes SQL may give a time before 1970, which need not survive a trip through the driver. */
    private static String scheduledFrom(@Nullable Instant from) {
        return "m.hold_id IS NULL AND m.deliver_at "
                + (from == null || !from.isAfter(Instant.EPOCH) ? "IS NOT NULL" : ">= :from");
    }

    private static String owned(Lease lease, String slot) {
        return lease.ownsAll()
                ? ""
                : lease.epochs().keySet().stream()
                        .map(String::valueOf)
                        .collect(Collectors.joining(
                                ", ", " AND MOD(" + slot + ", " + lease.partitions() + ") IN (", ")"));
    }
}
