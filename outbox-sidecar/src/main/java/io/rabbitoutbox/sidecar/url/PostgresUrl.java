package io.rabbitoutbox.sidecar.url;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.net.URLEncoder;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** Translates a URL as libpq and hosting platforms write it for PostgreSQL's JDBC driver. */
final class PostgresUrl {
    private static final Map<String, String> RENAMED = Map.of(
            "application_name", "ApplicationName",
            "channel_binding", "channelBinding",
            "connect_timeout", "connectTimeout",
            "gssencmode", "gssEncMode",
            "require_auth", "requireAuth",
            "schema", "currentSchema",
            "search_path", "currentSchema",
            "ssl-mode", "sslmode",
            "sslMode", "sslmode",
            "sslnegotiation", "sslNegotiation");
    private static final Set<String> SSL_MODES =
            Set.of("disable", "allow", "prefer", "require", "verify-ca", "verify-full");

    private PostgresUrl() {}

    static DatabaseUrl translate(ServerUrl url) {
        Map<String, String> options = new HashMap<>();
        url.user.ifPresent(user -> options.put("user", user));
        url.password.ifPresent(password -> options.put("password", password));
        url.options()
                .forEach(option ->
                        options.put(RENAMED.getOrDefault(option.getKey(), option.getKey()), option.getValue()));
        translateTls(options);
        if (Set.of("read-write", "primary").contains(options.getOrDefault("target_session_attrs", ""))) {
            options.put("targetServerType", "primary");
        }
        if ("true".equals(options.get("pgbouncer"))) {
            options.putIfAbsent("prepareThreshold", "0");
        }
        String hosts = hosts(url, options);
        String database = requireNonNullElse(options.remove("dbname"), url.path);
        return new DatabaseUrl(
                "postgresql",
                "jdbc:postgresql://" + hosts + "/" + URLEncoder.encode(database, UTF_8),
                options,
                Map.of());
    }

    private static String hosts(ServerUrl url, Map<String, String> options) {
        String host = options.remove("host");
        String port = options.remove("port");
        String hosts = host == null ? url.hosts : host.contains(":") ? "[" + host + "]" : host;
        if (hosts.isEmpty() || hosts.matches("(?i)(/|%2F).*")) {
            throw new IllegalArgumentException(
                    "it names a Unix socket or no host, and the sidecar connects only by TCP");
        } else if (host != null && port == null && url.hosts.matches(".*:\\d+")) {
            port = url.hosts.substring(url.hosts.lastIndexOf(':') + 1);
        }
        return ServerUrl.checkedHosts(port == null ? hosts : hosts.replaceFirst(":\\d+$", "") + ":" + port);
    }

    private static void translateTls(Map<String, String> options) {
        // To libpq, ssl=true means require. The JDBC driver would verify against a file in the home folder.
        String ssl = options.remove("ssl");
        if (ssl != null) {
            options.putIfAbsent(
                    "sslmode",
                    switch (ssl) {
                        case "true", "1" -> "require";
                        case "false", "0" -> "disable";
                        default -> ssl;
                    });
        }
        // Node's driver has this word for it.
        options.replace("sslmode", "no-verify", "require");
        if (options.remove("sslrootcert", "system")) {
            options.put("sslfactory", "org.postgresql.ssl.DefaultJavaSSLFactory");
            options.put("sslmode", "verify-full");
        } else if (options.containsKey("sslrootcert")) {
            // With a root certificate, libpq verifies under require as well.
            options.replace("sslmode", "require", "verify-ca");
        }
        if (!SSL_MODES.contains(options.getOrDefault("sslmode", "prefer"))) {
            throw new IllegalArgumentException(
                    "its sslmode must be disable, allow, prefer, require, verify-ca or verify-full");
        }
    }
}
