package io.rabbitoutbox.jdbc.schema;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.jdbc.sql.Database;
import io.rabbitoutbox.jdbc.sql.Dialect;
import io.rabbitoutbox.jdbc.sql.MySqlDialect;
import io.rabbitoutbox.jdbc.sql.SqlErrors;
import io.rabbitoutbox.runtime.Deadline;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Creates and upgrades the tables, apart from the application's own scripts and history. */
public final class Migrations {
    /** The newest format that this library knows. A script raises it only if it shuts earlier libraries out. */
    private static final int FORMAT = 1;

    /** Users know the store by this name, and so it is the one that they set log levels for. */
    static final Logger LOG = LoggerFactory.getLogger("io.rabbitoutbox.jdbc.JdbcStore");

    private static final Duration LONGEST_WAIT = Duration.ofMinutes(10);
    private static final Duration BETWEEN_TRIES = Duration.ofSeconds(2);
    private static final Pattern ADD_COLUMN = Pattern.compile("(?m)^ALTER TABLE (\\S+) ADD COLUMN (\\w+) \\w.*;$");

    /** Runs scripts, given by name, on tables of a revision. */
    private interface Runner {
        void run(Connection locked, Dialect dialect, int revision, Map<String, String> scripts) throws SQLException;
    }

    private final Database database;

    public Migrations(Database database) {
        this.database = database;
    }

    /** Returns the tables' revision, or throws if they are missing, outdated or too new. */
    public static int requireCurrent(Connection connection, Dialect dialect) throws SQLException {
        int revision = revision(connection, dialect);
        if (revision < Scripts.REVISION) {
            throw revision == 0
                    ? SqlErrors.missingTables(dialect.tables())
                    : SqlErrors.outdatedTables(dialect.tables());
        }
        return revision;
    }

    public void migrate() {
        try {
            Class.forName("org.flywaydb.core.Flyway", false, Migrations.class.getClassLoader());
        } catch (ClassNotFoundException e) {
            throw new SetupException(
                    SetupException.Code.OTHER,
                    "Flyway is not on the class path.",
                    "Add it, or call migrateWithoutFlyway().");
        }
        migrate(FlywayRunner::run);
    }

    /** For a process where Flyway is absent, or is the application's and of any version. */
    public void migrateWithoutFlyway() {
        migrate((connection, dialect, revision, scripts) -> {
            createSchemaIfMissing(connection, dialect);
            for (String script : scripts.values()) {
                for (String sql : Scripts.statements(script)) {
                    Dialect.execute(connection, sql);
                }
            }
        });
    }

    /** DDL that waits for a table holds up every writer behind it, so it soon gives way and is tried again. */
    private void migrate(Runner runner) {
        Deadline giveUp = Deadline.after(LONGEST_WAIT);
        while (true) {
            try {
                upgrade(runner);
                new IdSequences(database).raiseAll();
                return;
            } catch (OutboxException e) {
                if (!SqlErrors.isContendedDdl(e)
                        || giveUp.hasPassed()
                        || Thread.currentThread().isInterrupted()) {
                    throw e;
                }
                LOG.warn("The migration waits for a transaction that uses the outbox tables: {}", e.getMessage());
                Deadline.after(BETWEEN_TRIES).await(() -> false);
            }
        }
    }

    private void upgrade(Runner runner) {
        database.borrow((connection, dialect) -> {
            if (revision(connection, dialect) < Scripts.REVISION) {
                // A script may take long, and so may the wait for another instance's migration.
                connection.setNetworkTimeout(Runnable::run, 0);
                dialect.exclusively(connection, locked -> runPending(runner, locked, dialect));
            }
            if (dialect instanceof MySqlDialect) {
                MySqlTriggers.install(connection, dialect);
            }
            return true;
        });
    }

    private static void runPending(Runner runner, Connection connection, Dialect dialect) throws SQLException {
        // Another instance may have migrated while this one waited. On PostgreSQL a missing table aborts the lock's
        // transaction, hence the savepoint.
        Savepoint beforeLooking = connection.getAutoCommit() ? null : connection.setSavepoint();
        int revision = revision(connection, dialect);
        if (beforeLooking != null) {
            connection.rollback(beforeLooking);
        }
        Map<String, String> scripts = new LinkedHashMap<>();
        for (String name : Scripts.after(revision)) {
            String script = Scripts.read(dialect, name);
            scripts.put(name, dialect instanceof MySqlDialect ? withoutAddedColumns(connection, script) : script);
        }
        if (!scripts.isEmpty()) {
            runner.run(connection, dialect, revision, scripts);
        }
    }

    /** MySQL keeps the DDL of a script that stopped halfway, and has no ADD COLUMN IF NOT EXISTS. */
    private static String withoutAddedColumns(Connection connection, String script) {
        return ADD_COLUMN.matcher(script).replaceAll(add -> {
            try {
                Dialect.execute(connection, "SELECT " + add.group(2) + " FROM " + add.group(1) + " LIMIT 0");
                return "";
            } catch (SQLException e) {
                // Any cause other than a missing column shows again when the statement runs.
                return Matcher.quoteReplacement(add.group());
            }
        });
    }

    /** Looks first, because even IF NOT EXISTS needs the right to create schemas. */
    private static void createSchemaIfMissing(Connection connection, Dialect dialect) throws SQLException {
        String schema = dialect.tables().schema();
        if (schema != null
                && dialect.plain("schema.find", dialect.schemaName(schema))
                        .read(connection, row -> row.text("name"))
                        .isEmpty()) {
            Dialect.execute(connection, "CREATE SCHEMA " + dialect.quote(schema));
        }
    }

    /** Returns 0 if the tables are missing. On PostgreSQL, that aborts an open transaction. */
    private static int revision(Connection connection, Dialect dialect) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery(dialect.statements().get("schema.format"))) {
            if (!row.next()) {
                return 0;
            } else if (row.getInt("version") > FORMAT) {
                throw new SetupException(
                        SetupException.Code.TABLES_TOO_NEW,
                        "The outbox tables have format " + row.getInt("version")
                                + ", but this version of Rabbit Outbox knows formats up to " + FORMAT + ".",
                        "Upgrade the library.");
            }
            // The first revision has no column for its number, and a later one than ours only adds to the tables.
            int revision = row.getMetaData().getColumnCount() == 1 ? 1 : row.getInt("revision");
            return Math.max(1, Math.min(Scripts.REVISION, revision));
        } catch (SQLException e) {
            if (SqlErrors.isMissingTable(e) || e.getErrorCode() == 1049) {
                return 0;
            }
            throw e;
        }
    }
}
