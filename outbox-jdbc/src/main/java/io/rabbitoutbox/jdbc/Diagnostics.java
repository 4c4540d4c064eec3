package io.rabbitoutbox.jdbc;

import static io.rabbitoutbox.jdbc.sql.Columns.byName;
import static java.util.Objects.requireNonNullElse;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.jdbc.outbox.JdbcOutboxStore;
import io.rabbitoutbox.jdbc.schema.MySqlTriggers;
import io.rabbitoutbox.jdbc.schema.PostgresChecks;
import io.rabbitoutbox.jdbc.sql.Database;
import io.rabbitoutbox.jdbc.sql.Dialect;
import io.rabbitoutbox.jdbc.sql.MySqlDialect;
import io.rabbitoutbox.jdbc.sql.PostgresDialect;
import io.rabbitoutbox.jdbc.sql.Statements;
import io.rabbitoutbox.jdbc.sql.Tables;
import io.rabbitoutbox.text.Text;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The sidecar's questions about the tables, none of which needs an extra privilege. It comes from {@link JdbcStore#port}.
 * Applications do not use it, and it can change in any release.
 */
public final class Diagnostics {
    private static final int MAX_SUBSCRIPTIONS = 100;

    private final Database database;

    Diagnostics(Database database) {
        this.database = database;
    }

    /** The names of up to 100 subscriptions that have inbox rows or have lately parked a message. */
    public List<String> subscriptions() {
        return database.withHandle(handle -> {
            Set<String> names = new TreeSet<>(handle.createQuery("diagnostics.parking_subscriptions")
                    .mapTo(String.class)
                    .list());
            Optional<String> name = Optional.of("");
            while (name.isPresent() && names.size() < MAX_SUBSCRIPTIONS) {
                name = handle.createQuery("diagnostics.next_subscription")
                        .bind("after", name.get())
                        .mapTo(String.class)
                        .findOne();
                name.ifPresent(names::add);
            }
            return names.stream().limit(MAX_SUBSCRIPTIONS).toList();
        });
    }

    /** The exchanges that the oldest 1,000 messages in the outbox go to. */
    public List<String> destinations() {
        return database.withHandle(handle -> handle.createQuery("diagnostics.destinations")
                .mapTo(String.class)
                .list());
    }

    /**
     * How many retries of a subscription, or of the relay for null, wait in the database for their time.
     *
     * @param idOrKey counts only those with this message id or ordering key
     */
    public long waitingRetries(@Nullable String subscription, @Nullable String idOrKey) {
        return database.withHandle(handle -> (subscription == null
                        ? handle.createQuery("diagnostics.relay_retries")
                        : handle.createQuery("diagnostics.subscription_retries").bind("name", subscription))
                .bind("everything", idOrKey == null ? 1 : 0)
                .bind("word", Text.key(requireNonNullElse(idOrKey, "")))
                .mapTo(long.class)
                .one());
    }

    /** Reads the errors of the parking table a part at a time. */
    public ParkedErrors parkedErrors() {
        return new ParkedErrors(database);
    }

    /** Whether a message with this id waits for its time. */
    public boolean isScheduled(String messageId) {
        return database.withHandle(handle -> handle.createQuery("diagnostics.find_scheduled")
                .bind("id", Text.key(messageId))
                .mapTo(long.class)
                .findOne()
                .isPresent());
    }

    /** How many messages a cancel of this id would delete. */
    public long cancellable(String messageId) {
        return database.withHandle(
                handle -> JdbcOutboxStore.findScheduled(handle.getConnection(), Dialect.of(handle), Text.key(messageId))
                        .size());
    }

    /** The time by the database's clock. */
    public Instant now() {
        return database.withHandle(handle -> handle.createQuery("sent.bounds")
                .map(byName(row -> row.time("db_time")))
                .one());
    }

    /**
     * The database's running estimate of rows written to the outbox, good for a rate only: it includes rollbacks, can
     * lag by seconds, and can start again from zero.
     */
    public long written() {
        return database.withHandle(handle -> {
            Dialect dialect = Dialect.of(handle);
            if (dialect.statements().has("diagnostics.written")) {
                return handle.createQuery("diagnostics.written")
                        .mapTo(long.class)
                        .one();
            }
            // Where the server does not count inserts, the ids that it has given out stand for them.
            long step =
                    handle.createQuery("diagnostics.id_step").mapTo(long.class).one();
            long next = dialect.nextId(handle, "outbox_message");
            return next == Long.MAX_VALUE ? 0 : (next - 1) / step;
        });
    }

    /** Describes each setting or missing safeguard that can lose or reorder messages. A text may have several lines. */
    public List<String> problems() {
        List<String> problems = new ArrayList<>();
        database.withHandle(PostgresChecks::obstacles).forEach(obstacle -> problems.add(obstacle.getMessage()));
        if (database.dialect() instanceof PostgresDialect) {
            problems.addAll(database.withHandle(PostgresChecks::weaknesses));
        } else if (lacksMySqlTriggers()) {
            problems.add(MySqlTriggers.advice(database.dialect()));
        }
        return problems;
    }

    /** The SQL with which an administrator creates the triggers, if a MySQL or MariaDB outbox lacks them. */
    public Optional<String> missingTriggersSql() {
        return lacksMySqlTriggers()
                ? Optional.of(MySqlTriggers.forAdministrator(database.dialect()))
                : Optional.empty();
    }

    private boolean lacksMySqlTriggers() {
        return database.dialect() instanceof MySqlDialect && !database.borrow(MySqlTriggers::areActive);
    }

    /** Tries every kind of statement on the tables, changing no row, and describes each one that is refused. */
    public List<String> refusedStatements() {
        // An outage or a missing migration is thrown from here, rather than listed once for each statement.
        Statements statements = database.withHandle(Dialect::of).statements();
        List<String> refused = new ArrayList<>();
        Tables.A_COLUMN_OF_EACH.forEach((suffix, column) -> {
            String table = statements.render(Tables.DEFAULT_PREFIX + suffix);
            for (String statement : List.of(
                    "INSERT INTO $table SELECT * FROM $table",
                    "UPDATE $table SET " + column + " = " + column,
                    "DELETE FROM $table")) {
                try {
                    database.useTransaction(
                            handle -> handle.execute(statement.replace("$table", table) + " WHERE 1 = 0"));
                } catch (OutboxException e) {
                    refused.add(
                            statement.substring(0, statement.indexOf(' ')) + " on " + table + ": " + e.getMessage());
                }
            }
        });
        refused.sort(null);
        return refused;
    }
}
