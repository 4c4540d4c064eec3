package io.rabbitoutbox.jdbc.sql;

import static io.rabbitoutbox.jdbc.sql.Columns.byName;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.rabbitoutbox.runtime.Errors;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** MySQL and MariaDB, with either one's driver. Text travels as UTF-8 bytes and time as UTC, whatever the session's. */
public final class MySqlDialect extends Dialect {
    /** Without this prefix, MariaDB ends a REPEATABLE READ transaction that writes a row which has changed since. */
    public static final String WITHOUT_SNAPSHOT = "SET STATEMENT innodb_snapshot_isolation = OFF FOR ";

    private static final Pattern AUTO_INCREMENT = Pattern.compile("AUTO_INCREMENT=(\\d+)");
    private static final DateTimeFormatter DATETIME = DateTimeFormatter.ofPattern(
                    "uuuu-MM-dd HH:mm:ss.SSSSSS", Locale.ROOT)
            .withZone(ZoneOffset.UTC);
    private static final int NOT_SUPPORTED = 1235;

    private volatile boolean takesAllWrites;

    MySqlDialect(Tables tables) {
        super("mysql", tables);
        // A script is written without asking a server, so it has the prefix in a comment that only MariaDB 11.4 and
        // later run.
        statements().define("latest", "/*M!110402 " + WITHOUT_SNAPSHOT + "*/ ");
    }

    @Override
    void check(Connection connection) throws SQLException {
        Map<String, String> settings = new HashMap<>();
        plain("server.settings")
                .read(connection, row -> Map.entry(row.text("Variable_name"), row.text("Value")))
                .forEach(setting -> settings.put(setting.getKey(), setting.getValue()));
        String version = settings.getOrDefault("version", "");
        if (version.contains("MariaDB")) {
            SupportedServers.require("MariaDB", version, "10.6");
        } else {
            SupportedServers.require("MySQL", version, "8.0.13");
        }
        if ("ON".equals(settings.get("log_bin")) && "STATEMENT".equals(settings.get("binlog_format"))) {
            throw SupportedServers.unsupported(
                    "This server has binlog_format=STATEMENT, under which InnoDB takes no writes at READ COMMITTED, as the relay needs.",
                    "Set binlog_format to ROW or MIXED.");
        }
        statements().define("latest", settings.containsKey("innodb_snapshot_isolation") ? WITHOUT_SNAPSHOT : "");
        takesAllWrites = !"ON".equals(settings.get("wsrep_on"))
                && !"OFF".equals(settings.get("group_replication_single_primary_mode"))
                && "1".equals(settings.get("auto_increment_increment"));
    }

    /** False on a node of a cluster, whose rows can come from transactions that it does not see until they commit. */
    public boolean takesAllWrites() {
        return takesAllWrites;
    }

    @Override
    Restore begin(Connection connection, boolean shortLockTimeout) throws SQLException {
        plain(shortLockTimeout ? "transaction.begin_with_lock_timeout" : "transaction.begin")
                .execute(connection);
        connection.setAutoCommit(false);
        execute(connection, "SET TRANSACTION ISOLATION LEVEL READ COMMITTED");
        return () -> plain(shortLockTimeout ? "transaction.restore_with_lock_timeout" : "transaction.restore")
                .execute(connection);
    }

    @Override
    public void exclusively(Connection connection, Exclusive work) throws SQLException {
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

    /** Some SQL modes leave the table's options out of its definition. */
    @Override
    public long nextId(Handle handle, String table) {
        String definition = handle.createQuery("ids.next " + table)
                .map(byName(row -> row.text("Create Table")))
                .one();
        Matcher next = AUTO_INCREMENT.matcher(definition);
        return next.find() ? Long.parseLong(next.group(1)) : definition.contains("ENGINE=") ? 1 : Long.MAX_VALUE;
    }

    @Override
    public boolean keepsIdsAboveRows() {
        return true;
    }

    @Override
    public String quote(String schema) {
        return '`' + schema.replace("`", "``") + '`';
    }

    /** The role comes first, since it may be what allows the database. */
    @Override
    void enter(Connection connection, Session session) throws SQLException {
        Session present = session(connection);
        if (!Objects.equals(present.role(), session.role())) {
            execute(connection, "SET ROLE " + session.role());
        }
        String place = session.place();
        if (place != null && !place.equals(present.place())) {
            // The driver must know of the change, but may skip one that it wrongly takes for none.
            connection.setCatalog(place);
            execute(connection, "USE " + quote(place));
        }
    }

    @Override
    @Nullable
    String placeKnownToDriver(Connection connection) throws SQLException {
        String catalog = connection.getCatalog();
        return catalog == null || catalog.isEmpty() ? null : catalog;
    }

    @Override
    public boolean hasJustCaused(Connection connection, Throwable failure) throws SQLException {
        List<Integer> codes = plain("statement.errors").read(connection, row -> row.integer("Code"));
        return Errors.chain(failure).stream()
                .anyMatch(cause -> cause instanceof SQLException e && codes.contains(e.getErrorCode()));
    }

    @Override
    boolean allowsAutoCommitAt(int isolation) {
        return isolation != Connection.TRANSACTION_READ_UNCOMMITTED;
    }

    /** These servers have no arrays, so a list of ids goes as JSON. */
    @Override
    void bind(PreparedStatement statement, int position, @Nullable Object value) throws SQLException {
        if (value instanceof String text) {
            statement.setBytes(position, text.getBytes(UTF_8));
        } else if (value instanceof List<?> ids) {
            statement.setString(position, ids.toString());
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
