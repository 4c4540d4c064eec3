package io.rabbitoutbox.systemtests.storedformat;

import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Service;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.HexFormat;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A service's tables and rows as SQL. Only two things differ from what is stored: a time in the future becomes the year
 * 2200, so that the fixture does not age, and the name of the writer's machine is replaced.
 */
final class FixtureDump {
    private static final Pattern CREATE_TABLE = Pattern.compile("(?m)^CREATE [A-Z ]*TABLE (?:IF NOT EXISTS )?(\\w+)");

    private final Service service;
    private final boolean mysql;
    private final StringBuilder rows = new StringBuilder();
    private final Set<String> emptyColumns = new TreeSet<>();

    private FixtureDump(Service service) {
        this.service = service;
        this.mysql = service.engine == Engine.MARIADB || service.engine == Engine.MYSQL;
    }

    /** Fails if a column has no value in any row, so that a new table or column cannot be left out of a fixture. */
    static String of(Service service) {
        FixtureDump dump = new FixtureDump(service);
        StringBuilder tables = new StringBuilder();
        // The triggers come last, or they would change the rows as those are restored.
        StringBuilder triggers = new StringBuilder();
        for (String statement :
                service.store.schemaSql(service.database.jdbcUrl()).split("(?<=;\n)", -1)) {
            (statement.contains("CREATE TRIGGER") ? triggers : tables).append(statement);
            Matcher table = CREATE_TABLE.matcher(statement);
            if (table.find() && !table.group(1).equals("outbox_format")) {
                dump.add(table.group(1), statement.contains("AS IDENTITY"));
            }
        }
        assertThat(dump.emptyColumns).as("the columns without a value").isEmpty();
        return tables.append(dump.rows).append(triggers).toString();
    }

    private void add(String table, boolean hasSequence) {
        service.commit(connection -> {
            try (Statement statement = connection.createStatement();
                    ResultSet row = statement.executeQuery("SELECT * FROM " + table)) {
                ResultSetMetaData columns = row.getMetaData();
                for (int column = 1; column <= columns.getColumnCount(); column++) {
                    emptyColumns.add(table + "." + columns.getColumnName(column));
                }
                while (row.next()) {
                    StringJoiner values = new StringJoiner(", ", "INSERT INTO " + table + " VALUES (", ");\n");
                    for (int column = 1; column <= columns.getColumnCount(); column++) {
                        if (row.getObject(column) == null) {
                            values.add("NULL");
                        } else {
                            values.add(literal(row, column));
                            emptyColumns.remove(table + "." + columns.getColumnName(column));
                        }
                    }
                    rows.append(values);
                }
            }
        });
        if (hasSequence) {
            rows.append("ALTER TABLE " + table + " ALTER COLUMN id RESTART WITH 1000;\n");
        }
    }

    private String literal(ResultSet row, int column) throws SQLException {
        String type = row.getMetaData().getColumnTypeName(column);
        if (row.getObject(column) instanceof Boolean flag) {
            return flag ? "TRUE" : "FALSE";
        } else if (type.matches("(?i).*(bytea|binary|blob).*")) {
            return (service.engine == Engine.POSTGRES ? "'\\x" : "X'")
                    + HexFormat.of().formatHex(row.getBytes(column)) + "'";
        } else if (type.matches("(?i).*time.*") && time(row, column).isAfter(Instant.now())) {
            return mysql ? "'2200-01-01 00:00:00'" : "'2200-01-01 00:00:00+00'";
        } else if (row.getMetaData().getColumnName(column).equalsIgnoreCase("host")) {
            return "'fixture-host'";
        }
        String text = row.getString(column)
                .replaceFirst("(of cluster '[^'@]*@)[^']*", "$1fixture-host")
                .replace("'", "''");
        return "'" + (mysql ? text.replace("\\", "\\\\") : text) + "'";
    }

    private Instant time(ResultSet row, int column) throws SQLException {
        return mysql
                ? row.getObject(column, LocalDateTime.class).toInstant(ZoneOffset.UTC)
                : row.getObject(column, OffsetDateTime.class).toInstant();
    }
}
