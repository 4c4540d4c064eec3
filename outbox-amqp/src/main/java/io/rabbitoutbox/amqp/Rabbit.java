package io.rabbitoutbox.amqp;

import static java.util.Objects.requireNonNull;

import com.rabbitmq.client.Address;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.DefaultSaslConfig;
import com.rabbitmq.client.impl.CredentialsProvider;
import com.rabbitmq.client.impl.CredentialsRefreshService;
import io.rabbitoutbox.Broker;
import io.rabbitoutbox.amqp.connection.AmqpUri;
import io.rabbitoutbox.amqp.connection.ClientSettings;
import io.rabbitoutbox.amqp.connection.Connector;
import io.rabbitoutbox.amqp.connection.SuppliedLogin;
import io.rabbitoutbox.amqp.connection.TolerantFactory;
import io.rabbitoutbox.spi.broker.BrokerPorts;
import io.rabbitoutbox.validation.Problems;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * A RabbitMQ cluster, for any number of relays and subscriptions to share. It keeps one connection each for publishing,
 * consuming and declaring, opens them when they are first needed, and opens them again when they are lost. It is
 * thread-safe. Close it after all that uses it.
 */
public final class Rabbit implements Broker, AutoCloseable {
    /** The order in which a new connection tries the hosts of the URI. */
    public enum HostOrder {
        /** A new random order each time. */
        RANDOM,
        /** As they are listed, so that the later ones only stand in for the first. */
        LISTED,
        /** As they are listed, starting one further along each time. */
        ROUND_ROBIN
    }

    private final AmqpPorts connections;

    private Rabbit(AmqpPorts connections) {
        this.connections = connections;
    }

    /**
     * The broker at a URI, with the default settings. This does no I/O.
     *
     * @see #builder
     */
    public static Rabbit of(String uri) {
        return builder(uri).build();
    }

    /**
     * Starts to describe the broker at a URI such as {@code amqp://user:password@host:5672/vhost}. Several hosts may
     * stand between commas, and are tried in {@linkplain Builder#hostOrder random order}. With {@code amqps}, the
     * certificate chain and the host name are verified. No path, {@code /} or {@code //} means the virtual host
     * {@code /}.
     *
     * @throws IllegalArgumentException if it is not such a URI; the message never quotes the password
     */
    public static Builder builder(String uri) {
        return new Builder(AmqpUri.parse(uri));
    }

    @Override
    public <T> T port(Class<T> type) {
        return connections.port(type);
    }

    /** The operations that the library needs. Applications do not call this. */
    public BrokerPorts ports() {
        return connections;
    }

    /** Closes the connections, within a few seconds even if the broker does not answer. */
    @Override
    public void close() {
        connections.close();
    }

    /** Describes a broker. It is not thread-safe. */
    public static final class Builder {
        private final AmqpUri uri;
        private CredentialsProvider credentials;
        private @Nullable CredentialsRefreshService refreshService;
        private boolean certificateLogin;
        private Consumer<ConnectionFactory> customizer = factory -> {};
        private String virtualHost;
        private @Nullable SSLContext tls;
        private HostOrder hostOrder = HostOrder.RANDOM;
        private String name = "rabbit-outbox";
        private Duration confirmTimeout = Duration.ofSeconds(10);
        private boolean verifyOnly;

        private Builder(AmqpUri uri) {
            this.uri = uri;
            this.credentials = new SuppliedLogin(uri::user, uri::password);
            this.virtualHost = uri.virtualHost();
        }

        /** Sets the login in place of the URI's, so that it needs no percent-encoding. */
        public Builder credentials(String user, String password) {
            requireNonNull(user, "user");
            requireNonNull(password, "password");
            return credentials(() -> user, () -> password);
        }

        /**
         * Sets a login that is read whenever a connection is opened, such as a password that is rotated. The suppliers
         * must be thread-safe. While one throws, or the broker refuses the login, the broker counts as unreachable.
         */
        public Builder credentials(Supplier<String> user, Supplier<String> password) {
            return credentialsProvider(
                    new SuppliedLogin(requireNonNull(user, "user"), requireNonNull(password, "password")));
        }

