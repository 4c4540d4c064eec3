package io.rabbitoutbox.benchmarks;

import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.servers.DatabaseServer;
import io.rabbitoutbox.servers.RabbitServer;
import io.rabbitoutbox.servers.TcpProxy;
import java.io.IOException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** The throwaway servers, each started on first use, and the database that each run gets on them. */
final class Stage implements AutoCloseable {
    private static final int TOP_STATEMENTS = 12;

    private final RabbitServer rabbit = RabbitServer.startPrivate();
    private final Map<String, DatabaseServer> servers = new HashMap<>();
    private final Map<String, Database> sidecarDatabases = new HashMap<>();
    private final boolean showStatements;

    Stage(boolean showStatements) {
        this.showStatements = showStatements;
    }

    Optional<Settings> run(Case timed, Settings settings, Jvm jvm) throws IOException, SQLException {
        if (!settings.is("warmUp")) {
            // The queues' log is copied to segments whenever it reaches 512 MB, which costs a drain a fifth of its
            // rate. With a new log, that cost no longer falls on whichever run comes then.
            rabbit.ctl("eval", "ra_log_wal:force_roll_over(ra_log_wal).");
        }
        if (timed.database().equals("h2")) {
            // In the child's memory, until its last connection closes.
            String login = " user=sa password= jdbc=jdbc:h2:mem:bench directJdbc=jdbc:h2:mem:bench";
            return jvm.run(Settings.parse(settings.line() + login)
                    .with("amqp", rabbit.uri())
                    .with("directAmqp", rabbit.uri()));
        } else if (timed.contender() == Contender.SIDECAR) {
            // A sidecar cannot change its database without losing its warmth.
            if (!sidecarDatabases.containsKey(timed.jvm())) {
                sidecarDatabases.put(timed.jvm(), newDatabase(timed, true));
            }
            return run(settings, jvm, Objects.requireNonNull(sidecarDatabases.get(timed.jvm())));
        }
        // Dropping a database also leaves no vacuum or checkpoint to the next run.
        boolean show = showStatements && timed.database().equals("postgres") && !settings.is("warmUp");
        try (Database database = newDatabase(timed, show)) {
            Optional<Settings> result = run(settings, jvm, database);
            if (show) {
                printStatements(database);
            }
            return result;
        }
    }

    private Optional<Settings> run(Settings settings, Jvm jvm, Database database) throws IOException {
        Settings direct = settings.with("user", database.user())
                .with("password", database.password())
                .with("directJdbc", database.jdbcUrl())
                .with("directAmqp", rabbit.uri());
        int roundTrip = settings.number("roundTripMillis", -1);
        if (roundTrip < 0) {
            return jvm.run(direct.with("jdbc", database.jdbcUrl()).with("amqp", rabbit.uri()));
        }
        try (TcpProxy toDatabase = TcpProxy.to(database.host(), database.port());
                TcpProxy toBroker = TcpProxy.to(rabbit.host(), rabbit.port())) {
            toDatabase.delay(Duration.ofMillis(roundTrip).dividedBy(2));
            toBroker.delay(Duration.ofMillis(roundTrip).dividedBy(2));
            return jvm.run(direct.with("jdbc", database.jdbcUrlVia(toDatabase.port()))
                    .with("amqp", rabbit.uriVia(toBroker.port())));
        }
    }

    private Database newDatabase(Case timed, boolean countStatements) throws SQLException {
        boolean postgres = timed.database().equals("postgres");
        DatabaseServer server = servers.get(timed.database());
        if (server == null) {
            server = switch (timed.database()) {
                case "postgres" -> startPostgres();
                case "mysql" -> DatabaseServer.startPrivateMysql();
                default -> DatabaseServer.startPrivateMariadb();
            };
            servers.put(timed.database(), server);
        }
        Database database = server.newDatabase();
        if (postgres && countStatements) {
            try (Connection connection = database.connect()) {
                execute(connection, "ALTER DATABASE " + connection.getCatalog() + " SET compute_query_id = on");
                execute(
                        connection,
                        "ALTER DATABASE " + connection.getCatalog() + " SET pg_stat_statements.track = top");
            }
        }
        return database;
    }

    /** Durability stays at its default. Debezium needs the logical log, so everyone pays for it alike. */
    private static DatabaseServer startPostgres() throws SQLException {
        DatabaseServer server = DatabaseServer.startPrivatePostgres();
        try (Database database = server.newDatabase();
                Connection connection = database.connect()) {
            execute(connection, "LOAD 'pg_stat_statements'");
            for (String setting : List.of(
                    "wal_level = logical", "shared_preload_libraries = pg_stat_statements", "compute_query_id = off")) {
                execute(connection, "ALTER SYSTEM SET " + setting);
            }
        }
        server.restart();
        return server;
    }

    private static void printStatements(Database database) throws SQLException {
        try (Connection connection = database.connect();
                Statement statement = connection.createStatement()) {
            statement.execute("CREATE EXTENSION IF NOT EXISTS pg_stat_statements");
            try (ResultSet rows = statement.executeQuery("""
                    SELECT format('%8s calls %7s ms %9s rows  %s', calls, round(total_exec_time), rows,
                        left(regexp_replace(query, '\\s+', ' ', 'g'), 160))
                    FROM pg_stat_statements JOIN pg_database d ON d.oid = dbid AND datname = current_database()
                    ORDER BY total_exec_time DESC LIMIT\s""" + TOP_STATEMENTS)) {
                while (rows.next()) {
                    System.err.println(rows.getString(1));
                }
            }
        }
    }

    private static void execute(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    @Override
    public void close() {
        servers.values().forEach(DatabaseServer::close);
        rabbit.close();
    }
}
