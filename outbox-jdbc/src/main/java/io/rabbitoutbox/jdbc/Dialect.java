package io.rabbitoutbox.jdbc;

import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.spi.Diagnostics;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jdbi.v3.core.statement.SqlStatement;
import org.jspecify.annotations.Nullable;

/**
 * What differs between databases. Shared SQL has these marks, which {@link #sql} replaces:
 *
 * <ul>
 *   <li><code>{now}</code> and <code>{now + x}</code>: the database's time, and that plus x microseconds;
 *   <li><code>{in :x}</code>: a test against the list x;
 *   <li><code>{index x}</code> and <code>{update x}</code>: after a table, the index to read or update it by;
 *   <li><code>{fixed x}</code>: in an index's order, its column x, which the query fixes to null or to one value;
 *   <li><code>{server}</code>: the {@link ServerRun};
 *   <li><code>{latest}</code>: before a write, that it may act on rows that changed after the transaction's snapshot;
 *   <li><code>{slot}</code> and <code>{bytes}</code>: the partition hash and the size of the message row m.
 * </ul>
 */
abstract class Dialect {
    /** How long the server lets one of our transactions idle, so that a frozen process cannot keep its locks. */
    static final int IDLE_SECONDS = 3;

    private static final Pattern MARK =
            Pattern.compile("\\{(now \\+|now|fixed|index|in|update|slot|bytes|server|latest) ?([^}]*)}");
    private static final int MAX_CACHED = 500;

    private final Tables tables;
    private final Map<String, String> rendered = new ConcurrentHashMap<>();

    Dialect(Tables tables) {
        this.tables = tables;
    }

    /** Restores what {@link #begin} changed. */
    interface Restore extends AutoCloseable {
        @Override
        void close() throws SQLException;
    }

    /** Work that needs the database to itself. */
    interface Exclusive {
        void run(Connection connection) throws SQLException;
    }

    final Tables tables() {
        return tables;
    }

    final String sql(String template) {
        String sql = rendered.get(template);
        if (sql == null) {
            String marked = MARK.matcher(template)
                    .replaceAll(mark -> Matcher.quoteReplacement(expand(mark.group(1), mark.group(2))));
            sql = tables.rename(marked, this::quote);
            if (rendered.size() < MAX_CACHED) {
                rendered.put(template, sql);
            }
        }
        return sql;
    }

    private String expand(String mark, String argument) {
        return switch (mark) {
            case "now" -> now();
            case "now +" -> nowPlus(argument);
            case "fixed" -> orderByFixed(argument);
            case "in" -> in(argument.substring(1));
            case "index" -> index(argument);
            case "update" -> updateIndex(argument);
            case "server" -> serverRun();
            case "latest" -> onLatestRows();
            case "slot" -> "COALESCE(" + hash("m.ordering_key") + ", m.id)";
            default ->
                "(OCTET_LENGTH(m.payload) + COALESCE(OCTET_LENGTH(m.headers), 0)"
                        + " + COALESCE(OCTET_LENGTH(m.properties), 0))";
        };
    }

    /** The folder of its schema scripts. */
    abstract String folder();

    abstract String now();

    abstract String nowPlus(String micros);

    /** A non-negative hash of a text, and null for null. */
    abstract String hash(String text);

    /** A text up to its first line break. */
    abstract String firstLine(String text);

    abstract InboxClaims claims();

    abstract RelayQueries relayQueries();

    /** See {@link Diagnostics#written}. */
    abstract long written(Session session);

    /** Throws {@link SetupException} if this server cannot keep the guarantees. */
    abstract void check(Connection connection) throws SQLException;

    /** Starts a READ COMMITTED transaction of our own on a connection in auto-commit mode. */
    abstract Restore begin(Connection connection) throws SQLException;

    /** Locks this many keys, which it takes as parameters, until the transaction ends. */
    abstract String lockKeys(int keys);

    /** Runs migrations while no other process does, on a connection in auto-commit mode. */
    abstract void exclusively(Connection connection, Exclusive work) throws SQLException;

    /** The id that a table gives out next, or the highest possible one if this login cannot tell. */
    abstract long nextId(Session session, String table);

    /** Raises the id that a table gives out next. It may commit. */
    abstract void setNextId(Session session, String table, long id) throws SQLException;

    /** Whether the server itself keeps a table's next id above its rows. */
    boolean keepsIdsAboveRows() {
        return false;
    }

    /** Where it can, waits briefly for the outbox's writers and keeps new ones out until the transaction ends. */
    void lockOutWriters(Session session) throws SQLException {}

