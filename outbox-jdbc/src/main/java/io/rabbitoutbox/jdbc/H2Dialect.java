package io.rabbitoutbox.jdbc;

import io.rabbitoutbox.SetupException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.Set;

/** H2, for demos and tests. */
final class H2Dialect extends Dialect {
    private static final Object MIGRATING = new Object();

    private volatile boolean upperCase = true;

    H2Dialect(Tables tables) {
        super(tables);
    }

    @Override
    String folder() {
        return "h2";
    }

    @Override
    String now() {
        return "CURRENT_TIMESTAMP";
    }

    @Override
    String nowPlus(String micros) {
        return "DATEADD(MICROSECOND, CAST(" + micros + " AS BIGINT), CURRENT_TIMESTAMP)";
    }

    @Override
    String hash(String text) {
        return "ORA_HASH(" + text + ")";
    }

    @Override
    String firstLine(String text) {
        return "REGEXP_REPLACE(" + text + ", CONCAT(CHAR(10), '.*'), '', 'n')";
    }

    /** H2 gives up a lock wait within seconds by itself, and a statement's timeout would stay on for the handler. */
    @Override
    InboxClaims claims() {
        return new InboxClaims(this, false);
    }

    @Override
    RelayQueries relayQueries() {
        return new H2RelayQueries();
    }

    @Override
    long written(Session session) {
        return nextId(session, "outbox_message") - 1;
    }

    @Override
    long nextId(Session session, String table) {
        String schema = tables().schema();
        return session.query("""
                SELECT MAX(identity_base) FROM information_schema.columns
                WHERE UPPER(table_name) = UPPER(:name) AND table_schema = COALESCE(:schema, CURRENT_SCHEMA)""")
                .bind("name", tables().prefix() + table.substring(Tables.DEFAULT_PREFIX.length()))
                .bind("schema", schema == null ? null : schemaName(schema))
                .read(row -> {
                    long next = row.number();
                    return next == 0 ? Long.MAX_VALUE : next;
                })
                .get(0);
    }

    @Override
    void setNextId(Session session, String table, long id) throws SQLException {
        execute(session.connection(), sql("ALTER TABLE " + table + " ALTER COLUMN id RESTART WITH ") + id);
    }

    @Override
    boolean locksPastLimit() {
        return true;
    }

    @Override
    void check(Connection connection) throws SQLException {
        SupportedServers.require("H2", connection.getMetaData().getDatabaseProductVersion(), "2.2.220");
        upperCase = connection.getMetaData().storesUpperCaseIdentifiers();
        Set<String> delays = new Plain(this).sql("""
                        SELECT SETTING_VALUE FROM INFORMATION_SCHEMA.SETTINGS
                        WHERE SETTING_NAME = 'WRITE_DELAY' AND DATABASE_PATH() IS NOT NULL""").texts(connection).get(0);
        if (!delays.isEmpty() && !delays.contains("0")) {
            throw new SetupException("This H2 file database writes commits to disk after a delay, so a crash could undo"
                    + " a transaction whose message was already published. Add ;WRITE_DELAY=0 to its URL.");
        }
    }

    @Override
    Restore begin(Connection connection) throws SQLException {
        int isolation = connection.getTransactionIsolation();
        connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
        connection.setAutoCommit(false);
        return () -> connection.setTransactionIsolation(isolation);
    }

    @Override
    String lockKeys(int keys) {
        return sql("MERGE INTO outbox_key (ordering_key, used_at) KEY (ordering_key) VALUES ")
                + Plain.repeat(sql("(?, {now})"), keys);
    }

    @Override
    void exclusively(Connection connection, Exclusive work) throws SQLException {
        synchronized (MIGRATING) {
            work.run(connection);
        }
    }

    @Override
    String schemaName(String schema) {
        return upperCase ? schema.toUpperCase(Locale.ROOT) : schema;
    }

    @Override
    String index(String name) {
        return name.equals("PRIMARY") ? "" : "USE INDEX (" + name + ")";
    }

    /** H2's clock stands still inside a transaction, which would make a delay end early. */
    @Override
    Instant endOfDelay(Duration delay) {
        return Instant.now().plus(delay);
    }
}
