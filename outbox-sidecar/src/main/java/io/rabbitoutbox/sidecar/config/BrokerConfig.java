package io.rabbitoutbox.sidecar.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rabbitoutbox.amqp.Inspector;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.sidecar.url.ManagementUrl;
import java.util.Base64;
import java.util.Optional;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;

/** How one outbox reaches its broker. Logins and certificates are read from their files for each new connection. */
public record BrokerConfig(Settings settings, Supplier<Inspector.Uri> uri, Optional<Supplier<SSLContext>> tls) {
    /** Nothing if there is no valid URI. The other settings of the broker are checked even then. */
    static Optional<BrokerConfig> of(Settings settings, Mistakes mistakes) {
        Optional<Supplier<SSLContext>> tls = PemFiles.read(settings, mistakes);
        if (!settings.has("amqp.tls.certificate")) {
            if (settings.certificateLogin) {
                mistakes.add("amqp.certificate-login", "it needs amqp.tls.certificate");
            }
            settings.tlsKey.ifPresent(key -> mistakes.add("amqp.tls.key", "it needs amqp.tls.certificate"));
        }
        return settings.amqpUri.map(uri -> {
            BrokerConfig config = new BrokerConfig(settings, uri, tls);
            if (tls.isPresent() && !uri.get().tls()) {
                mistakes.add("amqp.uri", "it must start with amqps://, since amqp.tls is set");
            }
            settings.managementUrl.ifPresent(
                    url -> mistakes.attempt("amqp.management-url", () -> config.authorization(url.get())));
            return config;
        });
    }

    /** The HTTP header for the management API, with the URL's own login or else the broker's. */
    public String authorization(ManagementUrl url) {
        if (url.login.isEmpty()
                && url.root.getScheme().equals("http")
                && uri.get().tls()) {
            throw new IllegalArgumentException("it would send the broker's password without TLS;"
                    + " use https://, or give it a user:password@ of its own");
        }
        String login = url.login.orElseGet(() -> user() + ":" + password());
        return "Basic " + Base64.getEncoder().encodeToString(login.getBytes(UTF_8));
    }

    Rabbit.Builder rabbit() {
        Rabbit.Builder rabbit = Rabbit.builder(uri.get().text()).credentials(this::user, this::password);
        tls.ifPresent(current -> rabbit.customizeConnectionFactory(factory -> {
            // A socket factory would win over the factory of contexts.
            factory.setSocketFactory(null);
            factory.setSslContextFactory(connection -> current.get());
        }));
        settings.confirmTimeout.ifPresent(rabbit::confirmTimeout);
        if (settings.verifyOnly) {
            rabbit.verifyOnly();
        }
        return settings.certificateLogin ? rabbit.certificateLogin() : rabbit;
    }

    private String user() {
        return settings.amqpUser.map(Supplier::get).orElseGet(() -> uri.get().user());
    }

    private String password() {
        return settings.amqpPassword
                .map(Supplier::get)
                .orElseGet(() -> uri.get().password());
    }
}
