package io.rabbitoutbox.jdbc.sql;

import io.rabbitoutbox.runtime.Errors;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import org.jdbi.v3.core.Handle;

/** H2, for demos and tests. */
public final class H2Dialect extends Dialect {
    private static final Object MIGRATING = new Object();

    private volatile boolean upperCase = true;

    H2Dialect(Tables tables) {
        super("h2", tables);
    }

    @Override
    void check(Connection connection) throws SQLException {
        SupportedServers.require("H2", connection.getMetaData().getDatabaseProductVersion(), "2.2.220");
        upperCase = connection.getMetaData().storesUpperCaseIdentifiers();
        List<String> delays = plain("server.settings").read(connection, row -> row.text("setting_value"));
        if (!delays.isEmpty() && !delays.contains("0")) {
            throw SupportedServers.unsupported(
                    "This H2 file database writes commits to disk after a delay, so a crash could undo a transaction"
                            + " whose message was already published.",
                    "Add ;WRITE_DELAY=0 to its URL.");
        }
    }

    @Override
    Restore begin(Connection connection, boolean shortLockTimeout) throws SQLException {
        int isolation = connection.getTransactionIsolation();
        connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
        int lockMillis = shortLockTimeout
                ? plain("transaction.lock_timeout")
                        .read(connection, row -> row.integer("millis"))
                        .get(0)
                : 0;
        if (shortLockTimeout) {
            execute(connection, "SET LOCK_TIMEOUT 200");
        }
        connection.setAutoCommit(false);
        return () -> {
            connection.setTransactionIsolation(isolation);
            if (shortLockTimeout) {
                execute(connection, "SET LOCK_TIMEOUT " + lockMillis);
            }
        };
    }

    @Override
    public void exclusively(Connection connection, Exclusive work) throws SQLException {
        synchronized (MIGRATING) {
            work.run(connection);
        }
    }

    @Override
    public long nextId(Handle handle, String table) {
        String schema = tables().schema();
        return handle.createQuery("ids.next")
                .bind("name", tables().prefix() + table.substring(Tables.DEFAULT_PREFIX.length()))
                .bind("schema", schema == null ? null : schemaName(schema))
                .mapTo(Long.class)
                .findOne()
                .orElse(Long.MAX_VALUE);
    }

    @Override
    public String schemaName(String schema) {
        return upperCase ? schema.toUpperCase(Locale.ROOT) : schema;
    }

    @Override
    void enter(Connection connection, Session session) throws SQLException {
        connection.setSchema(session.place());
    }

    @Override
    String placeKnownToDriver(Connection connection) throws SQLException {
        return connection.getSchema();
    }

    /** H2 keeps no record of it, so any error of H2 counts. */
    @Override
    public boolean hasJustCaused(Connection connection, Throwable failure) {
        return Errors.chain(failure).stream()
                .anyMatch(cause -> cause.getClass().getName().startsWith("org.h2."));
    }
}
