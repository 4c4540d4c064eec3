package io.rabbitoutbox.jdbc;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A statement for someone else's transaction or for a hot path, built in parts and run by plain JDBC. */
final class Plain {
    private final Dialect dialect;
    private final StringBuilder text = new StringBuilder();
    private final List<@Nullable Object> values = new ArrayList<>();

    private int timeoutSeconds;

    Plain(Dialect dialect) {
        this.dialect = dialect;
    }

    static String repeat(String row, int times) {
        return String.join(", ", Collections.nCopies(times, row));
    }

    Plain sql(String template, Object... parameters) {
        return rendered(dialect.sql(template), Arrays.asList(parameters));
    }

    Plain rendered(String sql, List<?> parameters) {
        text.append(sql);
        values.addAll(parameters);
        return this;
    }

    /** Adds the template once for each item, with commas between. */
    <T> Plain rows(String template, List<T> items, Function<T, List<? extends @Nullable Object>> parameters) {
        text.append(repeat(dialect.sql(template), items.size()));
        items.forEach(item -> values.addAll(parameters.apply(item)));
        return this;
    }

    /** Has the server give the statement up after this long, unless it is 0. */
    Plain within(int seconds) {
        timeoutSeconds = seconds;
        return this;
    }

    /** Returns how many rows the first statement changed. */
    int execute(Connection connection) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(text.toString())) {
            bind(statement).execute();
            return statement.getUpdateCount();
        }
    }

    <T> List<T> read(Connection connection, Session.Reader<T> reader) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(text.toString());
                ResultSet rows = bind(statement).executeQuery()) {
            return Columns.readAll(rows, dialect, reader);
        }
    }

    /** Reads the second of two queries. */
    <T> List<T> readSecond(Connection connection, Session.Reader<T> reader) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(text.toString())) {
            bind(statement).execute();
            statement.getMoreResults();
            return Columns.readAll(statement.getResultSet(), dialect, reader);
        }
    }

    /** The first column of each statement that gives rows. */
    List<Set<String>> texts(Connection connection) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(text.toString())) {
            List<Set<String>> results = new ArrayList<>(2);
            for (boolean rows = bind(statement).execute();
                    rows || statement.getUpdateCount() >= 0;
                    rows = statement.getMoreResults()) {
                if (rows) {
                    results.add(new HashSet<>(Columns.readAll(statement.getResultSet(), dialect, Columns::text)));
                }
            }
            return results;
        }
    }

    private PreparedStatement bind(PreparedStatement statement) throws SQLException {
        if (timeoutSeconds > 0) {
            statement.setQueryTimeout(timeoutSeconds);
        }
        for (int i = 0; i < values.size(); i++) {
            dialect.bind(statement, i + 1, values.get(i));
        }
        return statement;
    }
}
