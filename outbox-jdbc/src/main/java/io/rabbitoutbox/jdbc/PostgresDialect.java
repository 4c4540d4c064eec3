package io.rabbitoutbox.jdbc;

import io.rabbitoutbox.SetupException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.List;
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
    long nextId(Session session, String table) {
        // A sequence that has been set back but not used since has no last value, so its row is read instead.
        return session.query("SELECT name FROM pg_get_serial_sequence('" + table
                        + "', 'id') name WHERE has_sequence_privilege(name, 'SELECT')")
                .first(Columns::text)
                .map(sequence -> unrenamed(session, "SELECT last_value + CAST(is_called AS integer) FROM " + sequence))
                .orElse(Long.MAX_VALUE);
    }

    private long unrenamed(Session session, String query) {
        try {
            return new Plain(this)
                    .rendered(query, List.of())
                    .read(session.connection(), Columns::number)
                    .get(0);
        } catch (SQLException e) {
            throw SqlErrors.translate(e, tables());
        }
    }

    @Override
    void setNextId(Session session, String table, long id) {
        session.query("SELECT setval(name, GREATEST(:id, nextval(name))) FROM pg_get_serial_sequence('" + table
                        + "', 'id') name")
                .bind("id", id)
                .read(Columns::number);
    }

    @Override
    void lockOutWriters(Session session) throws SQLException {
        execute(
                session.connection(),
                sql("SET LOCAL lock_timeout = '1s'; LOCK TABLE outbox_message IN EXCLUSIVE MODE"));
    }

    @Override
    List<String> obstacles(Session session) {
        return PostgresChecks.obstacles(session);
    }

    /** The sequence gets a new file when it is restarted or made again. */
    @Override
    String serverRun() {
        return "(SELECT token + CAST(pg_relation_filenode(pg_get_serial_sequence('outbox_message', 'id')) AS bigint) FROM outbox_server_run WHERE id = 1)";
    }

    /** At REPEATABLE READ, deleting a row that the relay has promoted since the snapshot would abort the transaction. */
    @Override
    boolean deleteScheduled(Connection transaction, long id) throws SQLException {
        if (transaction.getTransactionIsolation() != Connection.TRANSACTION_REPEATABLE_READ) {
            return super.deleteScheduled(transaction, id);
        }
        Savepoint before = transaction.setSavepoint();
        try {
            return super.deleteScheduled(transaction, id);
        } catch (SQLException e) {
            if (!"40001".equals(e.getSQLState())) {
                throw e;
            }
            transaction.rollback(before);
            return false;
        }
    }

    @Override
    void check(Connection connection) throws SQLException {
        SupportedServers.require(
                "PostgreSQL",
                new Plain(this)
                        .sql("SELECT version()")
                        .read(connection, Columns::text)
                        .get(0),
                "13");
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
        // Below the default deadlock_timeout, so that the migration gives way before a writer is made to.
        execute(connection, "SET LOCAL lock_timeout = '400ms'");
        work.run(Migrations.ignoring(connection, Set.of("commit", "setAutoCommit")));
        connection.commit();
    }
}
