package io.rabbitoutbox.sidecar.url;

import static java.util.Map.entry;

import io.rabbitoutbox.sidecar.text.Parse;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;

/**
 * Translates a URL for MySQL's own driver, or from a hosting platform, for MariaDB's driver. That driver gives some of
 * the same options another meaning, and ignores others that ask for TLS.
 */
final class MysqlUrl {
    /** From the least protection to the most, each with the driver's word for it. */
    private enum Tls {
        DISABLED("disable"),
        PREFERRED("trust"),
        VERIFY_IF_OFFERED("allow"),
        REQUIRED("trust"),
        VERIFY_CA("verify-ca"),
        VERIFY_IDENTITY("verify-full");

        final String sslMode;

        Tls(String sslMode) {
            this.sslMode = sslMode;
        }
    }

    private static final Map<String, String> RENAMED = Map.ofEntries(
            entry("sslca", "serverSslCert"),
            entry("trustcertificatekeystoreurl", "trustStore"),
            entry("trustcertificatekeystorepassword", "trustStorePassword"),
            entry("trustcertificatekeystoretype", "trustStoreType"),
            entry("clientcertificatekeystoreurl", "keyStore"),
            entry("clientcertificatekeystorepassword", "keyStorePassword"),
            entry("clientcertificatekeystoretype", "keyStoreType"),
            entry("tlsversion", "enabledSslProtocolSuites"),
            entry("tlsversions", "enabledSslProtocolSuites"),
            entry("enabledtlsprotocols", "enabledSslProtocolSuites"),
            entry("tlsciphersuites", "enabledSslCipherSuites"));

    /** A host's own TLS options are not taken, since they would be passed over. Possessive groups need no stack. */
    private static final Pattern LONG_HOSTS =
            Pattern.compile("(address=(\\((host|port|type)=[\\w.:\\[\\]-]*\\))++,?)++");

    private MysqlUrl() {}

    static DatabaseUrl translate(ServerUrl url) {
        Map<String, String> options = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        url.user.ifPresent(user -> options.put("user", user));
        url.password.ifPresent(password -> options.put("password", password));
        Tls tls = readOptions(url, options);
        options.put("sslMode", tls.sslMode);
        if (tls.compareTo(Tls.VERIFY_CA) >= 0) {
            // The driver would let a password's hash stand in for a certificate that nobody trusts.
            options.putIfAbsent("deferCertificateValidation", "false");
        }
        if (options.containsKey("serverSslCert") || options.containsKey("trustStore")) {
            options.putIfAbsent("fallbackToSystemTrustStore", "false");
        }
        String scheme = url.scheme.toLowerCase(Locale.ROOT);
        if (!scheme.startsWith("jdbc:")) {
            // Without TLS, the clients that such URLs are written for ask for the key that MySQL's login needs.
            options.putIfAbsent("allowPublicKeyRetrieval", "true");
        }
        if (!url.path.isEmpty()) {
            options.put("database", url.path);
        }
        String failover = scheme.startsWith("jdbc:mysql:") ? scheme.substring("jdbc:mysql".length()) : "";
        return new DatabaseUrl(
                scheme.startsWith("mariadb") ? "mariadb" : "mysql",
                "jdbc:mariadb" + failover + "://" + hosts(url.hosts) + "/",
                options,
                // This mode goes without TLS only if the server offers none.
                tls == Tls.PREFERRED ? Map.of("sslMode", Tls.VERIFY_IF_OFFERED.sslMode) : Map.of());
    }

    private static String hosts(String hosts) {
        if (LONG_HOSTS.matcher(hosts).matches()) {
            return hosts;
        }
        return ServerUrl.checkedHosts(hosts.isEmpty() || hosts.startsWith(":") ? "localhost" + hosts : hosts);
    }

    /** Copies the options that are not about the mode of TLS, and returns the strictest mode that the others ask for. */
    private static Tls readOptions(ServerUrl url, Map<String, String> options) {
        Set<Tls> asked = EnumSet.noneOf(Tls.class);
        boolean modeNamed = false;
        Optional<Tls> impliedByCa = Optional.empty();
        for (Map.Entry<String, String> option : url.options()) {
            String name = plain(option.getKey());
            String value = plain(option.getValue());
            switch (name) {
                case "sslmode", "ssl", "tls", "sslaccept" -> {
                    asked.add(mode(option.getKey(), value));
                    modeNamed = true;
                }
                case "usessl" -> asked.add(isOn(option) ? Tls.REQUIRED : Tls.DISABLED);
                case "requiressl" -> askIf(isOn(option), Tls.REQUIRED, asked);
                case "verifyservercertificate", "sslverifycert", "disablesslhostnameverification" ->
                    askIf(isOn(option), Tls.VERIFY_CA, asked);
                case "sslverifyidentity" -> askIf(isOn(option), Tls.VERIFY_IDENTITY, asked);
                case "trustservercertificate" -> asked.add(isOn(option) ? Tls.REQUIRED : Tls.VERIFY_IDENTITY);
                default -> options.put(RENAMED.getOrDefault(name, option.getKey()), option.getValue());
            }
            if (name.equals("serversslcert") || name.equals("truststore")) {
                impliedByCa = Optional.of(Tls.VERIFY_IDENTITY);
            } else if (name.equals("sslca") || name.equals("trustcertificatekeystoreurl")) {
                impliedByCa = impliedByCa.or(() -> Optional.of(Tls.VERIFY_CA));
            }
        }
        if (!modeNamed && !asked.equals(Set.of(Tls.DISABLED))) {
            impliedByCa.ifPresent(asked::add);
        }
        return asked.stream().max(Tls::compareTo).orElse(Tls.PREFERRED);
    }

    /** The words of MySQL's and MariaDB's drivers, and those of the clients for Go, Node and Prisma. */
    private static Tls mode(String name, String value) {
        return switch (value) {
            case "disabled", "disable", "false", "0" -> Tls.DISABLED;
            case "preferred", "prefer" -> Tls.PREFERRED;
            case "allow" -> Tls.VERIFY_IF_OFFERED;
            case "required", "require", "trust", "skipverify", "acceptinvalidcerts", "{\"rejectunauthorized\":false}" ->
                Tls.REQUIRED;
            case "verifyca" -> Tls.VERIFY_CA;
            case "verifyidentity", "verifyfull", "strict", "true", "1", "{\"rejectunauthorized\":true}" ->
                Tls.VERIFY_IDENTITY;
            default ->
                throw new IllegalArgumentException(
                        "its " + name + " must be DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY");
        };
    }

    private static void askIf(boolean condition, Tls tls, Set<Tls> asked) {
        if (condition) {
            asked.add(tls);
        }
    }

    private static boolean isOn(Map.Entry<String, String> option) {
        try {
            return Parse.yesOrNo(option.getValue());
        } catch (IllegalArgumentException e) {
            // Its message quotes the value, which after a mistyped separator holds the next options too.
            throw new IllegalArgumentException("its " + option.getKey() + " must be true or false");
        }
    }

    /** Clients write the same word as sslMode, ssl-mode and ssl_mode. */
    private static String plain(String word) {
        return word.replaceAll("[-_ ]", "").toLowerCase(Locale.ROOT);
    }
}
