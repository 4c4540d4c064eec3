package io.rabbitoutbox.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.SetupException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Creates and upgrades the tables, apart from the application's own scripts and history. */
final class Migrations {
    /** In order. Each ends by writing its number to the format table, so that plain SQL users get one too. */
    static final List<String> SCRIPTS = List.of("V1__create_tables.sql");

    private static final int FORMAT = SCRIPTS.size();

    /** In the scripts, a semicolon ends a line only where it ends a statement. */
    private static final Pattern STATEMENT_END = Pattern.compile(";\\R\\s*");

    /** Brings the tables up from a format, which was read before the lock was taken. */
    private interface Runner {
        void run(Connection locked, Dialect dialect, int format) throws SQLException;
    }

    private final Database database;

    Migrations(Database database) {
        this.database = database;
    }

    static String script(Dialect dialect) {
        return SCRIPTS.stream().map(name -> script(dialect, name)).collect(Collectors.joining("\n"));
    }

    static void requireCurrent(Connection connection, Dialect dialect) throws SQLException {
        int format = format(connection, dialect);
        if (format < FORMAT) {
            throw new SetupException(SqlErrors.missingTables(dialect.tables()));
        }
    }

    /** The connection, with the named methods doing nothing. */
    static Connection ignoring(Connection connection, Set<String> methods) {
        return Proxies.of(
                Connection.class,
                (proxy, method, arguments) ->
                        methods.contains(method.getName()) ? null : Proxies.call(connection, method, arguments));
    }

    void migrate() {
        try {
            Class.forName("org.flywaydb.core.Flyway", false, Migrations.class.getClassLoader());
        } catch (ClassNotFoundException e) {
            throw new SetupException("Flyway is not on the class path. Add it, or call migrateWithoutFlyway().");
        }
        migrate(FlywayRunner::run);
    }

    /** For a process where Flyway is absent, or is the application's and of any version. */
    void migrateWithoutFlyway() {
        migrate((connection, dialect, format) -> runPlainly(connection, dialect));
    }

    private void migrate(Runner runner) {
        database.borrow((connection, dialect) -> {
            int format = format(connection, dialect);
            if (format < FORMAT) {
                connection.setNetworkTimeout(Runnable::run, 0);
                dialect.exclusively(connection, locked -> runner.run(locked, dialect, format));
            }
            return format;
        });
    }

    private static void runPlainly(Connection connection, Dialect dialect) throws SQLException {
        // Another instance may have migrated while this one waited. On PostgreSQL a missing table aborts the lock's
        // transaction, hence the savepoint.
        Savepoint beforeLooking = connection.getAutoCommit() ? null : connection.setSavepoint();
        int format = format(connection, dialect);
        if (beforeLooking != null) {
            connection.rollback(beforeLooking);
        }
        createSchemaIfMissing(connection, dialect);
        try (Statement statement = connection.createStatement()) {
            for (String name : SCRIPTS.subList(format, FORMAT)) {
                for (String sql :
                        STATEMENT_END.splitAsStream(script(dialect, name)).toList()) {
                    statement.execute(sql);
                }
            }
        }
    }

    /** Looks first, because even IF NOT EXISTS needs the right to create schemas. */
    private static void createSchemaIfMissing(Connection connection, Dialect dialect) throws SQLException {
        String schema = dialect.tables().schema();
        if (schema != null
                && new Plain(dialect)
                        .sql(
                                "SELECT 1 FROM INFORMATION_SCHEMA.SCHEMATA WHERE SCHEMA_NAME = ?",
                                dialect.schemaName(schema))
                        .read(connection, Columns::count)
                        .isEmpty()) {
            try (Statement statement = connection.createStatement()) {
                statement.execute("CREATE SCHEMA " + dialect.quote(schema));
            }
        }
    }

    /** 0 if the tables are missing. On PostgreSQL, that aborts an open transaction. */
    private static int format(Connection connection, Dialect dialect) throws SQLException {
        int format;
        try {
            format = new Plain(dialect)
                    .sql("SELECT MAX(version) FROM outbox_format")
                    .read(connection, Columns::count)
                    .get(0);
        } catch (SQLException e) {
            if (SqlErrors.isMissingTable(e) || e.getErrorCode() == 1049) {
                return 0;
            }
            throw e;
        }
        if (format > FORMAT) {
            throw new SetupException("The outbox tables have format " + format + ", but this version of Rabbit Outbox"
                    + " knows formats up to " + FORMAT + ". Upgrade the library.");
        }
        return format;
    }

    static String script(Dialect dialect, String name) {
        try (InputStream in = Migrations.class.getResourceAsStream("schema/" + dialect.folder() + "/" + name)) {
            return dialect.sql(new String(requireNonNull(in, name).readAllBytes(), UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