        /**
         * Takes the login from one of the client's providers, such as that for OAuth 2. It is asked whenever a connection
         * is opened, and told to refresh when the broker has refused its login. One that reports a time of expiry also
         * needs {@link #credentialsRefreshService}.
         */
        public Builder credentialsProvider(CredentialsProvider provider) {
            this.credentials = requireNonNull(provider, "provider");
            return this;
        }

        /** Sets what renews an expiring login on the open connections. Closing the service is left to the caller. */
        public Builder credentialsRefreshService(CredentialsRefreshService service) {
            this.refreshService = requireNonNull(service, "service");
            return this;
        }

        /**
         * Logs in by the client certificate of {@link #tls}, with the mechanism {@code EXTERNAL} and no password. It needs
         * {@code amqps}, and the broker's plugin {@code rabbitmq_auth_mechanism_ssl}.
         */
        public Builder certificateLogin() {
            this.certificateLogin = true;
            return this;
        }

        /**
         * Adds a step that adjusts the client's factory, once in {@link #build} and after all other settings. Host names
         * are still verified, and messages of any size are still received. {@code build} refuses a step that turns on
         * automatic recovery, NIO or Netty, turns TLS on or off, or sets the host, port or virtual host.
         */
        public Builder customizeConnectionFactory(Consumer<ConnectionFactory> step) {
            this.customizer = customizer.andThen(requireNonNull(step, "step"));
            return this;
        }

        /** Sets the virtual host in place of the URI's. */
        public Builder virtualHost(String virtualHost) {
            this.virtualHost = requireNonNull(virtualHost, "virtualHost");
            return this;
        }

        /** Sets the order in which the URI's hosts are tried; random by default. */
        public Builder hostOrder(HostOrder hostOrder) {
            this.hostOrder = requireNonNull(hostOrder, "hostOrder");
            return this;
        }

        /** Sets the trusted certificates and client keys for {@code amqps}; the JVM's by default. */
        public Builder tls(SSLContext context) {
            this.tls = requireNonNull(context, "context");
            return this;
        }

        /** Sets what the connections are called in the broker's management tools. */
        public Builder connectionName(String name) {
            this.name = requireNonNull(name, "name");
            return this;
        }

        /**
         * Sets how long a publish may go unconfirmed before the connection is dropped and its messages are sent again;
         * 10 s by default. Time under a broker alarm does not count.
         */
        public Builder confirmTimeout(Duration confirmTimeout) {
            this.confirmTimeout = requireNonNull(confirmTimeout, "confirmTimeout");
            return this;
        }

        /**
         * Only checks that exchanges and queues exist, for a login that may not configure. AMQP cannot check arguments
         * or bindings, so declare them once with the same description and a login that may.
         */
        public Builder verifyOnly() {
            this.verifyOnly = true;
            return this;
        }

        /**
         * Builds it, without any I/O.
         *
         * @throws IllegalArgumentException with every mistake in the description
         */
        public Rabbit build() {
            Problems problems = new Problems("Rabbit")
                    .checkBrokerTime("confirmTimeout", confirmTimeout)
                    .check(tls == null || uri.tls(), "tls is set, so the URI must start with amqps://")
                    .check(
                            !certificateLogin || uri.tls(),
                            "certificateLogin is set, so the URI must start with amqps://");
            TolerantFactory factory = ClientSettings.defaults(uri, tls);
            factory.setVirtualHost(virtualHost);
            factory.setCredentialsProvider(credentials);
            factory.setCredentialsRefreshService(refreshService);
            if (certificateLogin) {
                factory.setSaslConfig(DefaultSaslConfig.EXTERNAL);
            }
            ClientSettings.customize(factory, customizer, problems);
            problems.throwIfAny();
            AtomicInteger connections = new AtomicInteger();
            Consumer<List<Address>> reorder = switch (hostOrder) {
                // The client shuffles them only when its own recovery is on.
                case RANDOM -> Collections::shuffle;
                case LISTED -> hosts -> {};
                case ROUND_ROBIN -> hosts -> Collections.rotate(hosts, -connections.getAndIncrement());
            };
            return new Rabbit(new AmqpPorts(new Connector(uri, reorder, factory, name), confirmTimeout, verifyOnly));
        }
    }
}
