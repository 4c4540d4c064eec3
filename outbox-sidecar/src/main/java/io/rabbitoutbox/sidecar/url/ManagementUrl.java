package io.rabbitoutbox.sidecar.url;

import java.net.URI;
import java.net.URISyntaxException;
import java.util.Optional;

/** The URL of RabbitMQ's management API. It is not a record, because a record's toString would show the password. */
public final class ManagementUrl {
    /** The URL without its login and without /api at the end. */
    public final URI root;

    /** The URL's user:password. */
    public final Optional<String> login;

    public ManagementUrl(String text) {
        // An address that is copied from the browser ends in the page's #/route.
        ServerUrl url = new ServerUrl(text.replaceFirst("#/[^@]*$", ""));
        String prefix = url.path.replaceFirst("(^|/)api/?$|/$", "");
        try {
            root = new URI(
                    url.scheme, ServerUrl.checkedHosts(url.hosts), prefix.isEmpty() ? "" : "/" + prefix, null, null);
        } catch (URISyntaxException e) {
            // Its message quotes the URL.
            throw malformed();
        }
        login = url.user.map(name -> name + ":" + url.password.orElse(""));
        if (!url.scheme.matches("https?") || root.getHost() == null || root.getPort() > 65_535) {
            throw malformed();
        }
    }

    private static IllegalArgumentException malformed() {
        return new IllegalArgumentException("it must look like http://host:15672, with no _ in the host's name");
    }
}
