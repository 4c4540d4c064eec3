package io.rabbitoutbox.servers;

import java.nio.file.Path;
import java.util.List;

/** Puts PgBouncer in front of a PostgreSQL database, to expose any reliance on session state. */
public final class PgBouncer {
    private static final String CONFIG = """
            [databases]
            * = host=%s port=%s

            [pgbouncer]
            listen_addr = %s
            listen_port = %s
            unix_socket_dir =
            auth_type = scram-sha-256
            auth_file = %s
            pool_mode = transaction
            default_pool_size = 2
            min_pool_size = 2
            server_round_robin = 1
            ignore_startup_parameters = extra_float_digits
            """;

    private PgBouncer() {}

    /**
     * Starts a pooler in transaction mode, with two backends that take turns. Closing the result ends the pooler and
     * leaves the database.
     */
    public static Database start(Database database) {
        Path program = Programs.require("pgbouncer");
        JdbcAddress backend = database.address(Engine.POSTGRES);
        // Before version 1.21, PgBouncer cannot carry a named prepared statement from one backend to another.
        JdbcAddress pooled = backend.via(Loopback.freePort()).withParameters(List.of("prepareThreshold=0"));
        return Sandbox.open("pgbouncer", sandbox -> {
            sandbox.dropRoot();
            Path users = sandbox.write("users", quote(backend.user()) + " " + quote(backend.password()) + "\n");
            Path config = sandbox.write(
                    "pgbouncer.ini",
                    CONFIG.formatted(backend.host(), backend.port(), pooled.host(), pooled.port(), users));
            sandbox.start(program, List.of(config.toString()), "KILL").awaitReady(pooled::probe);
            return Database.at(pooled, sandbox::close);
        });
    }

    private static String quote(String text) {
        return '"' + text.replace("\"", "\"\"") + '"';
    }
}
