package io.rabbitoutbox.jdbc.outbox;

import static io.rabbitoutbox.jdbc.outbox.ScanConditions.inRanges;
import static io.rabbitoutbox.jdbc.outbox.ScanConditions.join;
import static io.rabbitoutbox.jdbc.outbox.ScanConditions.owned;
import static io.rabbitoutbox.jdbc.sql.Columns.byName;
import static java.util.Objects.requireNonNullElse;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.jdbc.history.JdbcHistoryStore;
import io.rabbitoutbox.jdbc.message.MessageColumns;
import io.rabbitoutbox.jdbc.message.Sized;
import io.rabbitoutbox.jdbc.schema.IdSequences;
import io.rabbitoutbox.jdbc.schema.PostgresChecks;
import io.rabbitoutbox.jdbc.schema.ServerRun;
import io.rabbitoutbox.jdbc.sql.Columns;
import io.rabbitoutbox.jdbc.sql.Database;
import io.rabbitoutbox.jdbc.sql.Dialect;
import io.rabbitoutbox.jdbc.sql.FirstRows;
import io.rabbitoutbox.jdbc.sql.Lists;
import io.rabbitoutbox.jdbc.sql.PlainSql;
import io.rabbitoutbox.jdbc.sql.PostgresDialect;
import io.rabbitoutbox.jdbc.sql.SqlErrors;
import io.rabbitoutbox.spi.store.Lease;
import io.rabbitoutbox.spi.store.RelayStore;
import io.rabbitoutbox.spi.store.RowsLocked;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.statement.Query;
import org.jspecify.annotations.Nullable;

/** The relay's reads of the outbox and its holds. {@link RelayChanges} has the writes that need a current lease. */
public final class JdbcRelayStore implements RelayStore {
    private static final long PROMOTE_BYTES = 16 << 20;
    private static final int PURGE_KEYS = 500;
    private static final Duration KEY_IDLE = Duration.ofMinutes(1);

    private final Database database;
    private final Duration keepSent;
    private final JdbcHistoryStore history;

    public JdbcRelayStore(Database database, Duration keepSent, JdbcHistoryStore history) {
        this.database = database;
        this.keepSent = keepSent;
        this.history = history;
    }

    /** PostgreSQL takes the lists as arrays, so its statement stays prepared. Elsewhere they are written into the text. */
    @Override
    public List<Row> fresh(Lease lease, List<Range> ranges, List<Long> skipped, int limit) {
        return database.pollPlain((connection, dialect) -> {
            PlainSql query = dialect instanceof PostgresDialect
                    ? dialect.plain(
                            "relay.fresh",
                            ranges.stream().mapToLong(Range::from).toArray(),
                            ranges.stream().mapToLong(Range::to).toArray(),
                            array(skipped),
                            limit,
                            lease.serverRun(),
                            limit)
                    : dialect.plain("relay.fresh")
                            .define("server_run", lease.serverRun())
                            .define("from", ranges.get(0).from())
                            .define("ranges", inRanges(ranges))
                            .define("skipped", skipped.isEmpty() ? "-1" : join(skipped, String::valueOf, ","))
                            .define("limit", limit);
            return query.define("owned", owned(lease, dialect.statements().get("slot")))
                    .read(connection, JdbcRelayStore::row);
        });
    }

    @Override
    public boolean isEmptyFrom(long id) {
        return database.pollPlain((connection, dialect) -> dialect.plain("relay.first_id_from")
                .define("from", id)
                .read(connection, row -> true)
                .isEmpty());
    }

    @Override
    public Optional<Writers> writers(long aboveId) {
        return new OpenWriters(database).writers(aboveId);
    }

    @Override
    public Optional<DirtyRead> dirtyRead(Lease lease, List<Range> ranges, int limit) {
        return new OpenWriters(database).dirtyRead(lease, ranges, limit);
    }

    @Override
    public Ahead ahead(Lease lease, long position, long from, Obstacles obstacles, int limit) {
        return database.withHandle(handle -> RowsAhead.find(
                handle, owned(lease, Dialect.of(handle).statements().get("slot")), position, from, obstacles, limit));
    }

