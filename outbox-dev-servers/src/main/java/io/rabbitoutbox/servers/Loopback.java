package io.rabbitoutbox.servers;

import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;

/** The address on which everything here listens, and its free ports. */
final class Loopback {
    static final String HOST = "127.0.0.1";

    // Below the ephemeral range, so that no outgoing connection takes a port while its server is down.
    private static final int FIRST_PORT = 10_000;
    private static final int PORT_LIMIT = 32_768;
    private static final int ATTEMPTS = 1_000;

    /** Holding the UDP port of the same number keeps other JVMs from choosing a port while its server is down. */
    private static final Set<DatagramSocket> RESERVATIONS = ConcurrentHashMap.newKeySet();

    private Loopback() {}

    static int freePort() {
        for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
            int port = ThreadLocalRandom.current().nextInt(FIRST_PORT, PORT_LIMIT);
            try {
                requireFree(port);
                RESERVATIONS.add(new DatagramSocket(port, InetAddress.getLoopbackAddress()));
                return port;
            } catch (IOException taken) {
                // Another one is tried.
            }
        }
        throw new IllegalStateException("Found no free port on " + HOST);
    }

    static ServerSocket listen(int port) throws IOException {
        ServerSocket socket = new ServerSocket();
        try {
            socket.setReuseAddress(true);
            socket.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
            return socket;
        } catch (IOException e) {
            socket.close();
            throw e;
        }
    }

    static Socket connect(int port) throws IOException {
        return new Socket(InetAddress.getLoopbackAddress(), port);
    }

    /** Throws if something listens on the port. The probe does not listen itself, since a forked child could keep it open. */
    static void requireFree(int port) throws IOException {
        try (Socket probe = new Socket()) {
            probe.setReuseAddress(true);
            probe.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
        }
    }
}
