package io.rabbitoutbox.sidecar.url;

import io.rabbitoutbox.runtime.Errors;
import java.io.IOException;
import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.Optional;
import java.util.Properties;
import java.util.function.Supplier;
import java.util.logging.Logger;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** Opens the pool's connections, each with the URL and the login that the secret files hold at that moment. */
public final class DatabaseConnector implements DataSource {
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

    /** The driver has no code for this: it gave up on a connection that neither the network nor the server ended. */
    private static boolean mayLackTls(SQLException failure) {
        return "08000".equals(failure.getSQLState())
                && Errors.chain(failure).stream().noneMatch(IOException.class::isInstance);
    }

    @Override
    public Connection getConnection(String otherUser, String otherPassword) throws SQLException {
        throw new SQLFeatureNotSupportedException();
    }

    @Override
    public void setLoginTimeout(int seconds) {
        DriverManager.setLoginTimeout(seconds);
    }

    @Override
    public int getLoginTimeout() {
        return DriverManager.getLoginTimeout();
    }

    @Override
    public @Nullable PrintWriter getLogWriter() {
        return null;
    }

    @Override
    public void setLogWriter(PrintWriter writer) throws SQLException {
        throw new SQLFeatureNotSupportedException();
    }

    @Override
    public Logger getParentLogger() throws SQLFeatureNotSupportedException {
        throw new SQLFeatureNotSupportedException();
    }

    @Override
    public <T> T unwrap(Class<T> type) throws SQLException {
        throw new SQLFeatureNotSupportedException();
    }

    @Override
    public boolean isWrapperFor(Class<?> type) {
        return false;
    }
}
