package io.rabbitoutbox.sidecar.url;

import com.zaxxer.hikari.HikariDataSource;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Optional;
import java.util.Properties;
import java.util.function.Supplier;
import org.apache.commons.lang3.exception.ExceptionUtils;

/**
 * Opens the pool's connections, each with the URL and the login that the secret files hold at that moment. It pools
 * nothing itself, and extends Hikari's class only to inherit the methods of DataSource that nobody calls.
 */
public final class DatabaseConnector extends HikariDataSource {
    private final Supplier<DatabaseUrl> url;
    private final Optional<Supplier<String>> user;
    private final Optional<Supplier<String>> password;

    public DatabaseConnector(
            Supplier<DatabaseUrl> url, Optional<Supplier<String>> user, Optional<Supplier<String>> password) {
        this.url = url;
        this.user = user;
        this.password = password;
    }

    @Override
    public Connection getConnection() throws SQLException {
        DatabaseUrl current = url.get();
        Properties options = new Properties();
        options.putAll(current.options);
        user.ifPresent(name -> options.put("user", name.get()));
        password.ifPresent(secret -> options.put("password", secret.get()));
        String jdbcUrl = current.resolved();
        try {
            return DriverManager.getConnection(jdbcUrl, options);
        } catch (SQLException e) {
            if (current.withoutTls.isEmpty() || !mayLackTls(e)) {
                throw e;
            }
            options.putAll(current.withoutTls);
            return DriverManager.getConnection(jdbcUrl, options);
        }
    }

    /** MariaDB's driver has no code for a server without TLS. It reports a connection error that has no I/O error behind it. */
    private static boolean mayLackTls(SQLException failure) {
        return "08000".equals(failure.getSQLState()) && ExceptionUtils.indexOfType(failure, IOException.class) < 0;
    }

    @Override
    public void setLoginTimeout(int seconds) {
        DriverManager.setLoginTimeout(seconds);
    }
}
