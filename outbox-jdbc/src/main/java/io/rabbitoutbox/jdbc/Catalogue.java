package io.rabbitoutbox.jdbc;

import io.rabbitoutbox.OutboxException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What the database knows about the tables, apart from their rows. None of it needs an extra privilege. */
final class Catalogue {
    private static final Pattern AUTO_INCREMENT = Pattern.compile("AUTO_INCREMENT=(\\d+)");

    /** Each table that is written, with a column to update. */
    private static final Map<String, String> WRITTEN = new TreeMap<>(Map.of(
            "outbox_message", "hold_id",
            "outbox_key", "used_at",
            "outbox_relay_hold", "attempts",
            "outbox_relay", "ready",
            "outbox_lease", "epoch",
            "outbox_inbox", "expires_at",
            "outbox_subscription_hold", "attempts",
            "outbox_held_message", "hold_id",
            "outbox_parked", "attempts"));

    private Catalogue() {}

    static long written(Session session) {
        Dialect dialect = session.dialect();
        if (dialect instanceof MySqlDialect) {
            // MySQL 8 caches the same number in information_schema for a day.
            Matcher next = AUTO_INCREMENT.matcher(session.query("SHOW CREATE TABLE outbox_message")
                    .read(row -> row.text() + row.text())
                    .get(0));
            return next.find() ? Long.parseLong(next.group(1)) - 1 : 0;
        } else if (dialect instanceof PostgresDialect) {
            return session.query("SELECT pg_stat_get_tuples_inserted(CAST('outbox_message' AS regclass))")
                    .read(Columns::number)
                    .get(0);
        }
        String schema = dialect.tables().schema();
        return session.query("""
                        SELECT MAX(identity_base) - 1 FROM information_schema.columns
                        WHERE UPPER(table_name) = UPPER(:name) AND table_schema = COALESCE(:schema, CURRENT_SCHEMA)""")
                .bind("name", dialect.tables().prefix() + "message")
                .bind("schema", schema == null ? null : dialect.schemaName(schema))
                .read(Columns::number)
                .get(0);
    }

    static List<String> refusedStatements(Database database) {
        // An outage or a missing migration is thrown from here, rather than listed once for each statement.
        Dialect dialect = database.lone(Session::dialect);
        List<String> refused = new ArrayList<>();
        WRITTEN.forEach((table, column) -> {
            for (String statement : List.of(
                    "INSERT INTO $table SELECT * FROM $table",
                    "UPDATE $table SET " + column + " = " + column,
                    "DELETE FROM $table")) {
                try {
                    database.write(session -> session.update(statement.replace("$table", table) + " WHERE 1 = 0")
                            .execute());
                } catch (OutboxException e) {
                    refused.add(statement.substring(0, statement.indexOf(' ')) + " on " + dialect.sql(table) + ": "
                            + e.getMessage());
                }
            }
        });
        return refused;
    }
}
