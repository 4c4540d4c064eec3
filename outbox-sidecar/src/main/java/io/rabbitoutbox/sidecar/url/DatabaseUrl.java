package io.rabbitoutbox.sidecar.url;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A database's URL in the terms of a driver that the jar has. It is not a record, because a record's toString would show the password. */
public final class DatabaseUrl {
    private static final Pattern POSTGRES = Pattern.compile("(?is)(postgres|postgresql|postgis|pgsql)(\\+\\w+)?://.*");
    private static final Pattern MYSQL = Pattern.compile("(?is)(jdbc:mysql(:\\w+)?|(mysql2?|mariadb)(\\+\\w+)?)://.*");
    private static final Pattern JDBC = Pattern.compile("(?s)jdbc:(postgresql|mariadb|h2):.*");
    private static final Pattern NAME_WITH_UNDERSCORE = Pattern.compile("[\\w.-]*_[\\w.-]*");
    private static final Pattern PROTECTION =
            Pattern.compile("(?i).*(ssl|tls|cert|verif|auth|secur|crypt|gssenc|fips|socks|store|requirepeer).*");

    /** The kind of database, as {@code JdbcStore.schemaSql} names it. */
    public final String kind;

    public final String jdbcUrl;

    /** The driver's properties, with the URL's user and password. */
    public final Map<String, String> options;

    /** What to change in the options for a second attempt, if the server turns out to have no TLS. */
    final Map<String, String> withoutTls;

    DatabaseUrl(String kind, String jdbcUrl, Map<String, String> options, Map<String, String> withoutTls) {
        this.kind = kind;
        this.jdbcUrl = jdbcUrl;
        this.options = options;
        this.withoutTls = withoutTls;
        refuseIgnoredProtection();
    }

    /** Throws IllegalArgumentException, whose message quotes no value from the URL. */
    public static DatabaseUrl parse(String text) {
        String url = text.strip();
        Matcher jdbc = JDBC.matcher(url);
        if (POSTGRES.matcher(url).matches()) {
            return PostgresUrl.translate(new ServerUrl(url));
        } else if (MYSQL.matcher(url).matches()) {
            return MysqlUrl.translate(new ServerUrl(url));
        } else if (!jdbc.matches()) {
            throw unknownForm();
        } else if (url.matches("(?s)[^/]*//[^=]*@.*")) {
            throw new IllegalArgumentException("this driver's URL takes no user:password@ before the host;"
                    + " leave out jdbc: at the start, or set jdbc.user and jdbc.password");
        }
        return new DatabaseUrl(jdbc.group(1), url, Map.of(), Map.of());
    }

    /**
     * The URL to connect to now. MariaDB's driver cannot start TLS with a host name that has an underscore, as Docker's
     * often do. Unless the name is to be verified, the address can stand in for it.
     */
    String resolved() {
        return Set.of("trust", "verify-ca").contains(options.getOrDefault("sslMode", ""))
                ? NAME_WITH_UNDERSCORE.matcher(jdbcUrl).replaceAll(name -> addressOf(name.group()))
                : jdbcUrl;
    }

    private static String addressOf(String host) {
        try {
            String address = InetAddress.getByName(host).getHostAddress();
            return address.contains(":") ? "[" + address + "]" : address;
        } catch (UnknownHostException e) {
            // The driver reports it.
            return host;
        }
    }

    /** A driver ignores the options that it does not know, which is harmless unless one asks for protection. */
    private void refuseIgnoredProtection() {
        Set<String> unknown = new TreeSet<>(options.keySet());
        unknown.removeIf(name -> !PROTECTION.matcher(name).matches());
        try {
            Driver driver = DriverManager.getDriver(jdbcUrl);
            if (!unknown.isEmpty()) {
                Stream.of(driver.getPropertyInfo(jdbcUrl, new Properties()))
                        .forEach(known -> unknown.removeIf(name -> kind.equals("postgresql")
                                ? name.equals(known.name)
                                : name.equalsIgnoreCase(known.name)));
            }
        } catch (SQLException | RuntimeException e) {
            // A driver's parser throws more than it declares, and may quote the URL.
            throw unknownForm();
        }
        if (!unknown.isEmpty()) {
            throw new IllegalArgumentException("the sidecar's driver does not know " + String.join(", ", unknown)
                    + ", and might connect with less protection than the URL asks for");
        }
    }

    private static IllegalArgumentException unknownForm() {
        return new IllegalArgumentException("it must look like postgres://user:password@host:5432/database, or start"
                + " with mysql://, mariadb://, jdbc:postgresql:, jdbc:mysql:, jdbc:mariadb: or jdbc:h2:");
    }
}
