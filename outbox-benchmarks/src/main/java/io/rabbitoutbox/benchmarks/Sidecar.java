package io.rabbitoutbox.benchmarks;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The sidecar's jar in its own JVM. It stays warm from run to run on one database, and is frozen in between. */
final class Sidecar implements AutoCloseable {
    private static final Map<String, Sidecar> BY_DATABASE = new HashMap<>();

    private final Process process;
    private final int port;
    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    Sidecar(Rig rig, String... arguments) throws Exception {
        port = freePort();
        ProcessBuilder builder = command(rig, arguments);
        builder.environment().put("OUTBOX_HTTP_PORT", Integer.toString(port));
        process = builder.start();
        Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
        awaitAnswer("/health/live");
    }

    static ProcessBuilder command(Rig rig, String... arguments) {
        Path module = Jvm.ROOT.resolve("outbox-sidecar");
        List<String> command = new ArrayList<>(List.of(
                Jvm.JAVA,
                "-Xmx128m",
                "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
                "-jar",
                module.resolve("target/outbox-sidecar.jar").toString()));
        command.addAll(List.of(arguments));
        ProcessBuilder builder = new ProcessBuilder(command)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .redirectError(ProcessBuilder.Redirect.INHERIT);
        builder.environment().keySet().removeIf(name -> name.startsWith("OUTBOX_"));
        builder.environment()
                .putAll(Map.of(
                        "OUTBOX_JDBC_URL", rig.settings.text("jdbc"),
                        "OUTBOX_JDBC_USER", rig.settings.text("user"),
                        "OUTBOX_JDBC_PASSWORD", rig.settings.text("password"),
                        "OUTBOX_AMQP_URI", rig.amqpUri()));
        return builder;
    }

    static boolean isOn(Rig rig) {
        return BY_DATABASE.containsKey(rig.settings.text("jdbc"));
    }

    static Sidecar resume(Rig rig) throws Exception {
        Sidecar sidecar = BY_DATABASE.get(rig.settings.text("jdbc"));
        if (sidecar == null) {
            sidecar = new Sidecar(rig, "run");
            BY_DATABASE.put(rig.settings.text("jdbc"), sidecar);
        }
        sidecar.signal("CONT");
        return sidecar;
    }

    void pause() throws Exception {
        signal("STOP");
    }

    String get(String path) throws IOException, InterruptedException {
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                .timeout(Duration.ofMinutes(2))
                .build();
        HttpResponse<String> response = http.send(request, HttpResponse.BodyHandlers.ofString());
        if (response.statusCode() != 200) {
            throw new IOException(path + " answered " + response.statusCode() + ": " + response.body());
        }
        return response.body();
    }

    private void awaitAnswer(String path) throws Exception {
        Progress.await("the sidecar's " + path, () -> {
            try {
                return !get(path).isEmpty();
            } catch (IOException notYet) {
                return false;
            }
        });
    }

    private void signal(String name) throws Exception {
        if (new ProcessBuilder("bash", "-c", "kill -" + name + " " + process.pid())
                        .start()
                        .waitFor()
                != 0) {
            throw new IllegalStateException("The sidecar has ended");
        }
    }

    private static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }

    @Override
    public void close() throws InterruptedException {
        process.destroyForcibly().waitFor();
    }
}
