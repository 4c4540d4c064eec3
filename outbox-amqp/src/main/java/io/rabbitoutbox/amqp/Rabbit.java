package io.rabbitoutbox.amqp;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.Broker;
import io.rabbitoutbox.internal.Problems;
import io.rabbitoutbox.spi.RabbitPorts;
import java.time.Duration;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * A RabbitMQ cluster, for any number of relays and subscriptions to share. It keeps one connection each for publishing,
 * consuming and declaring, opens them when they are first needed, and opens them again when they are lost. It is
 * thread-safe. Close it after all that uses it.
 */
public final class Rabbit implements Broker, AutoCloseable {
    private final Connections connections;

    private Rabbit(Builder builder) {
        connections = new Connections(
                new Connector(builder.settings(), builder.name), builder.confirmTimeout, builder.verifyOnly);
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
     * stand between commas, and are tried in random order. With {@code amqps}, the certificate chain and the host name
     * are verified. No path, or {@code /} alone, means the virtual host {@code /}.
     *
     * @throws IllegalArgumentException if it is not such a URI; the message never quotes the password
     */
    public static Builder builder(String uri) {
        return new Builder(AmqpUri.parse(uri));
    }

    @Override
    public RabbitPorts ports() {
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
        private String user;
        private String password;
        private String virtualHost;
        private @Nullable SSLContext tls;
        private String name = "rabbit-outbox";
        private Duration confirmTimeout = Duration.ofSeconds(10);
        private boolean verifyOnly;

        private Builder(AmqpUri uri) {
            this.uri = uri;
            this.user = uri.user();
            this.password = uri.password();
            this.virtualHost = uri.virtualHost();
        }

        /** Sets the login in place of the URI's, so that it needs no percent-encoding. */
        public Builder credentials(String user, String password) {
            this.user = requireNonNull(user, "user");
            this.password = requireNonNull(password, "password");
            return this;
        }

        /** Sets the virtual host in place of the URI's. */
        public Builder virtualHost(String virtualHost) {
            this.virtualHost = requireNonNull(virtualHost, "virtualHost");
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
            new Problems("Rabbit")
                    .checkBrokerTime("confirmTimeout", confirmTimeout)
                    .check(tls == null || uri.tls(), "tls is set, so the URI must start with amqps://")
                    .throwIfAny();
            return new Rabbit(this);
        }

        private Connector.Settings settings() {
            return new Connector.Settings(
                    new AmqpUri(uri.tls(), user, password, uri.addresses(), virtualHost, uri.query()), tls);
        }
    }
}
