package io.rabbitoutbox.servers;

import java.sql.Connection;
import java.sql.Statement;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A PostgreSQL, MariaDB or MySQL server. On a shared one, each test takes its own {@link Database}; ending the server
 * needs a private one, and throws {@link IllegalStateException} otherwise.
 */
public final class DatabaseServer implements AutoCloseable {
    private final JdbcAddress admin;
    private final @Nullable Daemon daemon;

    private DatabaseServer(JdbcAddress admin, @Nullable Daemon daemon) {
        this.admin = admin;
        this.daemon = daemon;
    }

    static DatabaseServer shared(JdbcAddress admin) {
        return new DatabaseServer(admin, null);
    }

    static DatabaseServer startPrivate(Engine engine, String... options) {
        DatabaseNode node = DatabaseNode.start(engine, List.of(options));
        return new DatabaseServer(node.address(), node.daemon());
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

    /** Creates an empty database with a unique name. */
    public Database newDatabase() {
        String name = "outbox_" + Tokens.random();
        Unchecked.run(() -> {
            try (Connection connection = admin.connect();
                    Statement statement = connection.createStatement()) {
                statement.execute("CREATE DATABASE " + name);
            }
        });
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

    /** Ends a private server and deletes its data. Leaves a shared one alone. */
    @Override
    public void close() {
        if (daemon != null) {
            daemon.close();
        }
    }

    String adminUrl() {
        return admin.urlWithCredentials();
    }

    private void drop(String name) throws Exception {
        if (daemon != null && !daemon.isRunning()) {
            return; // It goes with the server's folder.
        }
        try (Connection connection = admin.connect();
                Statement statement = connection.createStatement()) {
            admin.engine().drop(statement, name);
        }
    }

    private Daemon daemon() {
        if (daemon == null) {
            throw new IllegalStateException("Other tests share this database server; start a private one");
        }
        return daemon;
    }
}
