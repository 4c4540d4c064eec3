package io.rabbitoutbox.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rabbitoutbox.SetupException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jdbi.v3.core.statement.SqlStatement;
import org.jspecify.annotations.Nullable;

/** MySQL and MariaDB, with either one's driver. Text travels as UTF-8 bytes and time as UTC, whatever the session's. */
final class MySqlDialect extends Dialect {
    private static final Pattern AUTO_INCREMENT = Pattern.compile("AUTO_INCREMENT=(\\d+)");
    private static final DateTimeFormatter DATETIME = DateTimeFormatter.ofPattern(
                    "uuuu-MM-dd HH:mm:ss.SSSSSS", Locale.ROOT)
            .withZone(ZoneOffset.UTC);

    static final String WITHOUT_SNAPSHOT = "SET STATEMENT innodb_snapshot_isolation = OFF FOR ";
    private static final int NOT_SUPPORTED = 1235;

    /** Until a server has been asked, as for a script, this is a comment that only MariaDB 11.4 and later run. */
    private volatile String onLatestRows = "/*M!110402 " + WITHOUT_SNAPSHOT + "*/ ";

    MySqlDialect(Tables tables) {
        super(tables);
    }

    @Override
    String folder() {
        return "mysql";
    }

    @Override
    String now() {
        return "UTC_TIMESTAMP(6)";
    }

    @Override
    String nowPlus(String micros) {
        return "(UTC_TIMESTAMP(6) + INTERVAL " + micros + " MICROSECOND)";
    }

    @Override
    String hash(String text) {
        return "CRC32(" + text + ")";
    }

    @Override
    String firstLine(String text) {
        return "SUBSTRING_INDEX(" + text + ", _utf8mb4 x'0A', 1)";
    }

    @Override
    InboxClaims claims() {
        return new InboxClaims(this, true);
    }

    @Override
    RelayQueries relayQueries() {
        return new RelayQueries(OutboxRows.FRESH_BY_JOIN);
    }

    @Override
    long written(Session session) {
        long step = session.query("SELECT @@auto_increment_increment")
                .read(Columns::number)
                .get(0);
        long next = nextId(session, "outbox_message");
        return next == Long.MAX_VALUE ? 0 : (next - 1) / step;
    }

    /** MySQL caches the same number in information_schema for a day. Some SQL modes leave the table's options out. */
    @Override
    long nextId(Session session, String table) {
        String definition = session.query("SHOW CREATE TABLE " + table)
                .read(row -> row.text() + row.text())
                .get(0);
        Matcher next = AUTO_INCREMENT.matcher(definition);
        return next.find() ? Long.parseLong(next.group(1)) : definition.contains("ENGINE=") ? 1 : Long.MAX_VALUE;
    }

    /** Only the outbox's own ids can be behind, and a row with a higher one raises them without any DDL. */
    @Override
    void setNextId(Session session, String table, long id) {
        session.update("INSERT INTO outbox_message (id, exchange, routing_key, payload) VALUES (:id, '', '', '')")
                .bind("id", id)
                .execute();
        session.delete("outbox_message", List.of(id));
    }

    @Override
    boolean keepsIdsAboveRows() {
        return true;
    }

    /** The upper bits of this number are the server's id and its start time. The limit has it computed only once. */
    @Override
    String serverRun() {
        return "(SELECT run FROM (SELECT CAST(UUID_SHORT() >> 24 AS SIGNED) AS run LIMIT 1) server_run)";
    }

    /** MariaDB would otherwise end a REPEATABLE READ transaction with error 1020. */
    @Override
    String onLatestRows() {
        return onLatestRows;
    }

    @Override
    boolean limitsPackets() {
        return true;
    }

    @Override
    void check(Connection connection) throws SQLException {
        Map<String, String> settings = new HashMap<>();
        new Plain(this)
                .sql("""
                SHOW VARIABLES WHERE Variable_name IN ('version', 'log_bin', 'binlog_format', 'innodb_snapshot_isolation')""")
                .read(connection, row -> Map.entry(row.text(), row.text()))
                .forEach(setting -> settings.put(setting.getKey(), setting.getValue()));
        String version = settings.getOrDefault("version", "");
        if (version.contains("MariaDB")) {
            SupportedServers.require("MariaDB", version, "10.6");
        } else {
            SupportedServers.require("MySQL", version, "8.0.13");
        }
        if ("ON".equals(settings.get("log_bin")) && "STATEMENT".equals(settings.get("binlog_format"))) {
            throw new SetupException(
                    "This server has binlog_format=STATEMENT, under which InnoDB takes no writes at READ COMMITTED, as the relay needs. Set binlog_format to ROW or MIXED.");
        }
        onLatestRows = settings.containsKey("innodb_snapshot_isolation") ? WITHOUT_SNAPSHOT : "";
    }

    /** Safe updates would refuse our deletes that join a list of ids. */
    @Override
    Restore begin(Connection connection) throws SQLException {
        execute(
                connection,
                "SET @rabbitoutbox_wait = @@SESSION.wait_timeout, @rabbitoutbox_safe = @@SESSION.sql_safe_updates,"
                        + " SESSION sql_safe_updates = 0, SESSION wait_timeout = " + IDLE_SECONDS);
        connection.setAutoCommit(false);
        execute(connection, "SET TRANSACTION ISOLATION LEVEL READ COMMITTED");
        return () -> execute(
                connection,
                "SET SESSION wait_timeout = @rabbitoutbox_wait, SESSION sql_safe_updates = @rabbitoutbox_safe");
    }

