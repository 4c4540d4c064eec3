package io.rabbitoutbox.servers;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** A throwaway database server run from installed binaries, at its default durability unless options say otherwise. */
record DatabaseNode(JdbcAddress address, Path data, Daemon daemon) {
    static final String POSTGRES_PROGRAM = "initdb";
    static final String MARIADB_PROGRAM = "mariadbd";
    static final String MYSQL_PROGRAM = "mysqld";
    static final int MAX_CONNECTIONS = 300;

    /** Starts a server that never waits for the disk, for tests that do not end it. */
    static DatabaseNode startWithoutSyncing(Engine engine) {
        List<String> innodb = List.of(
                "--innodb-flush-method=nosync", "--innodb-flush-log-at-trx-commit=2", "--innodb-doublewrite=OFF");
        return start(
                newAddress(engine),
                switch (engine) {
                    case POSTGRES -> List.of("--fsync=off", "--full_page_writes=off");
                    case MARIADB -> concat(innodb, List.of("--debug-no-sync"));
                    case MYSQL -> concat(innodb, List.of("--sync-binlog=0"));
                });
    }

    /** Starts a server without data. The options come last on its command line, so they override ours. */
    static DatabaseNode start(JdbcAddress address, List<String> options) {
        return address.engine() == Engine.POSTGRES
                ? PostgresNodes.start(address, options)
                : MysqlNodes.start(address, options);
    }

    /** A free port and a new password. */
    static JdbcAddress newAddress(Engine engine) {
        String database = engine == Engine.POSTGRES ? "postgres" : "";
        return JdbcAddress.plain(engine, Loopback.HOST, Loopback.freePort(), database, "outbox", Tokens.random());
    }

    static List<String> concat(List<String> first, List<String> more) {
        return Stream.concat(first.stream(), more.stream()).toList();
    }
}
