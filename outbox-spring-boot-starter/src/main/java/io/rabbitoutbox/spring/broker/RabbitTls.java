package io.rabbitoutbox.spring.broker;

import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.amqp.Rabbit;
import java.security.GeneralSecurityException;
import java.util.Optional;
import java.util.function.Supplier;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslBundleKey;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.boot.ssl.SslManagerBundle;
import org.springframework.boot.ssl.SslOptions;
import org.springframework.boot.ssl.SslStoreBundle;
import org.springframework.boot.ssl.jks.JksSslStoreBundle;
import org.springframework.boot.ssl.jks.JksSslStoreDetails;
import org.springframework.context.ApplicationContext;

/** The properties under {@code spring.rabbitmq.ssl}. */
record RabbitTls(
        boolean enabled,
        @Nullable String bundle,
        @Nullable String algorithm,
        @Nullable String keyStore,
        @DefaultValue("PKCS12") String keyStoreType,
        @Nullable String keyStorePassword,
        @DefaultValue("SunX509") String keyStoreAlgorithm,
        @Nullable String trustStore,
        @DefaultValue("JKS") String trustStoreType,
        @Nullable String trustStorePassword,
        @Nullable String trustStoreAlgorithm,
        @DefaultValue("true") boolean validateServerCertificate,
        @DefaultValue("true") boolean verifyHostname) {

    /** Each new connection takes the bundle as it is then, so one that Boot has reloaded comes into use. */
    static Rabbit.Builder apply(Supplier<SslBundle> bundle, Rabbit.Builder builder) {
        SslOptions options = bundle.get().getOptions();
        return builder.tls(bundle.get().createSslContext()).customizeConnectionFactory(factory -> {
            // A socket factory would win over the factory of contexts.
            factory.setSocketFactory(null);
            factory.setSslContextFactory(connection -> bundle.get().createSslContext());
            factory.setSocketConfigurator(factory.getSocketConfigurator().andThen(socket -> {
                if (socket instanceof SSLSocket secure) {
                    Optional.ofNullable(options.getCiphers()).ifPresent(secure::setEnabledCipherSuites);
                    Optional.ofNullable(options.getEnabledProtocols()).ifPresent(secure::setEnabledProtocols);
                }
            }));
        });
    }

    Supplier<SslBundle> read(ApplicationContext context) {
        String name = bundle;
        if (name != null && !name.isBlank()) {
            SslBundles bundles = context.getBean(SslBundles.class);
            return () -> bundles.getBundle(name);
        }
        SslStoreBundle stores = new JksSslStoreBundle(
                store(keyStoreType, keyStore, keyStorePassword),
                store(trustStoreType, trustStore, trustStorePassword),
                context);
        SslBundle fixed =
                SslBundle.of(stores, SslBundleKey.of(keyStorePassword), SslOptions.NONE, algorithm, managers(stores));
        return () -> fixed;
    }

    private SslManagerBundle managers(SslStoreBundle stores) {
        try {
            KeyManagerFactory keys = KeyManagerFactory.getInstance(keyStoreAlgorithm);
            keys.init(stores.getKeyStore(), keyStorePassword == null ? null : keyStorePassword.toCharArray());
            TrustManagerFactory trust = TrustManagerFactory.getInstance(
                    trustStoreAlgorithm == null ? TrustManagerFactory.getDefaultAlgorithm() : trustStoreAlgorithm);
            trust.init(stores.getTrustStore());
            return SslManagerBundle.of(keys, trust);
        } catch (GeneralSecurityException e) {
            throw new SetupException(
                    SetupException.Code.BROKER_LOGIN,
                    "The key store or trust store cannot be used: " + e.getMessage() + ".",
                    "Check spring.rabbitmq.ssl.key-store-algorithm, trust-store-algorithm and key-store-password.");
        }
    }

    private static @Nullable JksSslStoreDetails store(
            String type, @Nullable String location, @Nullable String password) {
        return location == null ? null : new JksSslStoreDetails(type, null, location, password);
    }
}
