package io.rabbitoutbox.servers;

import java.sql.Connection;
import java.sql.Statement;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A PostgreSQL, MariaDB or MySQL server. On a shared one, each test takes its own {@link Database}; ending the server
 * needs a private one, and throws {@link IllegalStateException} otherwise.
 *
 * <p>A server that was started for failover can lose its latest commits, any number of times:
 *
 * <pre>{@code
 * TcpProxy replication = server.startReplica();
 * replication.delay(Duration.ofMillis(100)); // Or silence(), to lose all that follows.
 * write(database);
 * server.failOver();
 * }</pre>
 */
public final class DatabaseServer implements AutoCloseable {
    private final JdbcAddress admin;
    private final @Nullable Daemon daemon;
    private final @Nullable Replication replication;

    private DatabaseServer(JdbcAddress admin, @Nullable Daemon daemon, @Nullable Replication replication) {
        this.admin = admin;
        this.daemon = daemon;
        this.replication = replication;
    }

    static DatabaseServer shared(JdbcAddress admin) {
        return new DatabaseServer(admin, null, null);
    }

    static DatabaseServer startPrivate(Engine engine, String... options) {
        DatabaseNode node = DatabaseNode.start(DatabaseNode.newAddress(engine), List.of(options));
        return new DatabaseServer(node.address(), node.daemon(), null);
    }

    static DatabaseServer startForFailover(Engine engine, String... options) {
        Replication replication = new Replication(engine, List.of(options));
        return new DatabaseServer(replication.address(), null, replication);
    }

    /** Starts a private PostgreSQL server from installed binaries, with options such as {@code --timezone=Asia/Tokyo}. */
    public static DatabaseServer startPrivatePostgres(String... options) {
        return startPrivate(Engine.POSTGRES, options);
    }

    /** Starts a private MariaDB server from installed binaries, with options such as {@code --log-bin}. */
    public static DatabaseServer startPrivateMariadb(String... options) {
        return startPrivate(Engine.MARIADB, options);
    }

    /**
     * Starts a private MySQL server from installed binaries, with options such as {@code --binlog-format=STATEMENT}.
     * Like a new installation it has a binary log, a self-signed certificate and {@code caching_sha2_password}.
     */
    public static DatabaseServer startPrivateMysql(String... options) {
        return startPrivate(Engine.MYSQL, options);
    }

    /** Starts a private PostgreSQL server that can {@link #failOver()} to a streaming replica. */
    public static DatabaseServer startPostgresForFailover(String... options) {
        return startForFailover(Engine.POSTGRES, options);
    }

    /** Starts a private MariaDB server that can {@link #failOver()} to a replica of its binary log. */
    public static DatabaseServer startMariadbForFailover(String... options) {
        return startForFailover(Engine.MARIADB, options);
    }

    /** Starts a private MySQL server that can {@link #failOver()} to a replica of its binary log. */
    public static DatabaseServer startMysqlForFailover(String... options) {
        return startForFailover(Engine.MYSQL, options);
    }

    /** Creates an empty database with a unique name. */
    public Database newDatabase() {
        String name = "outbox_" + Tokens.random();
        admin.execute(List.of("CREATE DATABASE " + name));
        return Database.at(admin.withDatabase(name), () -> drop(name));
    }

    /** Ends the server with SIGKILL. */
    public void kill() {
        daemon().kill();
    }

    /** Shuts the server down in good order, disconnecting its clients. */
    public void stop() {
        daemon().stop();
    }

    /** Stops the server if it runs, starts it on the same port and data, and waits until it takes connections. */
    public void restart() {
        daemon().restart();
    }

    /**
     * Starts an asynchronous replica, waits until it has caught up, and returns the link that feeds it. The caller makes
     * it lag by delaying or silencing that link, and need not close the link.
     */
    public TcpProxy startReplica() {
        return replication().startReplica();
    }

    /** Waits until the replica has applied all that was committed before this call. */
    public void awaitReplica() {
        replication().awaitReplica();
    }

    /**
     * Kills the primary and promotes the replica, without restarting it. What it had not received is lost. Clients reach
     * it on the same port. Another failover needs another {@link #startReplica()}.
     */
    public void failOver() {
        replication().failOver();
    }

    /** Ends a private server and deletes its data. Leaves a shared one alone. */
    @Override
    public void close() {
        if (replication != null) {
            replication.close();
        } else if (daemon != null) {
            daemon.close();
        }
    }

    String adminUrl() {
        return admin.urlWithCredentials();
    }

    private void drop(String name) throws Exception {
        if ((daemon != null || replication != null) && !daemon().isRunning()) {
            return; // It goes with the server's folder.
        }
        try (Connection connection = admin.connect();
                Statement statement = connection.createStatement()) {
            admin.engine().drop(statement, name);
        }
    }

    private Replication replication() {
        if (replication == null) {
            throw new IllegalStateException("This database server was not started for failover");
        }
        return replication;
    }

    private Daemon daemon() {
        if (replication != null) {
            return replication.primary();
        }
        if (daemon == null) {
            throw new IllegalStateException("Other tests share this database server; start a private one");
        }
        return daemon;
    }
}
