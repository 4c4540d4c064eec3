package io.rabbitoutbox.example.demo;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.pool.HikariPool.PoolInitializationException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.h2.tools.Server;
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
    private final Map<String, HikariDataSource> pools = new LinkedHashMap<>();
    private final List<Server> h2Servers = new ArrayList<>();

    private Databases(String run, boolean keep, @Nullable Path folder, Consumer<HikariConfig> server) {
        this.run = run;
        this.keep = keep;
        this.folder = folder;
        this.server = server;
    }

    /** H2 files in the given folder, which are always kept, or else in a temporary one. */
    static Databases h2(String run, @Nullable Path given, boolean keep) {
        // H2 reads this once, when it is first used.
        System.setProperty("h2.bindAddress", "127.0.0.1");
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
            pools.put(service, pool);
            if (folder == null) {
                execute(pool, "CREATE SCHEMA " + pool.getSchema());
            }
            return pool;
        } catch (PoolInitializationException | JdbiException e) {
            throw new DemoFailure(
                    "Cannot create the " + kind() + " for " + service, requireNonNullElse(e.getCause(), e));
        }
    }

    /** The sidecar's settings for a service's database. Embedded H2 is served on loopback, under a secret name. */
    Map<String, String> share(String service) {
        HikariDataSource pool = requireNonNull(pools.get(service));
        Map<String, String> jdbc = new HashMap<>();
        if (folder == null) {
            jdbc.put("url", pool.getJdbcUrl());
            jdbc.put("schema", pool.getSchema());
            Optional.ofNullable(pool.getUsername()).ifPresent(user -> jdbc.put("user", user));
            Optional.ofNullable(pool.getPassword()).ifPresent(password -> jdbc.put("password", password));
            return jdbc;
        }
        String secret = UUID.randomUUID().toString();
        try {
            Server h2 = Server.createTcpServer(
                            "-tcpPort",
                            "0",
                            "-key",
                            secret,
                            folder.resolve(run + service).toString())
                    .start();
            h2Servers.add(h2);
            return Map.of("url", "jdbc:h2:tcp://127.0.0.1:" + h2.getPort() + "/" + secret);
        } catch (SQLException e) {
            throw new DemoFailure("Cannot serve the H2 database of " + service, e);
        }
    }

    /** Where the databases that stay can be found. */
    List<String> kept() {
        return pools.values().stream()
                .filter(pool -> keep)
                .map(pool -> folder == null
                        ? "schema " + pool.getSchema()
                        : pool.getJdbcUrl().split(";", 2)[0])
                .toList();
    }

    @Override
    public void close() throws IOException {
        h2Servers.forEach(Server::stop);
        for (HikariDataSource pool : pools.values()) {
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
