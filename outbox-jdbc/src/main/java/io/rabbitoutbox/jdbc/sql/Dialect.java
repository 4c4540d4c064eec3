package io.rabbitoutbox.jdbc.sql;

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
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/**
 * What differs between databases besides their statements. A database has a subclass of this, a file of statements with
 * its name, and a folder of schema scripts with that name.
 */
public abstract class Dialect {
    /** How long the server lets one of our transactions idle, so that a frozen process cannot keep its locks. */
    static final int IDLE_SECONDS = 3;

    /** Undoes a change to a connection when it is closed. */
    public interface Restore extends AutoCloseable {
        @Override
        void close() throws SQLException;
    }

    /** Work that needs the database to itself. */
    public interface Exclusive {
        void run(Connection connection) throws SQLException;
    }

    private final String name;
    private final Tables tables;
    private final Statements statements;

    Dialect(String name, Tables tables) {
        this.name = name;
        this.tables = tables;
        this.statements = new Statements(name, sql -> tables.rename(sql, this::quote));
    }

    Dialect(Dialect original) {
        this.name = original.name;
        this.tables = original.tables;
        this.statements = original.statements;
    }

    /** The dialect of a handle that {@link Database} has opened. */
    public static Dialect of(Handle handle) {
        return JdbiHandles.dialect(handle.getConfig());
    }

    public static void execute(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    public final String name() {
        return name;
    }

    public final Tables tables() {
        return tables;
    }

    public final Statements statements() {
        return statements;
    }

    /** Starts to prepare a named statement for plain JDBC, as {@link PlainSql#add} does. */
    public final PlainSql plain(String statement, Object... values) {
        return new PlainSql(this).add(statement, values);
    }

    /** Throws {@link SetupException} if this server cannot keep the guarantees. */
    abstract void check(Connection connection) throws SQLException;

    /**
     * Starts a READ COMMITTED transaction of our own on a connection in auto-commit mode.
     *
     * @param shortLockTimeout whether it waits at most a second for a lock
     */
    abstract Restore begin(Connection connection, boolean shortLockTimeout) throws SQLException;

    /** Runs migrations while no other process does, on a connection in auto-commit mode. */
    public abstract void exclusively(Connection connection, Exclusive work) throws SQLException;

    /** The id that a table gives out next, or the highest possible one if this login cannot tell. */
    public abstract long nextId(Handle handle, String table);

    /** Whether the database itself keeps a table's next id above the rows that it has. */
    public boolean keepsIdsAboveRows() {
        return false;
    }

    /** Changes the connection's session until it is changed again. */
    abstract void enter(Connection connection, Session session) throws SQLException;

    Session session(Connection connection) throws SQLException {
        return plain("session.read")
                .read(connection, row -> new Session(row.optionalText("role"), row.optionalText("place")))
                .get(0);
    }

    /** The session's place, if the driver can tell it without asking the server. SQL may have changed it unnoticed. */
    @Nullable
    String placeKnownToDriver(Connection connection) throws SQLException {
        return null;
    }

    /** The values for session.pin, if each plain statement is to run in a session of its own. */
    List<Object> pin() {
        return List.of();
    }

    /** Whether a failure that has left the connection's transaction usable was that of its last statement. */
    public abstract boolean hasJustCaused(Connection connection, Throwable failure) throws SQLException;

    /** The schema's name as the catalogue has it. */
    public String schemaName(String schema) {
        return schema;
    }

    public String quote(String schema) {
        return '"' + schemaName(schema) + '"';
    }

    /** Whether a statement in auto-commit mode at this isolation level sees only committed rows and disturbs no writer. */
    boolean allowsAutoCommitAt(int isolation) {
        return isolation == Connection.TRANSACTION_READ_COMMITTED;
    }

    /** Binds a duration as microseconds, rounded up so that nothing is due early, and a list as an array. */
    void bind(PreparedStatement statement, int position, @Nullable Object value) throws SQLException {
        if (value == null) {
            statement.setNull(position, Types.VARCHAR);
        } else if (value instanceof Duration time) {
            statement.setLong(position, time.getSeconds() * 1_000_000 + (time.getNano() + 999) / 1000);
        } else if (value instanceof Instant time) {
            statement.setObject(position, time.atOffset(ZoneOffset.UTC));
        } else if (value instanceof List<?> list) {
            String type = !list.isEmpty() && list.get(0) instanceof String ? "varchar" : "bigint";
            statement.setArray(position, statement.getConnection().createArrayOf(type, list.toArray()));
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
}
