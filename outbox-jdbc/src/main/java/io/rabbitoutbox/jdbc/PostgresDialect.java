package io.rabbitoutbox.jdbc;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.spi.InboxStore;
import io.rabbitoutbox.spi.RelayStore;
import io.rabbitoutbox.spi.Subscriber;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** PostgreSQL. It keeps no session state, so it works behind a pooler in transaction mode. */
final class PostgresDialect extends Dialect {
    /**
     * These tables swing between empty and huge faster than their statistics follow, and a plan cached for an empty one
     * would scan or sort a whole backlog. Every query of ours has an index that gives its order.
     */
    private static final String PLANNER = """
            SELECT set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
                set_config('enable_sort', 'off', true), set_config('jit', 'off', true)""";

    private static final String WRITERS = """
            SELECT (SELECT max(id) FROM outbox_message WHERE id > :above), l.virtualtransaction, l.pid
            FROM (SELECT 1) one
            LEFT JOIN pg_locks l ON l.relation = CAST(:table AS regclass) AND l.mode = 'RowExclusiveLock'
                AND l.database = (SELECT oid FROM pg_database WHERE datname = current_database())""";

    private static final String CLAIM_MANY = """
            INSERT INTO outbox_inbox (subscription, message_id, expires_at)
            SELECT ?, unnest(?), {now + ?} ON CONFLICT DO NOTHING RETURNING message_id""";

    /** Cheaper to bind and to run than an array of one. */
    private static final String CLAIM_ONE = CLAIM_MANY.replace("unnest(?)", "?");

    PostgresDialect(Tables tables) {
        super(tables);
    }

    @Override
    String folder() {
        return "postgresql";
    }

    @Override
    String now() {
        return "statement_timestamp()";
    }

    @Override
    String nowPlus(String micros) {
        return "(statement_timestamp() + CAST(" + micros + " AS bigint) * interval '1 microsecond')";
    }

    @Override
    String hash(String text) {
        return "hashtext(" + text + ") & 2147483647";
    }

    @Override
    void check(Connection connection) throws SQLException {
        requireVersion(connection, 13, 0);
        String encoding = new Plain(this)
                .sql("SHOW server_encoding")
                .read(connection, Columns::text)
                .get(0);
        // SQL_ASCII stores the bytes as they come.
        if (!Set.of("UTF8", "SQL_ASCII").contains(encoding)) {
            throw new SetupException("This database has the encoding " + encoding + ", so one foreign character in a"
                    + " message's id or error could stop its subscription. Use a database with the encoding UTF8.");
        }
    }

    @Override
    Restore begin(Connection connection) throws SQLException {
        connection.setAutoCommit(false);
        execute(
                connection,
                "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; " + PLANNER
                        + ", set_config('idle_in_transaction_session_timeout', '" + IDLE_SECONDS + "s', true)");
        return () -> {};
    }

    @Override
    String queryPreamble() {
        return PLANNER + ";\n";
    }

    @Override
    boolean pipelines() {
        return true;
    }

    /** The conflict locks the row even when the condition spares it a new version. */
    @Override
    String lockKeys(int keys) {
        return sql("INSERT INTO outbox_key AS k (ordering_key) VALUES ")
                + Plain.repeat("(?)", keys)
                + sql(" ON CONFLICT (ordering_key) DO UPDATE SET used_at = {now} WHERE k.used_at < {now + -30000000}");
    }

    /** One transaction that Flyway cannot end, so that its session settings and locks stay on one backend. */
    @Override
    void exclusively(Connection connection, Exclusive work) throws SQLException {
        connection.setAutoCommit(false);
        execute(connection, "SET TRANSACTION ISOLATION LEVEL READ COMMITTED");
        execute(connection, "SELECT pg_advisory_xact_lock(hashtext('io.rabbitoutbox.migrate'))");
        work.run(Migrations.ignoring(connection, Set.of("commit", "setAutoCommit")));
        connection.commit();
    }

    @Override
    InboxStore.Claim claim(
            Connection connection, Subscriber subscriber, List<String> ids, List<String> keys, int waitSeconds)
            throws SQLException {
        Plain claim = new Plain(this)
                .sql(
                        ids.size() == 1 ? CLAIM_ONE : CLAIM_MANY,
                        subscriber.name(),
                        ids.size() == 1 ? ids.get(0) : ids.toArray(String[]::new),
                        micros(subscriber.retention()));
        if (!keys.isEmpty()) {
            claim.sql(
                    "; SELECT ordering_key FROM outbox_subscription_hold WHERE subscription = ? AND ordering_key = ANY(?)",
                    subscriber.name(),
                    keys.toArray(String[]::new));
        }
        List<Set<String>> results = claim.within(waitSeconds).texts(connection);
        return new InboxStore.Claim(results.get(0), keys.isEmpty() ? Set.of() : results.get(1));
    }

    @Override
    List<RelayStore.Row> fresh(
            Session session, String conditions, List<RelayStore.Range> ranges, List<Long> skipped, int limit) {
        return session.query("SELECT m.* FROM unnest(:from, :to) AS r (lo, hi) CROSS JOIN LATERAL (" + OutboxRows.FRESH
                        + conditions + " AND m.id BETWEEN r.lo AND r.hi AND m.id NOT IN (SELECT unnest(:skipped))"
                        + OutboxRows.FRESH_ORDER + " LIMIT :limit) m ORDER BY m.id LIMIT :limit")
                .list("from", ranges.stream().map(RelayStore.Range::from).toList())
                .list("to", ranges.stream().map(RelayStore.Range::to).toList())
                .list("skipped", skipped)
                .bind("limit", limit)
                .read(OutboxRows::read);
    }

    /** An inserter has this lock before it draws an id, and the snapshot is taken before the locks are listed. */
    @Override
    Optional<RelayStore.Writers> writers(Database database, long aboveId) {
        record Holder(long highestId, @Nullable String transaction, long pid) {}
        List<Holder> holders = database.prompt(session -> session.query(WRITERS)
                .bind("above", aboveId)
                .bind("table", sql("outbox_message"))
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
    void deleteConfirmed(Database database, List<Long> ids) {
        database.prompt(session -> session.update(PLANNER + ", set_config('synchronous_commit', 'off', true);"
                        + " DELETE FROM outbox_message WHERE id {in :ids}")
                .list("ids", ids)
                .execute());
    }
}
