package io.rabbitoutbox.jdbc;

import static java.util.Objects.requireNonNull;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads a row's columns from left to right. */
final class Columns {
    private final ResultSet row;
    private final Dialect dialect;
    private int column;

    private Columns(ResultSet row, Dialect dialect) {
        this.row = row;
        this.dialect = dialect;
    }

    static <T> List<T> readAll(ResultSet rows, Dialect dialect, Session.Reader<T> reader) throws SQLException {
        List<T> all = new ArrayList<>();
        while (rows.next()) {
            all.add(reader.read(new Columns(rows, dialect)));
        }
        return all;
    }

    /** Zero for null. */
    long number() throws SQLException {
        return row.getLong(++column);
    }

    int count() throws SQLException {
        return row.getInt(++column);
    }

    boolean flag() throws SQLException {
        return row.getBoolean(++column);
    }

    String text() throws SQLException {
        return requireNonNull(optionalText());
    }

    @Nullable
    String optionalText() throws SQLException {
        return dialect.text(row, ++column);
    }

    Instant time() throws SQLException {
        return requireNonNull(optionalTime());
    }

    @Nullable
    Instant optionalTime() throws SQLException {
        return dialect.time(row, ++column);
    }

    Object value() throws SQLException {
        return row.getObject(++column);
    }

    byte @Nullable [] optionalBytes() throws SQLException {
        return row.getBytes(++column);
    }
}
