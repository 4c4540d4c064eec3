package io.rabbitoutbox.amqp.connection;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ShutdownSignalException;
import com.rabbitmq.client.impl.AMQConnection;
import io.rabbitoutbox.amqp.versions.BrokerVersion;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.runtime.ThreadScheduler;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A connection with its socket. Closing the socket is the only sure way out of a write that the broker does not read. */
public final class BrokerConnection {
    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(3);
    private static final Duration LOGIN_CHECK_GAP = Duration.ofSeconds(1);

    private final Connection connection;
    private final Socket socket;
    private final BooleanSupplier loginIsRefused;
    private final AtomicInteger channels = new AtomicInteger();
    private Deadline nextLoginCheck = Deadline.after(Duration.ZERO);
    private boolean loginExpired;

    /** Closes a channel or the connection. */
    public interface Closing {
        void run() throws IOException, TimeoutException;
    }

    BrokerConnection(Connection connection, Socket socket, BooleanSupplier loginIsRefused) {
        this.connection = connection;
        this.socket = socket;
        this.loginIsRefused = loginIsRefused;
    }

    public Connection client() {
        return connection;
    }

    public boolean isOpen() {
        return connection.isOpen() && !socket.isClosed();
    }

    /** Sends what {@link DeferredFlush} has held back. */
    public void flush() throws IOException {
        ((AMQConnection) connection).flush();
    }

    public BrokerVersion version() {
        return new BrokerVersion(String.valueOf(connection.getServerProperties().get("version")));
    }

    int channels() {
        return channels.get();
    }

    public Channel openChannel() throws IOException {
        Channel channel = openChannelIfRoom();
        if (channel == null) {
            throw new IOException("the connection has all the channels that channel_max allows");
        }
        return channel;
    }

    /** Returns null if this connection has all the channels that {@code channel_max} allows. */
    @Nullable
    Channel openChannelIfRoom() throws IOException {
        int open = channels.get();
        try {
            Channel channel = connection.createChannel();
            if (channel != null) {
                channels.incrementAndGet();
                channel.addShutdownListener(cause -> channels.decrementAndGet());
            }
            return channel;
        } catch (IOException | ShutdownSignalException e) {
            drop();
            if (BrokerErrors.code(e) == AMQP.NOT_ALLOWED) {
                throw new ChannelLimitException(open, e);
            }
            throw e;
        }
    }

    /**
     * Drops the connection and returns true if access was refused for an expired login, not for a missing permission.
     * RabbitMQ 3 keeps such a connection open and gives both one code, so this tries the same login on a new one.
     */
    public synchronized boolean dropIfLoginExpired(Throwable refusal) {
        if (BrokerErrors.code(refusal) != AMQP.ACCESS_REFUSED) {
            return false;
        } else if (!loginExpired && nextLoginCheck.hasPassed()) {
            loginExpired = loginIsRefused.getAsBoolean();
            nextLoginCheck = Deadline.after(LOGIN_CHECK_GAP);
        }
        if (loginExpired) {
            drop();
        }
        return loginExpired;
    }

    /** Closes something, and drops the connection if that fails or hangs, since its state is then unknown. */
    public void finish(Closing closing) {
        CompletableFuture<Boolean> inTime = new CompletableFuture<>();
        Future<?> unused = inTime.completeOnTimeout(false, CLOSE_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
                .thenAccept(finished -> {
                    if (!finished) {
                        // The whole JVM shares this timer's thread, and closing a TLS socket may write to it.
                        ThreadScheduler.SHARED
                                .executor("outbox-rabbit-watchdog", Duration.ZERO)
                                .execute(this::drop);
                    }
                });
        try {
            closing.run();
        } catch (ShutdownSignalException e) {
            // It is closed already.
        } catch (IOException | TimeoutException e) {
            drop();
        } finally {
            inTime.complete(true);
        }
    }

    public void close() {
        finish(connection::close);
        drop();
    }

    public void drop() {
        abort(socket);
    }

    static void abort(Socket socket) {
        try {
            // Without this, closing a TLS socket would wait for the blocked write.
            socket.setSoLinger(true, 0);
            socket.close();
        } catch (IOException e) {
            // It is closed already.
        }
    }
}
