package io.rabbitoutbox.example.demo;

import static java.util.Objects.requireNonNullElse;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.pool.HikariPool.PoolInitializationException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jdbi.v3.core.Jdbi;
import org.jdbi.v3.core.JdbiException;
import org.jspecify.annotations.Nullable;

/** Makes a new database for each service, and removes those again unless they are to be kept. */
final class Databases implements AutoCloseable {
    private static final int POOL_SIZE = 16;

    private final String run;
    private final boolean keep;
    private final @Nullable Path folder;
    private final Consumer<HikariConfig> server;
    private final List<HikariDataSource> pools = new ArrayList<>();

    private Databases(String run, boolean keep, @Nullable Path folder, Consumer<HikariConfig> server) {
        this.run = run;
        this.keep = keep;
        this.folder = folder;
        this.server = server;
    }

    /** H2 files in the given folder, which are always kept, or else in a temporary one. */
    static Databases h2(String run, @Nullable Path given, boolean keep) {
        try {
            Path folder = given == null ? Files.createTempDirectory("outbox-demo-") : Files.createDirectories(given);
            if (folder.toAbsolutePath().toString().contains(";")) {
                throw new DemoFailure("H2 cannot use a folder with ';' in its path: " + folder);
            }
            return new Databases(run, keep || given != null, folder.toAbsolutePath(), config -> {});
        } catch (IOException e) {
            throw new DemoFailure("Cannot create the folder for H2", e);
        }
    }

    /** Schemas in a PostgreSQL database. */
    static Databases postgres(String run, String url, Map<String, String> environment, boolean keep) {
        return new Databases(run, keep, null, config -> {
            config.setJdbcUrl(url);
            config.setUsername(environment.get("OUTBOX_JDBC_USER"));
            config.setPassword(environment.get("OUTBOX_JDBC_PASSWORD"));
        });
    }

    String kind() {
        return folder == null ? "PostgreSQL schema" : "H2 database";
    }

    DataSource create(String service) {
        HikariConfig config = new HikariConfig();
        config.setMaximumPoolSize(POOL_SIZE);
        config.setMinimumIdle(2);
        server.accept(config);
        if (folder == null) {
            config.setSchema(run + service);
        } else {
            // By default H2 writes a commit half a second later, and closes itself at Ctrl-C before the services stop.
            config.setJdbcUrl(
                    "jdbc:h2:file:" + folder.resolve(run + service) + ";WRITE_DELAY=0;DB_CLOSE_ON_EXIT=FALSE");
        }
        try {
            HikariDataSource pool = new HikariDataSource(config);
            pools.add(pool);
            if (folder == null) {
                execute(pool, "CREATE SCHEMA " + pool.getSchema());
            }
            return pool;
        } catch (PoolInitializationException | JdbiException e) {
            throw new DemoFailure(
                    "Cannot create the " + kind() + " for " + service, requireNonNullElse(e.getCause(), e));
        }
    }

    /** Where the databases that stay can be found. */
    List<String> kept() {
        return pools.stream()
                .filter(pool -> keep)
                .map(pool -> folder == null
                        ? "schema " + pool.getSchema()
                        : pool.getJdbcUrl().split(";", 2)[0])
                .toList();
    }

    @Override
    public void close() throws IOException {
        for (HikariDataSource pool : pools) {
            try (pool) {
                if (folder == null && !keep) {
                    execute(pool, "DROP SCHEMA IF EXISTS " + pool.getSchema() + " CASCADE");
                }
            }
        }
        if (folder != null && !keep) {
            try (Stream<Path> files = Files.list(folder)) {
                for (Path file : files.toList()) {
                    Files.delete(file);
                }
            }
            Files.delete(folder);
        }
    }

    private static void execute(DataSource pool, String sql) {
        Jdbi.create(pool).useHandle(handle -> handle.execute(sql));
    }
}
