package io.rabbitoutbox.amqp.connection;

import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.impl.ForgivingExceptionHandler;
import io.rabbitoutbox.validation.Problems;
import java.security.GeneralSecurityException;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocketFactory;
import org.jspecify.annotations.Nullable;

/** Sets up the client's factory, and keeps a user's changes from undoing what the guarantees depend on. */
public final class ClientSettings {
    private static final int HEARTBEAT_SECONDS = 5;
    private static final int CONNECT_MILLIS = 5000;
    private static final int REQUEST_MILLIS = 20_000;

    /** This is above what any broker accepts, because the client ends the connection on a larger delivery or return. */
    private static final int INBOUND_BYTES = 513 << 20;

    private ClientSettings() {}

    public static TolerantFactory defaults(AmqpUri uri, @Nullable SSLContext tls) {
        TolerantFactory factory = new TolerantFactory();
        factory.setAutomaticRecoveryEnabled(false);
        factory.setRequestedHeartbeat(HEARTBEAT_SECONDS);
        factory.setConnectionTimeout(CONNECT_MILLIS);
        factory.setChannelRpcTimeout(REQUEST_MILLIS);
        factory.setThreadFactory(daemons("outbox-rabbit-client"));
        factory.setSharedExecutor(onCallingThread());
        factory.setExceptionHandler(new ForgivingExceptionHandler() {
            @Override
            public void handleUnexpectedConnectionDriverException(Connection connection, Throwable failure) {
                // Those who use the connection report its loss, once.
            }
        });
        uri.applyQuery(factory);
        try {
            if (uri.tls()) {
                // Clients before 5.33 trust any certificate by default.
                factory.useSslProtocol(tls != null ? tls : SSLContext.getDefault());
            }
        } catch (GeneralSecurityException e) {
            throw new IllegalArgumentException("The JVM's default TLS settings cannot be loaded", e);
        }
        return factory;
    }

    public static void customize(TolerantFactory factory, Consumer<ConnectionFactory> customizer, Problems problems) {
        List<Object> address = address(factory);
        boolean encrypted = encrypts(factory);
        customizer.accept(factory);
        String step = "customizeConnectionFactory ";
        problems.check(
                        !factory.isAutomaticRecoveryEnabled(),
                        step + "turns on automatic recovery, which would restart the numbers of confirms;"
                                + " lost connections are opened again without it")
                .check(
                        factory.usesBlockingSockets(),
                        step
                                + "turns on NIO or Netty, but only a blocking socket can be closed when the broker stops reading")
                .check(
                        encrypts(factory) == encrypted,
                        step + "turns TLS on or off; choose that by amqps:// or amqp:// in the URI")
                .check(
                        address(factory).equals(address),
                        step + "sets the host, port or virtual host; give those in the URI");
        factory.setMaxInboundMessageBodySize(INBOUND_BYTES);
        if (encrypted) {
            // This comes last, because the check lives in the socket configurator, which the customizer may have
            // replaced.
            factory.enableHostnameVerification();
        }
    }

    /**
     * Has deliveries passed on by the thread that reads the socket. Otherwise the client queues up to 1,000 for each
     * channel, whatever their size. A pool that has been shut down gives every task to its rejection handler.
     */
    private static ExecutorService onCallingThread() {
        ExecutorService direct =
                new ThreadPoolExecutor(0, 1, 0, TimeUnit.SECONDS, new SynchronousQueue<>(), (task, pool) -> task.run());
        direct.shutdown();
        return direct;
    }

    private static ThreadFactory daemons(String name) {
        return task -> {
            Thread thread = new Thread(task, name);
            thread.setDaemon(true);
            return thread;
        };
    }

    private static List<Object> address(ConnectionFactory factory) {
        return List.of(factory.getHost(), factory.getPort(), factory.getVirtualHost());
    }

    /** A socket factory takes precedence over the other TLS settings. */
    private static boolean encrypts(ConnectionFactory factory) {
        return factory.getSocketFactory() == null
                ? factory.isSSL()
                : factory.getSocketFactory() instanceof SSLSocketFactory;
    }
}
