package io.rabbitoutbox.jdbc;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.spi.Diagnostics;
import io.rabbitoutbox.text.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** The sidecar's questions about the tables. None of them needs an extra privilege. */
final class JdbcDiagnostics implements Diagnostics {
    private static final int MAX_SUBSCRIPTIONS = 100;

    private final Database database;

    JdbcDiagnostics(Database database) {
        this.database = database;
    }

    @Override
    public List<String> subscriptions() {
        return database.lone(session -> {
            Set<String> names = new TreeSet<>(session.query("""
                            SELECT DISTINCT subscription
                            FROM (SELECT subscription FROM outbox_parked ORDER BY id DESC LIMIT 1000) latest
                            WHERE subscription IS NOT NULL""").read(Columns::text));
            // One index probe for each name, where DISTINCT would read the whole inbox.
            Optional<String> name = Optional.of("");
            while (name.isPresent() && names.size() < MAX_SUBSCRIPTIONS) {
                name = session.query(
                                "SELECT subscription FROM outbox_inbox WHERE subscription > :after ORDER BY subscription LIMIT 1")
                        .bind("after", name.get())
                        .first(Columns::text);
                name.ifPresent(names::add);
            }
            return names.stream().limit(MAX_SUBSCRIPTIONS).toList();
        });
    }

    @Override
    public List<String> destinations() {
        return database.lone(session -> session.query("""
                        SELECT DISTINCT exchange FROM (SELECT exchange FROM outbox_message ORDER BY id LIMIT 1000) oldest
                        ORDER BY exchange""").read(Columns::text));
    }

    @Override
    public boolean isScheduled(String messageId) {
        return database.lone(session -> session.query(
                        "SELECT m.id FROM outbox_message m {index outbox_message_cancel}" + JdbcMonitorStore.SCHEDULED
                                + " AND m.message_id = " + session.dialect().asText(":id") + " LIMIT 1")
                .bind("id", Text.key(messageId))
                .first(Columns::number)
                .isPresent());
    }

    @Override
    public long written() {
        return database.lone(session -> session.dialect().written(session));
    }

    @Override
    public List<String> problems() {
        List<String> problems =
                new ArrayList<>(database.lone(session -> session.dialect().obstacles(session)));
        if (database.dialect() instanceof PostgresDialect) {
            problems.addAll(database.lone(PostgresChecks::weaknesses));
        } else if (lacksMySqlTriggers()) {
            problems.add(MySqlTriggers.advice(database.dialect()));
        }
        return problems;
    }

    @Override
    public Optional<String> missingTriggersSql() {
        return lacksMySqlTriggers()
                ? Optional.of(MySqlTriggers.forAdministrator(database.dialect()))
                : Optional.empty();
    }

    private boolean lacksMySqlTriggers() {
        return database.dialect() instanceof MySqlDialect && !database.borrow(MySqlTriggers::work);
    }

    @Override
    public List<String> refusedStatements() {
        // An outage or a missing migration is thrown from here, rather than listed once for each statement.
        Dialect dialect = database.lone(Session::dialect);
        List<String> refused = new ArrayList<>();
        Tables.A_COLUMN_OF_EACH.forEach((suffix, column) -> {
            String table = Tables.DEFAULT_PREFIX + suffix;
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
        refused.sort(null);
        return refused;
    }
}