    @Override
    boolean allowsAutoCommitAt(int isolation) {
        return isolation != Connection.TRANSACTION_READ_UNCOMMITTED;
    }

    /** It always changes the row. Locks do not reach across a cluster's nodes, but two changes of one row conflict. */
    @Override
    String lockKeys(int keys) {
        return sql("{latest}INSERT INTO outbox_key (ordering_key) VALUES ")
                + Plain.repeat("(?)", keys)
                + sql(" ON DUPLICATE KEY UPDATE used_at = {now}");
    }

    @Override
    void exclusively(Connection connection, Exclusive work) throws SQLException {
        namedLock(connection, "GET_LOCK('io.rabbitoutbox.migrate', 600)");
        execute(connection, "SET @rabbitoutbox_ddl = @@SESSION.lock_wait_timeout, SESSION lock_wait_timeout = 1");
        try (Restore unlock = () -> {
            execute(connection, "SET SESSION lock_wait_timeout = @rabbitoutbox_ddl");
            namedLock(connection, "RELEASE_LOCK('io.rabbitoutbox.migrate')");
        }) {
            work.run(connection);
        }
    }

    /** Galera may have no named locks. Instances can then collide in a migration, and the loser tries again. */
    private static void namedLock(Connection connection, String call) throws SQLException {
        try {
            execute(connection, "DO " + call);
        } catch (SQLException e) {
            if (e.getErrorCode() != NOT_SUPPORTED) {
                throw e;
            }
        }
    }

    @Override
    String quote(String schema) {
        return '`' + schema + '`';
    }

    @Override
    String in(String parameter) {
        return "IN (<" + parameter + ">)";
    }

    /** Repeats the last element up to a power of two, so that few statement texts are parsed and cached. */
    @Override
    void bindList(SqlStatement<?> statement, String name, List<?> values) {
        if (values.isEmpty()) {
            statement.define(name, "NULL");
            return;
        }
        int size = values.size() == 1 ? 1 : Integer.highestOneBit(values.size() - 1) * 2;
        statement.bindList(
                name,
                IntStream.range(0, size)
                        .mapToObj(i -> Session.argument(this, values.get(Math.min(i, values.size() - 1))))
                        .toList());
    }

    /** MariaDB turns a list of a thousand into a subquery, which may then scan the table. */
    @Override
    int maxList() {
        return 512;
    }

    /** On a small table the optimiser prefers a scan, which would wait for every writer's uncommitted row. */
    @Override
    String index(String name) {
        return "FORCE INDEX (" + name + ")";
    }

    /** MariaDB sorts every matching row if the order names a column that is fixed to null or to a text. */
    @Override
    String orderByFixed(String column) {
        return "";
    }

    @Override
    String updateIndex(String name) {
        return index(name);
    }

    @Override
    String exactly(String parameter) {
        return "CAST(" + parameter + " AS BINARY)";
    }

    @Override
    String asText(String parameter) {
        return "CONVERT(" + parameter + " USING utf8mb4) COLLATE utf8mb4_bin";
    }

    /** For a list, even a forced index is scanned whole when the table is small. A join looks each id up. */
    @Override
    String byIds(String table) {
        return "JSON_TABLE(CONVERT(:ids USING utf8mb4), '$[*]' COLUMNS (id BIGINT PATH '$')) ids STRAIGHT_JOIN " + table
                + " m {index PRIMARY} ON m.id = ids.id";
    }

    @Override
    void bindIds(SqlStatement<?> statement, List<Long> ids) {
        statement.bind("ids", ids.toString());
    }

    @Override
    String deleteByIds(String table) {
        return "DELETE m FROM " + byIds(table);
    }

    /** One statement, because MySQL's driver makes a round trip for each member of a batch. */
    @Override
    void deleteByKeys(Session session, String table, List<String> columns, List<List<String>> keys) {
        String row = columns.stream()
                .map(column -> "CAST(? AS BINARY) AS " + column)
                .collect(Collectors.joining(", ", "SELECT ", ""));
        String match =
                columns.stream().map(column -> "m." + column + " = k." + column).collect(Collectors.joining(" AND "));
        session.inParts(keys, part -> {
            try {
                new Plain(this)
                        .rendered(
                                "DELETE m FROM (" + String.join(" UNION ALL ", Collections.nCopies(part.size(), row)),
                                part.stream().flatMap(List::stream).toList())
                        .sql(") k STRAIGHT_JOIN " + table + " m {index PRIMARY} ON " + match)
                        .execute(session.connection());
            } catch (SQLException e) {
                throw SqlErrors.translate(e, tables());
            }
        });
    }

    @Override
    void bind(PreparedStatement statement, int position, @Nullable Object value) throws SQLException {
        if (value instanceof String text) {
            statement.setBytes(position, text.getBytes(UTF_8));
        } else {
            super.bind(statement, position, value instanceof Instant time ? DATETIME.format(time) : value);
        }
    }

    @Override
    @Nullable
    String text(ResultSet row, int column) throws SQLException {
        byte[] bytes = row.getBytes(column);
        return bytes == null ? null : new String(bytes, UTF_8);
    }

    @Override
    @Nullable
    Instant time(ResultSet row, int column) throws SQLException {
        LocalDateTime time = row.getObject(column, LocalDateTime.class);
        return time == null ? null : time.toInstant(ZoneOffset.UTC);
    }
}
