package io.rabbitoutbox.servers;

import static io.rabbitoutbox.servers.DatabaseNode.concat;

import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;

/** Starts PostgreSQL servers. */
final class PostgresNodes {
    private PostgresNodes() {}

    static DatabaseNode start(JdbcAddress address, List<String> options) {
        return start(
                address,
                options,
                sandbox -> sandbox.run(
                        program(DatabaseNode.POSTGRES_PROGRAM),
                        List.of(
                                "--username=" + address.user(),
                                "--pwfile=" + sandbox.write("password", address.password()),
                                "--auth=scram-sha-256",
                                "--encoding=UTF8",
                                "--locale=C",
                                "--no-sync")));
    }

    /** Starts a standby that streams from the primary. */
    static DatabaseNode startStandby(JdbcAddress primary, JdbcAddress address, List<String> options) {
        return start(address, options, sandbox -> {
            sandbox.setVariable("PGPASSWORD", primary.password());
            sandbox.run(
                    program("pg_basebackup"),
                    List.of(
                            "--pgdata=" + data(sandbox),
                            "--host=" + primary.host(),
                            "--port=" + primary.port(),
                            "--username=" + primary.user(),
                            "--write-recovery-conf",
                            "--checkpoint=fast",
                            "--no-sync"));
        });
    }

    private static DatabaseNode start(JdbcAddress address, List<String> options, Consumer<Sandbox> fillData) {
        Path server = program("postgres");
        List<String> arguments = concat(
                List.of(
                        "--listen_addresses=" + address.host(),
                        "--port=" + address.port(),
                        "--unix_socket_directories=",
                        "--max_connections=" + DatabaseNode.MAX_CONNECTIONS),
                options);
        return Sandbox.open("postgres", sandbox -> {
            sandbox.dropRoot();
            sandbox.setVariable("PGDATA", data(sandbox));
            fillData.accept(sandbox);
            // QUIT is as quick as KILL, but also ends the backends and frees the shared memory.
            Daemon daemon = new Daemon(sandbox, () -> sandbox.start(server, arguments, "QUIT"), "INT", address::probe);
            return new DatabaseNode(address, data(sandbox), daemon);
        });
    }

    private static Path data(Sandbox sandbox) {
        return sandbox.home().resolve("data");
    }

    /** All programs come from the folder of one version. */
    private static Path program(String name) {
        return Unchecked.get(Programs.require(DatabaseNode.POSTGRES_PROGRAM)::toRealPath)
                .resolveSibling(name);
    }
}
