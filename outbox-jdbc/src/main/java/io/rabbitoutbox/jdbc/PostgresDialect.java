package io.rabbitoutbox.jdbc;

import io.rabbitoutbox.SetupException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Set;

/** PostgreSQL. It keeps no session state, so it works behind a pooler in transaction mode. */
final class PostgresDialect extends Dialect {
    /**
     * These tables swing between empty and huge faster than their statistics follow, and a plan cached for an empty one
     * would scan or sort a whole backlog. Every query of ours has an index that gives its order.
     */
    static final String PLANNER = """
            SELECT set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
                set_config('enable_sort', 'off', true), set_config('jit', 'off', true)""";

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
    String firstLine(String text) {
        return "split_part(" + text + ", chr(10), 1)";
    }

    @Override
    String replaceAll(String text, String regex, String replacement) {
        return super.replaceAll(text, regex, replacement + ", 'g'");
    }

    @Override
    InboxClaims claims() {
        return new PostgresInboxClaims(this);
    }

    @Override
    RelayQueries relayQueries() {
        return new PostgresRelayQueries();
    }

    @Override
    long written(Session session) {
        return session.query("SELECT pg_stat_get_tuples_inserted(CAST('outbox_message' AS regclass))")
                .read(Columns::number)
                .get(0);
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
}
