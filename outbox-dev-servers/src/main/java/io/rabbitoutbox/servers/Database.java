package io.rabbitoutbox.servers;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One test's own database. */
public final class Database implements AutoCloseable {
    private static final String H2_USER = "sa";

    private final String jdbcUrl;
    private final @Nullable JdbcAddress address;
    private final Unchecked.Action release;

    private Database(String jdbcUrl, @Nullable JdbcAddress address, Unchecked.Action release) {
        this.jdbcUrl = jdbcUrl;
        this.address = address;
        this.release = release;
    }

    static Database at(JdbcAddress address, Unchecked.Action release) {
        return new Database(address.url(), address, release);
    }

    /** Creates an empty H2 database in this JVM's memory. It has no host or port: asking for them throws. */
    public static Database h2() {
        String url = "jdbc:h2:mem:outbox_" + Tokens.random() + ";DB_CLOSE_DELAY=-1";
        return new Database(url, null, () -> {
            try (Connection connection = DriverManager.getConnection(url, H2_USER, "");
                    Statement statement = connection.createStatement()) {
                statement.execute("SHUTDOWN");
            }
        });
    }

    /** The JDBC URL, without credentials. */
    public String jdbcUrl() {
        return jdbcUrl;
    }

    /** The JDBC URL that leads through a {@link TcpProxy} on this port. */
    public String jdbcUrlVia(int proxyPort) {
        return address().via(proxyPort).url();
    }

    /** The URL by which MySQL Connector/J reaches this database, which must be on MySQL or MariaDB. */
    public String mysqlJdbcUrl() {
        if (address().engine() == Engine.MYSQL) {
            return jdbcUrl;
        }
        return address(Engine.MARIADB)
                .url()
                .replaceFirst("^jdbc:mariadb:", "jdbc:mysql:")
                .replaceFirst("sslMode=disable\\b", "sslMode=DISABLED");
    }

    /** The URL by which MariaDB's driver reaches this database, which must be on MariaDB or MySQL. */
    public String mariadbJdbcUrl() {
        if (address().engine() == Engine.MARIADB) {
            return jdbcUrl;
        }
        // The server's certificate is self-signed.
        return address(Engine.MYSQL)
                .withParameters(List.of("sslMode=trust"))
                .url()
                .replaceFirst("^jdbc:mysql:", "jdbc:mariadb:");
    }

    /** The user, who may create tables and schemas. */
    public String user() {
        return address == null ? H2_USER : address.user();
    }

    /** The password of {@link #user()}. */
    public String password() {
        return address == null ? "" : address.password();
    }

    /** The server's host. */
    public String host() {
        return address().host();
    }

    /** The server's port. */
    public int port() {
        return address().port();
    }

    /** Opens an unpooled connection. */
    public Connection connect() throws SQLException {
        return DriverManager.getConnection(jdbcUrl, user(), password());
    }

    /** Drops the database and cuts off those still connected. On one from {@link PgBouncer}, ends only the pooler. */
    @Override
    public void close() {
        Unchecked.run(release);
    }

    @Override
    public String toString() {
        return jdbcUrl;
    }

    JdbcAddress address(Engine required) {
        if (address == null || address.engine() != required) {
            throw new IllegalStateException("Not a " + required.scheme + " database: " + jdbcUrl);
        }
        return address;
    }

    private JdbcAddress address() {
        if (address == null) {
            throw new IllegalStateException("An in-memory database has no network address");
        }
        return address;
    }
}
