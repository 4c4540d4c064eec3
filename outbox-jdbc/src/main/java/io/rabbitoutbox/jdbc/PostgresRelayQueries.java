package io.rabbitoutbox.jdbc;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.spi.RelayStore;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The relay's statements with arrays, so that they stay prepared, and with the proof that closes gaps in the ids. */
final class PostgresRelayQueries extends RelayQueries {
    private static final String WRITERS = """
            SELECT (SELECT max(id) FROM outbox_message WHERE id > :above), l.virtualtransaction, l.pid
            FROM (SELECT 1) one
            LEFT JOIN pg_locks l ON l.relation = CAST(:table AS regclass) AND l.mode = 'RowExclusiveLock'
                AND l.database = (SELECT oid FROM pg_database WHERE datname = current_database())""";

    PostgresRelayQueries() {
        super(OutboxRows.FRESH);
    }

    /** Left to choose, the server plans this anew each time, which costs it several times what running it does. */
    @Override
    List<RelayStore.Row> fresh(
            Session session,
            long serverRun,
            String conditions,
            List<RelayStore.Range> ranges,
            List<Long> skipped,
            int limit)
            throws SQLException {
        return new Plain(session.dialect())
                .sql(
                        PostgresDialect.PLANNER + ", set_config('plan_cache_mode', 'force_generic_plan', true);"
                                + " SELECT m.* FROM unnest(CAST(? AS bigint[]), CAST(? AS bigint[])) AS r (lo, hi)"
                                + " CROSS JOIN LATERAL (",
                        ranges.stream().mapToLong(RelayStore.Range::from).toArray(),
                        ranges.stream().mapToLong(RelayStore.Range::to).toArray())
                .sql(freshRows)
                .sql(conditions)
                .sql(
                        " AND m.id BETWEEN r.lo AND r.hi AND m.id NOT IN (SELECT unnest(CAST(? AS bigint[])))"
                                + OutboxRows.FRESH_ORDER + " LIMIT ?) m WHERE {server} = ? ORDER BY m.id LIMIT ?",
                        skipped.stream().mapToLong(Long::longValue).toArray(),
                        limit,
                        serverRun,
                        limit)
                .readSecond(session.connection(), OutboxRows::read);
    }

    /** An inserter has this lock before it draws an id, and the snapshot is taken before the locks are listed. */
    @Override
    Optional<RelayStore.Writers> writers(Database database, long aboveId) {
        record Holder(long highestId, @Nullable String transaction, long pid) {}
        List<Holder> holders = database.prompt(session -> session.query(WRITERS)
                .bind("above", aboveId)
                .bind("table", session.dialect().sql("outbox_message"))
                .read(row -> new Holder(row.number(), row.optionalText(), row.number())));
        List<Holder> open =
                holders.stream().filter(holder -> holder.transaction != null).toList();
        // A prepared transaction has no process, and has changed its name since it was seen.
        return open.stream().anyMatch(holder -> holder.pid == 0)
                ? Optional.empty()
                : Optional.of(new RelayStore.Writers(
                        Math.max(aboveId, holders.get(0).highestId),
                        open.stream()
                                .map(holder -> requireNonNull(holder.transaction))
                                .collect(Collectors.toSet())));
    }

    /** A delete that a crash undoes only causes a duplicate, so it need not wait for the disk. */
    @Override
    void deleteConfirmed(Database database, long serverRun, List<Long> ids) {
        database.prompt(session -> new Plain(session.dialect())
                .sql(
                        PostgresDialect.PLANNER + ", set_config('synchronous_commit', 'off', true);"
                                + " DELETE FROM outbox_message WHERE id = ANY(?) AND {server} = ?",
                        ids.stream().mapToLong(Long::longValue).toArray(),
                        serverRun)
                .execute(session.connection()));
    }
}
