package io.rabbitoutbox.jdbc.schema;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.jdbc.sql.Dialect;
import io.rabbitoutbox.jdbc.sql.Proxies;
import io.rabbitoutbox.jdbc.sql.SqlErrors;
import java.io.Reader;
import java.io.StringReader;
import java.sql.Connection;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.flywaydb.core.Flyway;
import org.flywaydb.core.api.FlywayException;
import org.flywaydb.core.api.ResourceProvider;
import org.flywaydb.core.api.resource.LoadableResource;
import org.jspecify.annotations.Nullable;

/** Runs the scripts with Flyway, under a history table of their own. No other class may need Flyway to load. */
final class FlywayRunner {
    private FlywayRunner() {}

    static void run(Connection connection, Dialect dialect, int revision, Map<String, String> scripts) {
        try {
            Flyway flyway = flyway(connection, dialect, revision, scripts);
            if (Stream.of(flyway.info().all())
                    .anyMatch(script -> script.getState().isFailed())) {
                // A script that stopped halfway can be run again.
                flyway.repair();
            }
            flyway.migrate();
        } catch (FlywayException e) {
            throw SqlErrors.translate(e, dialect.tables());
        }
    }

    private static Flyway flyway(Connection connection, Dialect dialect, int revision, Map<String, String> scripts) {
        // Flyway asks for two connections, which a pool of one does not have.
        Connection shared = Proxies.ignoring(connection, Set.of("close"));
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
                .baselineVersion(String.valueOf(revision))
                // The format table says which scripts are due, since other tools may have run some of them.
                .validateOnMigrate(false)
                .ignoreMigrationPatterns("*:missing")
                .placeholderReplacement(false)
                .javaMigrationClassProvider(List::of)
                .resourceProvider(new Resources(scripts))
                .load();
    }

    /** Gives Flyway the scripts with this store's table names, and spares it a scan of the class path. */
    private record Resources(Map<String, String> scripts) implements ResourceProvider {
        @Override
        public @Nullable LoadableResource getResource(String name) {
            return null;
        }

        @Override
        public Collection<LoadableResource> getResources(String prefix, String[] suffixes) {
            return scripts.keySet().stream()
                    .filter(name ->
                            name.startsWith(prefix) && Stream.of(suffixes).anyMatch(name::endsWith))
                    .<LoadableResource>map(name -> new Script(name, requireNonNull(scripts.get(name))))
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
