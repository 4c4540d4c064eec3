package io.rabbitoutbox.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.SetupException;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.flywaydb.core.Flyway;
import org.flywaydb.core.api.ResourceProvider;
import org.flywaydb.core.api.resource.LoadableResource;
import org.jspecify.annotations.Nullable;

/** Creates and upgrades the tables with Flyway, apart from the application's own scripts and history. */
final class Migrations {
    /** In order. Each ends by writing its number to the format table, so that plain SQL users get one too. */
    private static final List<String> SCRIPTS = List.of("V1__create_tables.sql");

    private static final int FORMAT = SCRIPTS.size();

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
        database.borrow((connection, dialect) -> {
            int format = format(connection, dialect);
            if (format < FORMAT) {
                connection.setNetworkTimeout(Runnable::run, 0);
                dialect.exclusively(
                        connection, locked -> flyway(locked, dialect, format).migrate());
            }
            return format;
        });
    }

    /** 0 if the tables are missing. The connection must be in auto-commit mode. */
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

    private static Flyway flyway(Connection connection, Dialect dialect, int format) {
        // Flyway asks for two connections, which a pool of one does not have.
        Connection shared = ignoring(connection, Set.of("close"));
        DataSource source = Proxies.of(DataSource.class, (proxy, method, arguments) -> switch (method.getName()) {
            case "getConnection" -> shared;
            case "hashCode" -> 0;
            case "equals" -> false;
            default -> null;
        });
        String schema = dialect.tables().schema();
        return Flyway.configure(Migrations.class.getClassLoader())
                .dataSource(source)
                .schemas(schema == null ? new String[0] : new String[] {dialect.schemaName(schema)})
                .table(dialect.tables().prefix() + "schema_history")
                .baselineOnMigrate(true)
                .baselineVersion(String.valueOf(format))
                .placeholderReplacement(false)
                .javaMigrationClassProvider(List::of)
                .resourceProvider(new Scripts(dialect))
                .load();
    }

    private static String script(Dialect dialect, String name) {
        try (InputStream in = Migrations.class.getResourceAsStream("schema/" + dialect.folder() + "/" + name)) {
            return dialect.sql(new String(requireNonNull(in, name).readAllBytes(), UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Gives Flyway the scripts with this store's table names, and spares it a scan of the class path. */
    private record Scripts(Dialect dialect) implements ResourceProvider {
        @Override
        public @Nullable LoadableResource getResource(String name) {
            return null;
        }

        @Override
        public Collection<LoadableResource> getResources(String prefix, String[] suffixes) {
            return SCRIPTS.stream()
                    .filter(name ->
                            name.startsWith(prefix) && Stream.of(suffixes).anyMatch(name::endsWith))
                    .<LoadableResource>map(name -> new Script(name, script(dialect, name)))
                    .toList();
        }
    }

    private static final class Script extends LoadableResource {
        private final String name;
        private final String sql;

        Script(String name, String sql) {
            this.name = name;
            this.sql = sql;
        }

        @Override
        public Reader read() {
            return new StringReader(sql);
        }

        @Override
        public String getAbsolutePath() {
            return name;
        }

        @Override
        public String getAbsolutePathOnDisk() {
            return name;
        }

        @Override
        public String getFilename() {
            return name;
        }

        @Override
        public String getRelativePath() {
            return name;
        }
    }
}
