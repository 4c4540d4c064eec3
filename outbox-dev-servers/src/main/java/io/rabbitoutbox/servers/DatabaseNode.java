package io.rabbitoutbox.servers;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A throwaway database server run from installed binaries. It runs at its default durability, for benchmarks. */
record DatabaseNode(JdbcAddress address, Daemon daemon) {
    static final String POSTGRES_PROGRAM = "initdb";
    static final String MARIADB_PROGRAM = "mariadbd";

    private static final String USER = "outbox";
    private static final int MAX_CONNECTIONS = 300;

    static DatabaseNode startPostgres() {
        Path initdb = Unchecked.get(Programs.require(POSTGRES_PROGRAM)::toRealPath);
        JdbcAddress address = newAddress(Engine.POSTGRES, "postgres");
        return Sandbox.open("postgres", sandbox -> {
            sandbox.dropRoot();
            sandbox.setVariable("PGDATA", sandbox.home().resolve("data"));
            sandbox.run(
                    initdb,
                    List.of(
                            "--username=" + USER,
                            "--pwfile=" + sandbox.write("password", address.password()),
                            "--auth=scram-sha-256",
                            "--encoding=UTF8",
                            "--locale=C",
                            "--no-sync"));
            Path server = initdb.resolveSibling("postgres");
            List<String> arguments = List.of(
                    "--listen_addresses=" + address.host(),
                    "--port=" + address.port(),
                    "--unix_socket_directories=",
                    "--max_connections=" + MAX_CONNECTIONS);
            // QUIT is as quick as KILL, but also ends the backends and frees the shared memory.
            return new DatabaseNode(
                    address,
                    new Daemon(sandbox, () -> sandbox.start(server, arguments, "QUIT"), "INT", address::probe));
        });
    }

    static DatabaseNode startMariadb() {
        Path server = Programs.require(MARIADB_PROGRAM);
        Path install = Programs.require("mariadb-install-db");
        JdbcAddress address = newAddress(Engine.MARIADB, "");
        return Sandbox.open("mariadb", sandbox -> {
            List<String> common =
                    List.of("--no-defaults", "--datadir=" + sandbox.home().resolve("data"));
            sandbox.run(install, with(common, "--skip-test-db", "--skip-name-resolve"));
            Path grant = sandbox.write(
                    "grant.sql",
                    "GRANT ALL ON *.* TO '%s'@'%s' IDENTIFIED BY '%s' WITH GRANT OPTION;\n"
                            .formatted(USER, address.host(), address.password()));
            List<String> arguments = with(
                    common,
                    "--bind-address=" + address.host(),
                    "--port=" + address.port(),
                    // Relative to the data folder, because a socket's path is limited to about 100 bytes.
                    "--socket=mariadb.sock",
                    "--skip-name-resolve",
                    "--init-file=" + grant,
                    "--character-set-server=utf8mb4",
                    "--max-connections=" + MAX_CONNECTIONS);
            if (Sandbox.ROOT) {
                arguments.add("--user=root");
            }
            return new DatabaseNode(
                    address,
                    new Daemon(sandbox, () -> sandbox.start(server, arguments, "KILL"), "TERM", address::probe));
        });
    }

    private static JdbcAddress newAddress(Engine engine, String database) {
        return JdbcAddress.plain(engine, Loopback.HOST, Loopback.freePort(), database, USER, Tokens.random());
    }

    private static List<String> with(List<String> first, String... more) {
        List<String> all = new ArrayList<>(first);
        all.addAll(List.of(more));
        return all;
    }
}
