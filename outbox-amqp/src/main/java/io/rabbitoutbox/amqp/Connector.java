package io.rabbitoutbox.amqp;

import static java.util.Objects.requireNonNull;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.AuthenticationFailureException;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.ShutdownSignalException;
import com.rabbitmq.client.impl.ForgivingExceptionHandler;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.internal.Errors;
import io.rabbitoutbox.internal.Text;
import java.io.IOException;
import java.net.Socket;
import java.net.URISyntaxException;
import java.security.GeneralSecurityException;
import java.security.cert.CertificateException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** Opens connections, with the client's own recovery off: it would restart confirm numbers behind our back. */
final class Connector {
    record Settings(AmqpUri uri, @Nullable SSLContext tls) {}

    private static final int HEARTBEAT_SECONDS = 5;
    private static final int CONNECT_MILLIS = 5000;
    private static final int REQUEST_MILLIS = 20_000;

    /** Above what any broker accepts, because the client ends the connection on a larger delivery or return. */
    private static final int INBOUND_BYTES = 513 << 20;

    private final AmqpUri uri;
    private final String name;
    private final ConnectionFactory template = new TolerantFactory();

    Connector(Settings settings, String name) {
        this.uri = settings.uri();
        this.name = name;
        template.setAutomaticRecoveryEnabled(false);
        template.setRequestedHeartbeat(HEARTBEAT_SECONDS);
        template.setConnectionTimeout(CONNECT_MILLIS);
        template.setChannelRpcTimeout(REQUEST_MILLIS);
        template.setMaxInboundMessageBodySize(INBOUND_BYTES);
        template.setThreadFactory(threads("outbox-rabbit-client"));
        template.setExceptionHandler(new ForgivingExceptionHandler() {
            @Override
            public void handleUnexpectedConnectionDriverException(Connection connection, Throwable failure) {
                // Those who use the connection report its loss, once.
            }
        });
        try {
            if (!uri.query().isEmpty()) {
                template.setUri("amqp://localhost?" + uri.query());
            }
            if (uri.tls()) {
                // Both are set here because clients before 5.33 trust any certificate by default.
                SSLContext tls = settings.tls();
                template.useSslProtocol(tls != null ? tls : SSLContext.getDefault());
                template.enableHostnameVerification();
            }
        } catch (URISyntaxException | IllegalArgumentException e) {
            throw new IllegalArgumentException("The AMQP URI is not valid: its query cannot be read.");
        } catch (GeneralSecurityException e) {
            throw new IllegalArgumentException("The JVM's default TLS settings cannot be loaded", e);
        }
        template.setUsername(uri.user());
        template.setPassword(uri.password());
        template.setVirtualHost(uri.virtualHost());
    }

    static ThreadFactory threads(String name) {
        return task -> {
            Thread thread = new Thread(task, name);
            thread.setDaemon(true);
            return thread;
        };
    }

    Link connect(String purpose, ScheduledExecutorService watchdog) {
        ConnectionFactory factory = template.clone();
        AtomicReference<@Nullable Socket> socket = new AtomicReference<>();
        // Chained, because the host name check lives in the existing configurator.
        factory.setSocketConfigurator(template.getSocketConfigurator().andThen(socket::set));
        try {
            Connection connection = factory.newConnection(uri.addresses(), name + " (" + purpose + ")");
            return new Link(connection, requireNonNull(socket.get()), watchdog);
        } catch (IOException | TimeoutException | ShutdownSignalException e) {
            throw failure(e);
        }
    }

    /** Addresses cannot tell brokers apart, since one cluster has many. Every node reports its cluster's name. */
    String destination(Link link) {
        Object cluster = link.connection().getServerProperties().get("cluster_name");
        return "virtual host " + Text.quote(uri.virtualHost()) + " of cluster " + Text.quote(String.valueOf(cluster));
    }

    private OutboxException failure(Exception e) {
        String broker = "The broker at " + uri;
        if (e instanceof AuthenticationFailureException) {
            return new SetupException(broker + " refused the login of " + Text.quote(uri.user())
                    + ". Check the user and the password; guest can log in only from the broker's own host.");
        } else if (Errors.chain(e).stream().anyMatch(CertificateException.class::isInstance)) {
            return new SetupException(broker + " has a certificate that was not accepted: " + BrokerErrors.describe(e));
        } else if (BrokerErrors.code(e) == AMQP.NOT_ALLOWED
                && !BrokerErrors.describe(e).contains("limit")) {
            return new SetupException(broker + " refused the virtual host " + Text.quote(uri.virtualHost()) + ": "
                    + BrokerErrors.describe(e) + ". For the default virtual host, leave the URI's path out.");
        }
        return new OutboxException(broker + " cannot be reached: " + BrokerErrors.describe(e), e);
    }
}
