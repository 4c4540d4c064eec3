package io.rabbitoutbox.sidecar.url;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The parts of a server's URL, percent-decoded. {@code java.net.URI} takes only one host, finds none in a name with an
 * underscore, and quotes the password in its errors.
 */
final class ServerUrl {
    private static final Pattern PARTS = Pattern.compile(
            "(?<scheme>[\\w+:]+)://"
                    + "(?:(?<user>[^:/?]*)(?::(?<password>[^/]*))?@)?(?<hosts>[^/?@]*)(?:/(?<path>[^?@]*))?(?:\\?(?<query>.*))?");
    private static final Pattern HOST = Pattern.compile("(\\[[\\p{XDigit}:.]+]|[\\w.-]*)(:\\d{1,5})?");
    private static final Pattern OPTION = Pattern.compile("([\\w.-]+)(?:=(.*))?");

    final String scheme;
    final Optional<String> user;
    final Optional<String> password;

    /** As written, with ports, and with commas between several. */
    final String hosts;

    /** Without its first slash. */
    final String path;

    private final String query;

    ServerUrl(String text) {
        Matcher parts = PARTS.matcher(text.strip());
        if (!parts.matches()) {
            throw malformed();
        }
        scheme = parts.group("scheme");
        user = Optional.ofNullable(parts.group("user"))
                .filter(name -> !name.isEmpty())
                .map(ServerUrl::decode);
        password = Optional.ofNullable(parts.group("password")).map(ServerUrl::decode);
        hosts = parts.group("hosts");
        path = decode(requireNonNullElse(parts.group("path"), ""));
        query = requireNonNullElse(parts.group("query"), "");
    }

    /** The options in their order, with any that is repeated. */
    List<Map.Entry<String, String>> options() {
        List<Map.Entry<String, String>> options = new ArrayList<>();
        for (String text : query.split("&", -1)) {
            Matcher option = OPTION.matcher(text);
            if (option.matches()) {
                options.add(Map.entry(option.group(1), decode(requireNonNullElse(option.group(2), ""))));
            } else if (!text.isEmpty()) {
                throw malformed();
            }
        }
        return options;
    }

    /** Refuses anything but host names and ports, since a driver would quote the rest, which may be of a password. */
    static String checkedHosts(String hosts) {
        for (String host : hosts.split(",", -1)) {
            if (host.isEmpty() || !HOST.matcher(host).matches()) {
                throw malformed();
            }
        }
        return hosts;
    }

    private static String decode(String part) {
        try {
            // In a URL, unlike a form, a plus is a plus.
            return URLDecoder.decode(part.replace("+", "%2B"), UTF_8);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("a % is not followed by two hex digits; write a % itself as %25");
        }
    }

    private static IllegalArgumentException malformed() {
        return new IllegalArgumentException("it must look like scheme://user:password@host:port/path?option=value."
                + " Write a / in the password as %2F, and put an IPv6 address in [brackets]");
    }
}
