package io.rabbitoutbox.servers;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Where a database is, and how to log in to it. Each parameter is a URL's {@code name=value}, as written there. */
record JdbcAddress(
        Engine engine, String host, int port, String database, List<String> parameters, String user, String password) {

    /** The address of a throwaway server. MariaDB's may have no TLS, which its driver demands unless told otherwise. */
    static JdbcAddress plain(Engine engine, String host, int port, String database, String user, String password) {
        List<String> parameters = engine == Engine.MARIADB ? List.of("sslMode=disable") : List.of();
        return new JdbcAddress(engine, host, port, database, parameters, user, password);
    }

    /** Reads a JDBC URL that has {@code user} and {@code password} among its parameters. */
    static JdbcAddress parse(Engine engine, String url) {
        String expected = "Expected jdbc:" + engine.scheme + "://host:port/database?user=...&password=...";
        if (!url.startsWith("jdbc:" + engine.scheme + "://")) {
            throw new IllegalArgumentException(expected);
        }
        URI uri;
        try {
            uri = new URI(url.substring("jdbc:".length()));
        } catch (URISyntaxException e) {
            // Not chained: its message quotes the password.
            throw new IllegalArgumentException(expected + " (" + e.getReason() + ")");
        }
        List<String> parameters = new ArrayList<>(
                List.of(Objects.requireNonNullElse(uri.getRawQuery(), "").split("&")));
        String user = take(parameters, "user=");
        String password = take(parameters, "password=");
        if (uri.getHost() == null || user.isEmpty()) {
            throw new IllegalArgumentException(expected);
        }
        int port = uri.getPort() < 0 ? engine.defaultPort : uri.getPort();
        String database = uri.getRawPath().replaceFirst("^/", "");
        return new JdbcAddress(engine, uri.getHost(), port, database, List.copyOf(parameters), user, password);
    }

    JdbcAddress withDatabase(String name) {
        return new JdbcAddress(engine, host, port, name, parameters, user, password);
    }

    JdbcAddress withParameters(List<String> replacement) {
        return new JdbcAddress(engine, host, port, database, replacement, user, password);
    }

    JdbcAddress via(int loopbackPort) {
        return new JdbcAddress(engine, Loopback.HOST, loopbackPort, database, parameters, user, password);
    }

    /** The URL without credentials. */
    String url() {
        String query = parameters.isEmpty() ? "" : "?" + String.join("&", parameters);
        return "jdbc:" + engine.scheme + "://" + host + ":" + port + "/" + database + query;
    }

    /** The URL as {@link #parse} reads it. */
    String urlWithCredentials() {
        return url() + (parameters.isEmpty() ? "?" : "&") + "user=" + URLEncoder.encode(user, UTF_8) + "&password="
                + URLEncoder.encode(password, UTF_8);
    }

    Connection connect() throws SQLException {
        return DriverManager.getConnection(url(), user, password);
    }

    void probe() throws SQLException {
        connect().close();
    }

    void execute(List<String> statements) {
        Unchecked.run(() -> {
            try (Connection connection = connect();
                    Statement statement = connection.createStatement()) {
                for (String sql : statements) {
                    statement.execute(sql);
                }
            }
        });
    }

    /** The one value that a query returns. */
    String query(String sql) {
        return Unchecked.get(() -> {
            try (Connection connection = connect();
                    Statement statement = connection.createStatement();
                    ResultSet row = statement.executeQuery(sql)) {
                row.next();
                return row.getString(1);
            }
        });
    }

    private static String take(List<String> parameters, String prefix) {
        String value = parameters.stream()
                .filter(parameter -> parameter.startsWith(prefix))
                .map(parameter -> URLDecoder.decode(parameter.substring(prefix.length()), UTF_8))
                .findFirst()
                .orElse("");
        parameters.removeIf(parameter -> parameter.startsWith(prefix));
        return value;
    }
}
