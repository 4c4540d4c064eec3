package io.rabbitoutbox.amqp.connection;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.rabbitmq.client.Address;
import com.rabbitmq.client.ConnectionFactory;
import java.net.URISyntaxException;
import java.net.URLDecoder;
import java.security.GeneralSecurityException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An AMQP URI. The client's own parser takes one host, quotes the password in its errors, and falls back to localhost
 * for a host name with an underscore, so it gets only the query.
 */
public record AmqpUri(
        boolean tls, String user, String password, List<Address> addresses, String virtualHost, String query) {
    private static final Pattern PARTS = Pattern.compile(
            "(?i)(amqps?)://(?:([^:@/]*)(?::([^/?#]*))?@)?([^/?#@]*)(?:/(/?[^/?#@]*))?(?:\\?([^#@]*))?");
    private static final Pattern HOST = Pattern.compile("(?:\\[([0-9a-fA-F:.]+)]|([\\w.-]*))(?::(\\d{1,5}))?");

    public static AmqpUri parse(String uri) {
        Matcher parts = PARTS.matcher(uri.strip());
        if (!parts.matches()) {
            throw invalid("it must look like amqp://user:password@host:5672/vhost. Percent-encode any / ? # or % in the"
                    + " password, and write a / in the virtual host as %2F");
        }
        boolean tls = parts.group(1).length() == "amqps".length();
        List<Address> addresses = Stream.of(parts.group(4).split(",", -1))
                .map(host -> address(host.strip(), tls))
                .toList();
        if (addresses.size() > 1 && Stream.of(parts.group(4).split(",", -1)).anyMatch(String::isBlank)) {
            // It would stand for localhost, which would then be given the password.
            throw invalid("its list of hosts has a comma too many");
        }
        String virtualHost = decode(parts.group(5), "");
        AmqpUri parsed = new AmqpUri(
                tls,
                decode(parts.group(2), "guest"),
                decode(parts.group(3), "guest"),
                addresses,
                virtualHost.isEmpty() ? "/" : virtualHost,
                requireNonNullElse(parts.group(6), ""));
        parsed.applyQuery(new ConnectionFactory());
        return parsed;
    }

    /** Sets the options that the query names. {@link #parse} has tried this, so it does not fail later. */
    void applyQuery(ConnectionFactory factory) {
        try {
            if (!query.isEmpty()) {
                factory.setUri("amqp://localhost?" + query);
            }
        } catch (URISyntaxException | GeneralSecurityException | RuntimeException e) {
            // The client throws more than it declares, as for an option without a name.
            throw invalid("its query cannot be read");
        }
    }

    @Override
    public String toString() {
        return addresses.stream().map(Address::toString).collect(Collectors.joining(","));
    }

    private static Address address(String text, boolean tls) {
        Matcher host = HOST.matcher(text);
        if (!host.matches() || (host.group(3) != null && Integer.parseInt(host.group(3)) > 65_535)) {
            throw invalid("a host or port is not valid. Write host or host:port, with commas between several");
        }
        String name = requireNonNullElse(host.group(1), host.group(2));
        int defaultPort = tls ? ConnectionFactory.DEFAULT_AMQP_OVER_SSL_PORT : ConnectionFactory.DEFAULT_AMQP_PORT;
        return new Address(
                name.isEmpty() ? "localhost" : name,
                host.group(3) == null ? defaultPort : Integer.parseInt(host.group(3)));
    }

    private static String decode(@Nullable String part, String absent) {
        try {
            // In a URI, unlike a form, a plus is a plus.
            return part == null ? absent : URLDecoder.decode(part.replace("+", "%2B"), UTF_8);
        } catch (IllegalArgumentException e) {
            throw invalid("a % is not followed by two hex digits. Write a % itself as %25");
        }
    }

    private static IllegalArgumentException invalid(String problem) {
        return new IllegalArgumentException("The AMQP URI is not valid: " + problem + ".");
    }
}
