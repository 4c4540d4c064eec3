package io.rabbitoutbox.amqp;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ShutdownSignalException;
import com.rabbitmq.client.impl.AMQConnection;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** A connection with its socket. Closing the socket is the only sure way out of a write that the broker does not read. */
final class Link {
    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(3);

    private final Connection connection;
    private final Socket socket;
    private final ScheduledExecutorService watchdog;

    /** A request to the broker. */
    interface Request {
        void run() throws IOException, TimeoutException;
    }

    Link(Connection connection, Socket socket, ScheduledExecutorService watchdog) {
        this.connection = connection;
        this.socket = socket;
        this.watchdog = watchdog;
    }

    Connection connection() {
        return connection;
    }

    boolean isOpen() {
        return connection.isOpen() && !socket.isClosed();
    }

    /** Sends what {@link Cork} has held back. */
    void flush() throws IOException {
        ((AMQConnection) connection).flush();
    }

    Channel openChannel() throws IOException {
        Channel channel = connection.createChannel();
        if (channel == null) {
            throw new IOException("the connection has all the channels that the broker allows");
        }
        return channel;
    }

    /** Runs a last request, and drops the connection if that fails or hangs, since its state is then unknown. */
    void finish(Request request) {
        try {
            Future<?> alarm = watchdog.schedule(this::drop, CLOSE_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
            try {
                request.run();
            } finally {
                alarm.cancel(false);
            }
        } catch (ShutdownSignalException e) {
            // Closed already, which is what was wanted.
        } catch (IOException | TimeoutException | RejectedExecutionException e) {
            drop();
        }
    }

    void close() {
        finish(connection::close);
        drop();
    }

    void drop() {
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
