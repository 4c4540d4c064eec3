package io.rabbitoutbox.jdbc.sql;

import static java.util.Objects.requireNonNull;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import org.jdbi.v3.core.mapper.RowMapper;
import org.jspecify.annotations.Nullable;

/** The columns of a result's current row, by name, with the dialect's way of reading text and time. */
public record Columns(ResultSet row, Dialect dialect) {
    /** Reads one row, for Jdbi or for plain JDBC. */
    public interface Reader<T> {
        T read(Columns row) throws SQLException;
    }

    public static <T> RowMapper<T> byName(Reader<T> reader) {
        return (row, context) -> reader.read(new Columns(row, JdbiHandles.dialect(context.getConfig())));
    }

    /** Returns zero for null. */
    public long number(String column) throws SQLException {
        return row.getLong(column);
    }

    public int integer(String column) throws SQLException {
        return row.getInt(column);
    }

    public String text(String column) throws SQLException {
        return requireNonNull(optionalText(column));
    }

    public @Nullable String optionalText(String column) throws SQLException {
        return dialect.text(row, row.findColumn(column));
    }

    public Instant time(String column) throws SQLException {
        return requireNonNull(optionalTime(column));
    }

    public @Nullable Instant optionalTime(String column) throws SQLException {
        return dialect.time(row, row.findColumn(column));
    }
}
