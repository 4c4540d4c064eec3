package io.rabbitoutbox.servers;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A throwaway database server run from installed binaries, at its default durability unless options say otherwise. */
record DatabaseNode(JdbcAddress address, Daemon daemon) {
    static final String POSTGRES_PROGRAM = "initdb";
    static final String MARIADB_PROGRAM = "mariadbd";
    static final String MYSQL_PROGRAM = "mysqld";

    private static final String USER = "outbox";
    private static final int MAX_CONNECTIONS = 300;

    /** Starts a server that never waits for the disk, for tests that do not end it. */
    static DatabaseNode startWithoutSyncing(Engine engine) {
        List<String> innodb = List.of(
                "--innodb-flush-method=nosync", "--innodb-flush-log-at-trx-commit=2", "--innodb-doublewrite=OFF");
        return start(
                engine,
                switch (engine) {
                    case POSTGRES -> List.of("--fsync=off", "--full_page_writes=off");
                    case MARIADB -> with(innodb, List.of("--debug-no-sync"));
                    case MYSQL -> with(innodb, List.of("--sync-binlog=0"));
                });
    }

    /** The options come last on the server's command line, so they override ours. */
    static DatabaseNode start(Engine engine, List<String> options) {
        JdbcAddress address = JdbcAddress.plain(
                engine,
                Loopback.HOST,
                Loopback.freePort(),
                engine == Engine.POSTGRES ? "postgres" : "",
                USER,
                Tokens.random());
        return Sandbox.open(
                engine.scheme,
                sandbox -> new DatabaseNode(
                        address,
                        switch (engine) {
                            case POSTGRES -> postgres(sandbox, address, options);
                            case MARIADB -> mariadb(sandbox, address, options);
                            case MYSQL -> mysql(sandbox, address, options);
                        }));
    }

    private static Daemon postgres(Sandbox sandbox, JdbcAddress address, List<String> options) {
        Path initdb = Unchecked.get(Programs.require(POSTGRES_PROGRAM)::toRealPath);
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
        List<String> arguments = with(
                List.of(
                        "--listen_addresses=" + address.host(),
                        "--port=" + address.port(),
                        "--unix_socket_directories=",
                        "--max_connections=" + MAX_CONNECTIONS),
                options);
        // QUIT is as quick as KILL, but also ends the backends and frees the shared memory.
        return new Daemon(sandbox, () -> sandbox.start(server, arguments, "QUIT"), "INT", address::probe);
    }

    private static Daemon mariadb(Sandbox sandbox, JdbcAddress address, List<String> options) {
        Path data;
        try {
            data = installMariadb(sandbox, "data");
        } catch (IllegalStateException crashed) {
            // mariadb-install-db 11.8 crashes now and then, and leaves its folder half filled.
            data = installMariadb(sandbox, "data-2");
        }
        List<String> all = with(List.of("--character-set-server=utf8mb4"), options);
        return mysqlOrMariadb(sandbox, Programs.require(MARIADB_PROGRAM), data, address, all);
    }

    private static Path installMariadb(Sandbox sandbox, String folder) {
        Path data = sandbox.home().resolve(folder);
        sandbox.run(
                Programs.require("mariadb-install-db"),
                List.of(
                        "--no-defaults",
                        "--datadir=" + data,
                        "--skip-test-db",
                        "--skip-name-resolve",
                        "--debug-no-sync"));
        return data;
    }

    private static Daemon mysql(Sandbox sandbox, JdbcAddress address, List<String> options) {
        Path server = Programs.require(MYSQL_PROGRAM);
        Path data = sandbox.home().resolve("data");
        sandbox.run(server, with(inFolder(data), List.of("--initialize-insecure", "--innodb-flush-method=nosync")));
        // The X protocol would listen on a fixed port, and the default folder for exports may not exist.
        List<String> all = with(List.of("--loose-mysqlx=OFF", "--secure-file-priv=NULL"), options);
        return mysqlOrMariadb(sandbox, server, data, address, all);
    }

    private static Daemon mysqlOrMariadb(
            Sandbox sandbox, Path server, Path data, JdbcAddress address, List<String> options) {
        Path grant = sandbox.write("grant.sql", """
                SET sql_log_bin = 0;
                CREATE USER IF NOT EXISTS '%1$s'@'%2$s' IDENTIFIED BY '%3$s';
                GRANT ALL ON *.* TO '%1$s'@'%2$s' WITH GRANT OPTION;
                """.formatted(USER, address.host(), address.password()));
        List<String> arguments = inFolder(data);
        arguments.addAll(List.of(
                "--bind-address=" + address.host(),
                "--port=" + address.port(),
                // Relative to the data folder, because a socket's path is limited to about 100 bytes.
                "--socket=server.sock",
                "--skip-name-resolve",
                "--init-file=" + grant,
                "--max-connections=" + MAX_CONNECTIONS));
        arguments.addAll(options);
        return new Daemon(sandbox, () -> sandbox.start(server, arguments, "KILL"), "TERM", address::probe);
    }

    private static List<String> inFolder(Path data) {
        List<String> arguments = new ArrayList<>(List.of("--no-defaults", "--datadir=" + data));
        if (Sandbox.ROOT) {
            arguments.add("--user=root");
        }
        return arguments;
    }

    private static List<String> with(List<String> first, List<String> more) {
        return Stream.concat(first.stream(), more.stream()).toList();
    }
}
