package io.rabbitoutbox.jdbc;

import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.spi.RelayStore;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** H2, for demos and tests. */
final class H2Dialect extends Dialect {
    private static final Object MIGRATING = new Object();

    /** The column is the first of the order that the query does not fix. */
    private static final Pattern LOCKS_SOME = Pattern.compile(
            "(?s)(?<select>SELECT .*?)(?<from>\\sFROM .*)"
                    + "(?<order>\\sORDER BY (subscription, |m\\.hold_id, )?(?<column>[\\w.]+).* LIMIT :limit)(?<lock> FOR UPDATE.*)");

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
    void check(Connection connection) throws SQLException {
        requireVersion(connection, 2, 2);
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

    /** Just as well, since a statement's timeout would stay on the session and apply to the handler. */
    @Override
    boolean waitsBrieflyAnyway() {
        return true;
    }

    @Override
    String schemaName(String schema) {
        return upperCase ? schema.toUpperCase(Locale.ROOT) : schema;
    }

    @Override
    String index(String name) {
        return name.equals("PRIMARY") ? "" : "USE INDEX (" + name + ")";
    }

    /** Whatever its limit, a locking query reads and locks every match. So first find where the limit falls. */
    @Override
    Steps steps(String query) {
        Matcher parts = LOCKS_SOME.matcher(query);
        return query.contains("LIMIT :limit FOR UPDATE") && parts.matches()
                ? new Steps(
                        parts.replaceFirst("SELECT ${column}${from}${order}"),
                        parts.replaceFirst("${select}${from} AND ${column} <= :scouted${order}${lock}"))
                : super.steps(query);
    }

    /** H2's clock stands still inside a transaction, which would make a delay end early. */
    @Override
    Instant endOfDelay(Duration delay) {
        return Instant.now().plus(delay);
    }

    /** With a list of holds, H2 would sort all of their rows. */
    @Override
    List<RelayStore.Row> held(Session session, List<Long> holdIds, long fromId, int limit) {
        List<RelayStore.Row> rows = new ArrayList<>();
        for (int i = 0; i < holdIds.size() && rows.size() < limit; i++) {
            rows.addAll(session.query(OutboxRows.held("= :hold"))
                    .bind("hold", holdIds.get(i))
                    .bind("from", fromId)
                    .bind("limit", limit - rows.size())
                    .read(OutboxRows::read));
        }
        return rows;
    }
}
