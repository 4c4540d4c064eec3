package io.rabbitoutbox.servers;

import static io.rabbitoutbox.servers.DatabaseNode.concat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** Starts MySQL and MariaDB servers. */
final class MysqlNodes {
    /** Copies the folder of a paused server, which is what a crash would leave, without what identifies the server. */
    private static final String COPY = """
            set -e
            pid=$(<"$0/server.pid")
            trap 'kill -CONT "$pid"' EXIT
            kill -STOP "$pid"
            cp -a "$0" "$1"
            rm -f "$1"/auto.cnf "$1"/server.pid "$1"/server.sock*
            """;

    private MysqlNodes() {}

    static DatabaseNode start(JdbcAddress address, List<String> options) {
        return start(
                address,
                options,
                address.engine() == Engine.MYSQL ? MysqlNodes::installMysql : MysqlNodes::installMariadb);
    }

    /** Starts a server with the data and the binary log that a running one has now. */
    static DatabaseNode startCopy(DatabaseNode original, JdbcAddress address, List<String> options) {
        return start(address, options, sandbox -> {
            Path data = sandbox.home().resolve("data");
            sandbox.run(
                    Programs.require("bash"),
                    List.of("-c", COPY, original.data().toString(), data.toString()));
            return data;
        });
    }

    /** Starts a server on the data folder that the function returns. */
    static DatabaseNode start(JdbcAddress address, List<String> options, Function<Sandbox, Path> fillData) {
        boolean mysql = address.engine() == Engine.MYSQL;
        Path server = Programs.require(mysql ? DatabaseNode.MYSQL_PROGRAM : DatabaseNode.MARIADB_PROGRAM);
        return Sandbox.open(address.engine().scheme, sandbox -> {
            Path data = fillData.apply(sandbox);
            Path grant = sandbox.write("grant.sql", """
                    SET sql_log_bin = 0;
                    CREATE USER IF NOT EXISTS '%1$s'@'%2$s' IDENTIFIED BY '%3$s';
                    GRANT ALL ON *.* TO '%1$s'@'%2$s' WITH GRANT OPTION;
                    """.formatted(address.user(), address.host(), address.password()));
            List<String> arguments = inFolder(data);
            arguments.addAll(List.of(
                    "--bind-address=" + address.host(),
                    "--port=" + address.port(),
                    // Relative to the data folder, because a socket's path is limited to about 100 bytes.
                    "--socket=server.sock",
                    "--pid-file=server.pid",
                    "--skip-name-resolve",
                    "--init-file=" + grant,
                    "--character-set-server=utf8mb4",
                    "--max-connections=" + DatabaseNode.MAX_CONNECTIONS));
            if (mysql) {
                // The X protocol would listen on a fixed port, and the default folder for exports may not exist.
                arguments.addAll(List.of("--loose-mysqlx=OFF", "--secure-file-priv=NULL"));
            }
            arguments.addAll(options);
            Daemon daemon = new Daemon(sandbox, () -> sandbox.start(server, arguments, "KILL"), "TERM", address::probe);
            return new DatabaseNode(address, data, daemon);
        });
    }

    private static Path installMysql(Sandbox sandbox) {
        Path data = sandbox.home().resolve("data");
        sandbox.run(
                Programs.require(DatabaseNode.MYSQL_PROGRAM),
                concat(inFolder(data), List.of("--initialize-insecure", "--innodb-flush-method=nosync")));
        return data;
    }

    static Path installMariadb(Sandbox sandbox) {
        try {
            return installMariadb(sandbox, "data");
        } catch (IllegalStateException crashed) {
            // mariadb-install-db 11.8 can crash, and then leaves its folder half filled.
            return installMariadb(sandbox, "data-2");
        }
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

    private static List<String> inFolder(Path data) {
        List<String> arguments = new ArrayList<>(List.of("--no-defaults", "--datadir=" + data));
        if (Sandbox.ROOT) {
            arguments.add("--user=root");
        }
        return arguments;
    }
}