    @Override
    public List<Locked> locked(List<Long> ids) {
        return locked(
                ids,
                "relay.lock_free_rows",
                "relay.existing_rows",
                row -> new Locked(
                        row.number("id"),
                        Optional.ofNullable(row.optionalText("ordering_key"))
                                .filter(key -> !key.isEmpty())
                                .orElse(null),
                        row.number("hold_id") == NO_HOLD));
    }

    @Override
    public List<Long> lockedHolds(List<Long> ids) {
        return locked(ids, "relay.lock_free_holds", "relay.existing_holds", row -> row.number("id"));
    }

    @Override
    public Map<Long, Content> load(List<Long> ids) {
        return database
                .withHandle(handle -> Lists.read(
                        ids,
                        () -> handle.createQuery("relay.load"),
                        row -> Map.entry(row.number("id"), MessageColumns.ofOutboxRow(row))))
                .stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    @Override
    public void delete(Lease lease, List<Long> ids) {
        // They are sorted, so that an old and a new owner cannot deadlock.
        List<Long> sorted = ids.stream().sorted().toList();
        if (database.dialect() instanceof PostgresDialect) {
            throwingRowsLocked(() -> database.pollPlain((connection, dialect) -> (keepSent.isZero()
                            ? dialect.plain("relay.delete_confirmed", array(sorted), lease.serverRun())
                            : dialect.plain("relay.keep_confirmed", array(sorted), lease.serverRun(), keepSent))
                    .execute(connection)));
        } else {
            throwingRowsLocked(() -> database.inTransactionWithLockTimeout(
                    handle -> ServerRun.read(handle) == lease.serverRun() ? keepAndDelete(handle, sorted) : 0));
        }
    }

    @Override
    public void requireSoundTables() {
        List<SetupException> obstacles = database.poll(PostgresChecks::obstacles);
        if (!obstacles.isEmpty()) {
            throw new SetupException(
                    SetupException.Code.DATABASE_UNSUPPORTED,
                    join(obstacles, SetupException::problem, " "),
                    join(
                            obstacles.stream()
                                    .map(SetupException::remedy)
                                    .distinct()
                                    .toList(),
                            String::valueOf,
                            " "));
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
        boolean recorded = throwingRowsLocked(
                () -> database.inTransactionWithLockTimeout(handle -> RelayChanges.record(handle, lease, changes)));
        if (recorded) {
            history.recordRelayFailures(changes.states());
        }
        return recorded;
    }

    @Override
    public boolean owns(Lease lease) {
        return database.poll(handle -> RelayChanges.isCurrent(handle.createQuery("relay.epochs"), lease));
    }

    @Override
    public List<Integer> lanes() {
        return database.withHandle(handle -> {
            List<Integer> lanes = new ArrayList<>();
            for (int lane = nextLane(handle, READY_LANE); lane != READY_LANE; lane = nextLane(handle, lane)) {
                lanes.add(lane);
            }
            return lanes;
        });
    }

    @Override
    public List<DueHold> holds(Lease lease, int lane, @Nullable Instant from, int limit) {
        return database.poll(handle -> handle.createQuery("relay.holds")
                .define("owned", owned(lease, "slot"))
                .bind("lane", lane)
                .bind("from", requireNonNullElse(from, Instant.EPOCH))
                .bind("limit", limit)
                .map(byName(row -> new DueHold(
                        row.number("id"),
                        row.number("head_id"),
                        row.integer("attempts"),
                        row.time("due_at"),
                        row.time("db_time"))))
                .list());
    }

    @Override
    public List<Row> held(List<Long> holdIds, long fromId, int limit) {
        return database.withHandle(handle -> {
            if (!Dialect.of(handle).statements().has("relay.rows_of_one_hold")) {
                return rows(Lists.bind(handle.createQuery("relay.held_rows"), holdIds), fromId, limit);
            }
            List<Row> rows = new ArrayList<>();
            for (int i = 0; i < holdIds.size() && rows.size() < limit; i++) {
                rows.addAll(rows(
                        handle.createQuery("relay.rows_of_one_hold").bind("hold", holdIds.get(i)),
                        fromId,
                        limit - rows.size()));
            }
            return rows;
        });
    }

    @Override
    public List<NextScheduled> nextScheduled(@Nullable Instant from) {
        return database.poll(handle -> since(handle.createQuery("relay.next_scheduled"), from)
                // MySQL's zero date reads as null.
                .map(byName(row -> new NextScheduled(
                        requireNonNullElse(row.optionalTime("deliver_at"), Instant.EPOCH), row.time("db_time"))))
                .list());
    }

    /** A new id puts the message where it belongs in its key's order, and makes it visible to every relay's scan. */
    @Override
    public int promote(Instant from, int limit) {
        return database.inTransaction(handle -> {
            List<Sized> due = FirstRows.lock(
                    handle,
                    "relay.lock_due",
                    "deliver_at",
                    query -> since(query, from).bind("limit", limit),
                    Sized::read);
            List<Long> ids = Sized.idsWithin(due, PROMOTE_BYTES);
            Lists.update(ids, () -> handle.createUpdate("relay.copy_as_fresh"));
            Lists.deleteByIds(handle, "outbox_message", ids);
            return ids.size();
        });
    }

    @Override
    public @Nullable String purgeKeyLocks(String after) {
        List<String> purged = database.inTransaction(handle -> {
            List<String> idle = FirstRows.lock(
                    handle,
                    "relay.lock_idle_keys",
                    "ordering_key",
                    query -> query.bind("after", after)
                            .bind("idle", KEY_IDLE.negated())
                            .bind("limit", PURGE_KEYS),
                    row -> row.text("ordering_key"));
            Lists.deleteByKeys(
                    handle, "relay.delete_keys", idle.stream().map(List::of).toList());
            return idle;
        });
        return purged.size() < PURGE_KEYS ? null : purged.get(PURGE_KEYS - 1);
    }

    /** A row is locked by another transaction if it exists and SKIP LOCKED passes over it. */
    private <T> List<T> locked(List<Long> ids, String lockFree, String existing, Columns.Reader<T> reader) {
        if (ids.isEmpty()) {
            return List.of();
        }
        return database.inTransaction(handle -> {
            Set<Long> free = Set.copyOf(Lists.read(ids, () -> handle.createQuery(lockFree), row -> row.number("id")));
            return Lists.read(
                    ids.stream().filter(id -> !free.contains(id)).distinct().toList(),
                    () -> handle.createQuery(existing),
                    reader);
        });
    }

    private int keepAndDelete(Handle handle, List<Long> ids) {
        if (!keepSent.isZero()) {
            Lists.update(ids, () -> handle.createUpdate("relay.keep").bind("retention", keepSent));
        }
        return Lists.deleteByIds(handle, "outbox_message", ids);
    }

    /** Runs a write, and turns a lock timeout or a deadlock into {@link RowsLocked}. */
    private static <T> T throwingRowsLocked(Supplier<T> write) {
        try {
            return write.get();
        } catch (OutboxException e) {
            throw SqlErrors.isConflict(e) ? new RowsLocked(e) : e;
        }
    }

    private static List<Row> rows(Query query, long fromId, int limit) {
        return query.bind("from", fromId)
                .bind("limit", limit)
                .map(byName(JdbcRelayStore::row))
                .list();
    }

    private static Row row(Columns row) throws SQLException {
        MessageColumns content = MessageColumns.ofOutboxRow(row);
        return new Row(
                row.number("id"),
                content.key(),
                row.number("held_by"),
                row.number("slot"),
                row.number("bytes"),
                content.isWhole() ? content : null);
    }

    private static int nextLane(Handle handle, int after) {
        return handle.createQuery("relay.next_lane")
                .bind("after", after)
                .mapTo(int.class)
                .findOne()
                .orElse(READY_LANE);
    }

    /** A program that writes SQL may give a time before 1970, which need not survive a trip through the driver. */
    private static Query since(Query query, @Nullable Instant from) {
        return query.define("since", from == null || !from.isAfter(Instant.EPOCH) ? "IS NOT NULL" : ">= :from")
                .bind("from", from);
    }

    private static long[] array(List<Long> ids) {
        return ids.stream().mapToLong(Long::longValue).toArray();
    }
}
