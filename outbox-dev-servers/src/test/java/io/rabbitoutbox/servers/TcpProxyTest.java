package io.rabbitoutbox.servers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.ConnectException;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(30)
class TcpProxyTest {
    private final List<Socket> sockets = new ArrayList<>();
    private ServerSocket listener;
    private TcpProxy proxy;
    private Socket client;
    private Socket server;

    @BeforeEach
    void start() throws IOException {
        listener = Loopback.listen(0);
        listener.setSoTimeout(5_000);
        proxy = TcpProxy.to(Loopback.HOST, listener.getLocalPort());
        connect();
    }

    @AfterEach
    void close() throws IOException {
        proxy.close();
        listener.close();
        for (Socket socket : sockets) {
            socket.close();
        }
    }

    @Test
    void cutEndsBothSidesButAllowsNewLinks() throws IOException {
        proxy.cut();

        assertThat(client.getInputStream().read()).isEqualTo(-1);
        assertThat(server.getInputStream().read()).isEqualTo(-1);
        connect();
        assertRoundTrip();
    }

    @Test
    void refusesUntilTheLastRefusalEnds() throws IOException {
        try (Fault outer = proxy.refuse()) {
            proxy.refuse().close();
            assertThat(client.getInputStream().read()).isEqualTo(-1);
            assertThatThrownBy(this::connect).isInstanceOf(ConnectException.class);
        }
        connect();
        assertRoundTrip();
    }

    @Test
    void refusesAtOnceWhileProcessesAreStarted() throws Exception {
        FutureTask<Void> starting = new FutureTask<>(() -> {
            for (int i = 0; i < 100; i++) {
                new ProcessBuilder("true").start().waitFor();
            }
            return null;
        });
        new Thread(starting).start();

        do {
            try (Fault refusal = proxy.refuse()) {
                assertThatThrownBy(() -> Loopback.connect(proxy.port()).close()).isInstanceOf(ConnectException.class);
            }
        } while (!starting.isDone());
        starting.get();
    }

    @Test
    void silenceHoldsBackBytesAndTheEndOfTheStream() throws IOException {
        try (Fault silence = proxy.silence()) {
            server.getOutputStream().write(7);
            server.close();
            client.setSoTimeout(200);
            assertThatThrownBy(client.getInputStream()::read).isInstanceOf(SocketTimeoutException.class);
        }
        client.setSoTimeout(5_000);
        assertThat(client.getInputStream().readAllBytes()).containsExactly(7);
    }

    @Test
    void mutingHoldsBackOnlyWhatTheClientSends() throws IOException {
        try (Fault mute = proxy.muteClients()) {
            client.getOutputStream().write(1);
            server.getOutputStream().write(2);
            assertThat(client.getInputStream().read()).isEqualTo(2);
            server.setSoTimeout(200);
            assertThatThrownBy(server.getInputStream()::read).isInstanceOf(SocketTimeoutException.class);
        }
        server.setSoTimeout(5_000);
        assertThat(server.getInputStream().read()).isEqualTo(1);
    }

    @Test
    void delayAppliesInEachDirection() throws IOException {
        proxy.delay(Duration.ofMillis(100));
        long start = System.nanoTime();

        assertRoundTrip();

        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(Duration.ofMillis(200));
    }

    private void connect() throws IOException {
        client = Loopback.connect(proxy.port());
        server = listener.accept();
        for (Socket socket : List.of(client, server)) {
            socket.setSoTimeout(5_000);
            sockets.add(socket);
        }
    }

    private void assertRoundTrip() throws IOException {
        client.getOutputStream().write(1);
        assertThat(server.getInputStream().read()).isEqualTo(1);
        server.getOutputStream().write(2);
        assertThat(client.getInputStream().read()).isEqualTo(2);
    }
}
