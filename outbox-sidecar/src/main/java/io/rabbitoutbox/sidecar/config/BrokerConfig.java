package io.rabbitoutbox.sidecar.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.sidecar.text.Parse;
import io.rabbitoutbox.sidecar.url.ServerUrl;
import java.net.URI;
import java.time.Duration;
import java.util.Base64;
import java.util.Optional;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;

/** How one outbox reaches its broker. Logins and certificates are read from their files for each new connection. */
public final class BrokerConfig {
    /** Where the management API is, and the virtual host to ask about. */
    public record Management(
            URI root, String virtualHost, Supplier<String> authorization, Optional<Supplier<SSLContext>> tls) {}

    private static final String DEFAULT_LOGIN = "guest";

    private final Supplier<String> uri;
    private final Optional<Supplier<String>> user;
    private final Optional<Supplier<String>> password;
    private final Optional<Supplier<SSLContext>> tls;
    private final boolean certificateLogin;
    private final Optional<Duration> confirmTimeout;
    private final Optional<Supplier<ServerUrl>> managementUrl;

    private BrokerConfig(Layers layers, Optional<Supplier<String>> given, Mistakes mistakes) {
        // Without a URI, the other settings are still checked.
        uri = given.orElse(() -> "amqps://localhost");
        user = layers.text(Setting.AMQP_USER);
        password = layers.text(Setting.AMQP_PASSWORD);
        confirmTimeout = layers.get(Setting.AMQP_CONFIRM_TIMEOUT, Parse::delay);
        tls = PemFiles.read(layers, mistakes);
        certificateLogin = layers.isOn(Setting.AMQP_CERTIFICATE_LOGIN);
        managementUrl = layers.current(Setting.AMQP_MANAGEMENT_URL, this::checkedManagementUrl);
        if (certificateLogin && !layers.has(Setting.AMQP_TLS_CERTIFICATE)) {
            mistakes.add(Setting.AMQP_CERTIFICATE_LOGIN.key, "it needs " + Setting.AMQP_TLS_CERTIFICATE.key);
        }
        if (tls.isPresent() && !isEncrypted()) {
            mistakes.add(Setting.AMQP_URI.key, "it must start with amqps://, since amqp.tls is set");
        }
    }

    /** Nothing if there is no valid URI. */
    static Optional<BrokerConfig> read(Layers layers, Mistakes mistakes) {
        Optional<Supplier<String>> uri = layers.current(Setting.AMQP_URI, text -> {
            Rabbit.builder(text);
            new ServerUrl(text);
            return text.strip();
        });
        BrokerConfig config = new BrokerConfig(layers, uri, mistakes);
        return uri.map(given -> config);
    }

    Rabbit.Builder rabbit() {
        Rabbit.Builder rabbit = Rabbit.builder(uri.get()).credentials(this::user, this::password);
        tls.ifPresent(current -> rabbit.customizeConnectionFactory(factory -> {
            // A socket factory would win over the factory of contexts.
            factory.setSocketFactory(null);
            factory.setSslContextFactory(connection -> current.get());
        }));
        confirmTimeout.ifPresent(rabbit::confirmTimeout);
        return certificateLogin ? rabbit.certificateLogin() : rabbit;
    }

    Optional<Management> management() {
        return managementUrl.map(url -> {
            String virtualHost = new ServerUrl(uri.get()).path;
            return new Management(
                    root(url.get()), virtualHost.isEmpty() ? "/" : virtualHost, () -> authorization(url.get()), tls);
        });
    }

    private String user() {
        return user.map(Supplier::get).or(() -> new ServerUrl(uri.get()).user).orElse(DEFAULT_LOGIN);
    }

    private String password() {
        return password.map(Supplier::get)
                .or(() -> new ServerUrl(uri.get()).password)
                .orElse(DEFAULT_LOGIN);
    }

    private boolean isEncrypted() {
        return uri.get().regionMatches(true, 0, "amqps:", 0, "amqps:".length());
    }

    private String authorization(ServerUrl url) {
        String login =
                url.user.map(name -> name + ":" + url.password.orElse("")).orElseGet(() -> user() + ":" + password());
        return "Basic " + Base64.getEncoder().encodeToString(login.getBytes(UTF_8));
    }

    private ServerUrl checkedManagementUrl(String text) {
        // An address that is copied from the browser ends in the page's #/route.
        ServerUrl url = new ServerUrl(text.replaceFirst("#/[^@]*$", ""));
        if (!url.scheme.matches("https?") || root(url).getHost() == null) {
            throw new IllegalArgumentException("it must look like http://host:15672, with no _ in the host's name");
        } else if (url.scheme.equals("http") && url.user.isEmpty() && isEncrypted()) {
            throw new IllegalArgumentException("it would send the broker's password without TLS;"
                    + " use https://, or give it a user:password@ of its own");
        }
        return url;
    }

    private static URI root(ServerUrl url) {
        String prefix = url.path.replaceFirst("(^|/)api/?$|/$", "");
        return URI.create(
                url.scheme + "://" + ServerUrl.checkedHosts(url.hosts) + (prefix.isEmpty() ? "" : "/" + prefix));
    }
}
