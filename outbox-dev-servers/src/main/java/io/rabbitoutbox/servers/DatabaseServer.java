package io.rabbitoutbox.servers;

import java.sql.Connection;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;

/**
 * A PostgreSQL or MariaDB server. On a shared one, each test takes its own {@link Database}; ending the server needs a
 * private one, and throws {@link IllegalStateException} otherwise.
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

    /** Starts a private PostgreSQL server from installed binaries. */
    public static DatabaseServer startPrivatePostgres() {
        DatabaseNode node = DatabaseNode.startPostgres();
        return new DatabaseServer(node.address(), node.daemon());
    }

    /** Starts a private MariaDB server from installed binaries. */
    public static DatabaseServer startPrivateMariadb() {
        DatabaseNode node = DatabaseNode.startMariadb();
        return new DatabaseServer(node.address(), node.daemon());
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
