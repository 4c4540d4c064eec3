package io.rabbitoutbox.jdbc.sql;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Runs named statements by plain JDBC. It is for someone else's transaction, whose SQLException must come through, and
 * for the hot paths, where opening a Jdbi handle would cost a noticeable part of the round trip.
 */
public final class PlainSql {
    private interface Result<T> {
        T of(Statement executed, boolean hasRows) throws SQLException;
    }

    private final Dialect dialect;
    private final List<@Nullable Object> values = new ArrayList<>();
    private String sql = "";
    private int timeoutSeconds;

    /** Whether values were written into the text, so that preparing it would only fill the driver's cache. */
    private boolean varies;

    public PlainSql(Dialect dialect) {
        this.dialect = dialect;
    }

    /**
     * Adds a statement with the values of its question marks. Only PostgreSQL takes several in one round trip. A list
     * fills the repeated part, once for each element, and an element that is itself a list has several values.
     */
    public PlainSql add(String statement, Object... parameters) {
        String text = dialect.statements().get(statement);
        for (Object parameter : parameters) {
            if (parameter instanceof List<?> elements) {
                text = Statements.repeat(text, elements.size());
                elements.forEach(element -> values.addAll(element instanceof List<?> row ? row : List.of(element)));
            } else {
                values.add(parameter);
            }
        }
        sql = sql.isEmpty() ? text : sql + ";\n" + text;
        return this;
    }

    /** Writes a value into the text, in place of its name in angle brackets. It must never come from a user. */
    public PlainSql define(String name, Object value) {
        sql = sql.replace("<" + name + ">", value.toString());
        varies = true;
        return this;
    }

    /** Has the server give the statement up after this long, unless it is 0. */
    public PlainSql within(int seconds) {
        timeoutSeconds = seconds;
        return this;
    }

    /** Returns how many rows the first statement changed. */
    public int execute(Connection connection) throws SQLException {
        if (dialect instanceof MySqlDialect && !values.isEmpty()) {
            // Before execute(), MySQL's driver asks the server whether the session is read-only, in a round trip.
            try (PreparedStatement statement = connection.prepareStatement(sql)) {
                setTimeoutAndValues(statement);
                return statement.executeUpdate();
            }
        }
        return run(connection, !values.isEmpty(), (executed, hasRows) -> executed.getUpdateCount());
    }

    public <T> List<T> read(Connection connection, Columns.Reader<T> reader) throws SQLException {
        return readEach(connection, reader).get(0);
    }

    /** Returns the rows of each statement, all of which must be queries. */
    public <T> List<List<T>> readEach(Connection connection, Columns.Reader<T> reader) throws SQLException {
        return run(connection, !values.isEmpty() || !varies, (executed, hasRows) -> {
            List<List<T>> results = new ArrayList<>(2);
            boolean more = Statements.startsWithSettings(sql) ? executed.getMoreResults() : hasRows;
            for (; more; more = executed.getMoreResults()) {
                ResultSet rows = executed.getResultSet();
                List<T> result = new ArrayList<>();
                while (rows.next()) {
                    result.add(reader.read(new Columns(rows, dialect)));
                }
                results.add(result);
            }
            return results;
        });
    }

    private <T> T run(Connection connection, boolean prepare, Result<T> result) throws SQLException {
        List<Object> pin = dialect.pin();
        if (!prepare && pin.isEmpty()) {
            try (Statement statement = connection.createStatement()) {
                return result.of(statement, statement.execute(sql));
            }
        }
        String text = pin.isEmpty()
                ? sql
                : String.join(
                        ";\n",
                        dialect.statements().get("session.pin"),
                        sql,
                        dialect.statements().get("session.unpin"));
        try (PreparedStatement statement = connection.prepareStatement(text)) {
            setTimeoutAndValues(statement);
            boolean hasRows = statement.execute();
            return result.of(statement, pin.isEmpty() ? hasRows : statement.getMoreResults());
        }
    }

    private void setTimeoutAndValues(PreparedStatement statement) throws SQLException {
        List<Object> pin = dialect.pin();
        if (timeoutSeconds > 0) {
            statement.setQueryTimeout(timeoutSeconds);
        }
        for (int i = 0; i < pin.size() + values.size(); i++) {
            dialect.bind(statement, i + 1, i < pin.size() ? pin.get(i) : values.get(i - pin.size()));
        }
    }
}
