package io.rabbitoutbox.amqp.connection;

import static java.util.Objects.requireNonNull;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Address;
import com.rabbitmq.client.AuthenticationFailureException;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.DefaultSaslConfig;
import com.rabbitmq.client.ShutdownSignalException;
import com.rabbitmq.client.impl.CredentialsProvider;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.SetupException.Code;
import io.rabbitoutbox.runtime.Errors;
import io.rabbitoutbox.text.Text;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.security.cert.CertificateException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Opens connections, and names the cause when that fails. */
public final class Connector {
    private static final int ABORT_MILLIS = 1000;

    private final AmqpUri uri;
    private final Consumer<List<Address>> reorder;
    private final ConnectionFactory template;
    private final CredentialsProvider credentials;
    private final String name;

    public Connector(AmqpUri uri, Consumer<List<Address>> reorder, ConnectionFactory template, String name) {
        this.uri = uri;
        this.reorder = reorder;
        this.template = template;
        this.credentials = template.params(null).getCredentialsProvider();
        this.name = name;
    }

    public BrokerConnection connect(String purpose) {
        ConnectionFactory factory = template.clone();
        ConnectionLogin login = new ConnectionLogin(credentials);
        factory.setCredentialsProvider(login);
        AtomicReference<@Nullable Socket> socket = new AtomicReference<>();
        // It is added to the existing configurator, because the host name check lives there.
        factory.setSocketConfigurator(template.getSocketConfigurator().andThen(socket::set));
        List<Address> addresses = new ArrayList<>(uri.addresses());
        reorder.accept(addresses);
        try {
            Connection client = factory.newConnection(addresses, name + " (" + purpose + ")");
            Socket connected = requireNonNull(socket.get());
            InetSocketAddress node = (InetSocketAddress) connected.getRemoteSocketAddress();
            return new BrokerConnection(client, connected, () -> refuses(node, login.lastGiven()));
        } catch (AuthenticationFailureException e) {
            throw refusedLogin();
        } catch (IOException | TimeoutException | ShutdownSignalException e) {
            throw failure(e);
        } catch (RuntimeException e) {
            // The client asks for the login during the handshake, and leaves the socket open if that throws.
            Optional.ofNullable(socket.get()).ifPresent(BrokerConnection::abort);
            throw noLogin(e);
        }
    }

    /**
     * Runs requests that may publish, or cost their connection, on one that is opened for them alone. Under an alarm the
     * broker reads no more from a connection that has published, so they then fail at once with the alarm's reason.
     */
    public <T> T onOwnConnection(Requests<T> requests) throws IOException {
        BrokerConnection connection = connect("checking");
        AtomicReference<@Nullable String> alarm = new AtomicReference<>();
        connection
                .client()
                .addBlockedListener(
                        reason -> {
                            alarm.set(reason);
                            connection.drop();
                        },
                        () -> {});
        T result;
        try {
            result = requests.run(connection, connection.openChannel());
        } catch (IOException | ShutdownSignalException e) {
            if (!BrokerErrors.isRefusal(e)) {
                throwIfBlocked(alarm.get());
            }
            throw e;
        } finally {
            connection.close();
        }
        throwIfBlocked(alarm.get());
        return result;
    }

    /** A cluster has many addresses, and its nodes report different names unless one is set, so both are listed. */
    public String destination(BrokerConnection connection) {
        String virtualHost = "virtual host " + Text.quote(template.getVirtualHost());
        Object cluster = connection.client().getServerProperties().get("cluster_name");
        StringJoiner names =
                new StringJoiner("\n").add(virtualHost + " of cluster " + Text.quote(String.valueOf(cluster)));
        uri.addresses().forEach(address -> names.add(virtualHost + " at " + address));
        return names.toString();
    }

    private static void throwIfBlocked(@Nullable String alarm) {
        if (alarm != null) {
            throw new OutboxException("The broker has blocked publishing: " + Text.line(alarm));
        }
    }

    private boolean refuses(InetSocketAddress node, CredentialsProvider login) {
        ConnectionFactory factory = template.clone();
        factory.setCredentialsProvider(login);
        try {
            factory.newConnection(List.of(new Address(node.getHostString(), node.getPort())), name + " (checking)")
                    .abort(ABORT_MILLIS);
            return false;
        } catch (IOException | TimeoutException | ShutdownSignalException e) {
            return e instanceof AuthenticationFailureException;
        }
    }

    /** A refresh service renews a token only while a connection is open, so one that expired in an outage stays so. */
    private OutboxException refusedLogin() {
        String refused = "The broker at " + uri + " refused the login ";
        if (template.getSaslConfig().equals(DefaultSaslConfig.EXTERNAL)) {
            return new SetupException(
                    Code.BROKER_LOGIN,
                    refused + "by certificate.",
                    "Check that the TLS settings hold a client certificate"
                            + " that the broker trusts, and that the name in it is a user.");
        }
        try {
            credentials.refresh();
            return new SetupException(
                    Code.BROKER_LOGIN,
                    refused + "of " + Text.quote(String.valueOf(credentials.getUsername())) + ".",
                    "Check the user, and that the password or token is right and has not expired; guest can log in"
                            + " only from the broker's own host.");
        } catch (RuntimeException e) {
            return noLogin(e);
        }
    }

    private OutboxException noLogin(RuntimeException e) {
        return new OutboxException(
                "The login for the broker at " + uri + " cannot be had: " + Text.line(e.toString()), e);
    }

    private OutboxException failure(Exception e) {
        String broker = "The broker at " + uri;
        if (Errors.chain(e).stream().anyMatch(CertificateException.class::isInstance)) {
            return new SetupException(
                    Code.BROKER_LOGIN,
                    broker + " has a certificate that was not accepted: " + BrokerErrors.describe(e) + ".",
                    "Trust the authority that signed it, and use a host name that it lists.");
        } else if (BrokerErrors.isConnectionLimit(e)) {
            return new OutboxException(broker + " allows no more connections: " + BrokerErrors.describe(e), e);
        } else if (BrokerErrors.code(e) == AMQP.NOT_ALLOWED) {
            return new SetupException(
                    Code.VIRTUAL_HOST,
                    broker + " refused the virtual host " + Text.quote(template.getVirtualHost()) + ": "
                            + BrokerErrors.describe(e) + ".",
                    "For the default virtual host, leave the URI's path out.");
        }
        return new OutboxException(broker + " cannot be reached: " + BrokerErrors.describe(e), e);
    }
}
