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
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jdbi.v3.core.statement.SqlStatement;
import org.jspecify.annotations.Nullable;

/** MySQL and MariaDB, with either one's driver. Text travels as UTF-8 bytes and time as UTC, whatever the session's. */
final class MySqlDialect extends Dialect {
    private static final Pattern AUTO_INCREMENT = Pattern.compile("AUTO_INCREMENT=(\\d+)");
    private static final DateTimeFormatter DATETIME = DateTimeFormatter.ofPattern(
                    "uuuu-MM-dd HH:mm:ss.SSSSSS", Locale.ROOT)
            .withZone(ZoneOffset.UTC);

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

    /** MySQL 8 caches the same number in information_schema for a day. */
    @Override
    long written(Session session) {
        Matcher next = AUTO_INCREMENT.matcher(session.query("SHOW CREATE TABLE outbox_message")
                .read(row -> row.text() + row.text())
                .get(0));
        return next.find() ? Long.parseLong(next.group(1)) - 1 : 0;
    }

    @Override
    boolean limitsPackets() {
        return true;
    }

    @Override
    void check(Connection connection) throws SQLException {
        // MariaDB may give its version as 5.5.5-10.11.6-MariaDB to a MySQL driver.
        String version = connection.getMetaData().getDatabaseProductVersion();
        if (!version.contains("MariaDB")) {
            requireVersion(connection, 8, 0);
        } else if (version.matches("(5\\.5\\.5-)?(5\\.5\\.\\d\\d|10\\.[0-5]\\.).*")) {
            throw new SetupException("MariaDB " + version + " is too old; Rabbit Outbox needs 10.6 or later");
        }
    }

    @Override
    Restore begin(Connection connection) throws SQLException {
        execute(connection, "SET @rabbitoutbox_wait = @@SESSION.wait_timeout, SESSION wait_timeout = " + IDLE_SECONDS);
        connection.setAutoCommit(false);
        execute(connection, "SET TRANSACTION ISOLATION LEVEL READ COMMITTED");
        return () -> execute(connection, "SET SESSION wait_timeout = @rabbitoutbox_wait");
    }

    @Override
    boolean allowsAutoCommitAt(int isolation) {
        return isolation != Connection.TRANSACTION_READ_UNCOMMITTED;
    }

    @Override
    String lockKeys(int keys) {
        return sql("INSERT INTO outbox_key (ordering_key) VALUES ")
                + Plain.repeat("(?)", keys)
                + sql(" ON DUPLICATE KEY UPDATE used_at = IF(used_at < {now + -30000000}, {now}, used_at)");
    }

    @Override
    void exclusively(Connection connection, Exclusive work) throws SQLException {
        execute(connection, "DO GET_LOCK('io.rabbitoutbox.migrate', 600)");
        try {
            work.run(connection);
        } finally {
            execute(connection, "DO RELEASE_LOCK('io.rabbitoutbox.migrate')");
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