    /** Sentences on what would lose or reorder messages without failing any statement. */
    List<String> obstacles(Session session) {
        return List.of();
    }

    /** Zero or null until {@link ServerRun#read} has been called in this run. */
    String serverRun() {
        return "(SELECT token FROM outbox_server_run WHERE id = 1)";
    }

    String onLatestRows() {
        return "";
    }

    /** Deletes a scheduled row in the caller's transaction, and says whether it was still there. */
    boolean deleteScheduled(Connection transaction, long id) throws SQLException {
        return new Plain(this)
                        .sql("{latest}DELETE FROM outbox_message WHERE id = ?", id)
                        .execute(transaction)
                > 0;
    }

    /** The schema's name as the catalogue has it. */
    String schemaName(String schema) {
        return schema;
    }

    String quote(String schema) {
        return '"' + schemaName(schema) + '"';
    }

    String in(String parameter) {
        return "= ANY(:" + parameter + ")";
    }

    /** Binds the list of an <code>{in :x}</code>, whose elements are all Long or all String. */
    void bindList(SqlStatement<?> statement, String name, List<?> values) {
        String type = !values.isEmpty() && values.get(0) instanceof String ? "varchar" : "bigint";
        statement.bind(
                name,
                (position, prepared, context) ->
                        prepared.setArray(position, context.getConnection().createArrayOf(type, values.toArray())));
    }

    /** The most elements in such a list. */
    int maxList() {
        return 10_000;
    }

    /** Most planners follow an index only if the order names all of its columns. */
    String orderByFixed(String column) {
        return column + ", ";
    }

    String index(String name) {
        return "";
    }

    String updateIndex(String name) {
        return "";
    }

    /** A text parameter, where it must equal a text column byte for byte. */
    String exactly(String parameter) {
        return parameter;
    }

    /** A text parameter, where it must be compared as text. */
    String asText(String parameter) {
        return "CAST(" + parameter + " AS varchar)";
    }

    String replaceAll(String text, String regex, String replacement) {
        return "REGEXP_REPLACE(" + text + ", " + regex + ", " + replacement + ")";
    }

    /** Whether a locking query reads and locks every match, whatever its limit. */
    boolean locksPastLimit() {
        return false;
    }

    /** Whether a large payload can be too much for one statement. */
    boolean limitsPackets() {
        return false;
    }

    /** Whether a lone statement at this isolation level sees only committed rows and disturbs no writer. */
    boolean allowsAutoCommitAt(int isolation) {
        return isolation == Connection.TRANSACTION_READ_COMMITTED;
    }

    /** What goes before a lone query of ours, in its round trip. */
    String queryPreamble() {
        return "";
    }

    /** Whether several statements can share a round trip. */
    boolean pipelines() {
        return false;
    }

    /** The time that a delay from now ends, if the database's clock cannot tell inside a transaction. */
    @Nullable
    Instant endOfDelay(Duration delay) {
        return null;
    }

    void bind(PreparedStatement statement, int position, @Nullable Object value) throws SQLException {
        if (value instanceof Instant time) {
            statement.setObject(position, time.atOffset(ZoneOffset.UTC));
        } else if (value == null) {
            statement.setNull(position, Types.VARCHAR);
        } else {
            statement.setObject(position, value);
        }
    }

    @Nullable
    String text(ResultSet row, int column) throws SQLException {
        return row.getString(column);
    }

    @Nullable
    Instant time(ResultSet row, int column) throws SQLException {
        OffsetDateTime time = row.getObject(column, OffsetDateTime.class);
        return time == null ? null : time.toInstant();
    }

    /** What follows FROM to reach a table's rows, as m, by the ids of {@link #bindIds}, and to lock no others. */
    String byIds(String table) {
        return table + " m WHERE m.id {in :ids}";
    }

    void bindIds(SqlStatement<?> statement, List<Long> ids) {
        bindList(statement, "ids", ids);
    }

    String deleteByIds(String table) {
        return "DELETE FROM " + byIds(table);
    }

    /** Deletes rows by primary keys of text columns, and locks no others. */
    void deleteByKeys(Session session, String table, List<String> columns, List<List<String>> keys) {
        session.batch(
                "DELETE FROM " + table + " WHERE " + String.join(" = ? AND ", columns) + " = ?", keys, key -> key);
    }

    /** Rounded up, so that nothing becomes due early. */
    static long micros(Duration duration) {
        return duration.getSeconds() * 1_000_000 + (duration.getNano() + 999) / 1000;
    }

    static void execute(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }
}
