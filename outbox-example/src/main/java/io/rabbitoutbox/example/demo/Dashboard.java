package io.rabbitoutbox.example.demo;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The sidecar's jar in a process of its own, observing both services as it would in production. */
final class Dashboard implements AutoCloseable {
    private static final Pattern LISTENING = Pattern.compile("Listening on (http://\\S+)");

    private final Path folder = Files.createTempDirectory("outbox-dashboard-");
    private final Path config = folder.resolve("sidecar.yaml");
    private final Path log = folder.resolve("sidecar.log");
    private final Process process;

    Dashboard(Path jar, Databases databases, String amqpUri, String run) throws IOException {
        List<String> delays = Stream.concat(Shop.ladder(), Stream.of(Shop.TIME_TO_PAY, Shop.CHECK_AFTER))
                .map(delay -> delay.toMillis() + "ms")
                .toList();
        Map<String, Object> outboxes = new LinkedHashMap<>();
        outboxes.put("stock", outbox(databases.share("stock"), List.of(run + "stock-timers")));
        outboxes.put("orders", outbox(databases.share("orders"), List.of(run + "order-events", run + "order-timers")));
        // JSON is YAML too.
        new ObjectMapper()
                .writeValue(
                        config.toFile(),
                        Map.of(
                                "observe-only", true,
                                "amqp", Map.of("uri", amqpUri),
                                "http", Map.of("port", 0),
                                "watch", Map.of("delays", delays),
                                "outboxes", outboxes));
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        ProcessBuilder command = new ProcessBuilder(java, "-jar", jar.toString(), "run", "--config", config.toString());
        command.environment().keySet().removeIf(name -> name.startsWith("OUTBOX_"));
        process = command.redirectErrorStream(true).redirectOutput(log.toFile()).start();
    }

    /** Waits until it listens. */
    String url() throws IOException, InterruptedException {
        while (!process.waitFor(100, TimeUnit.MILLISECONDS)) {
            Matcher listening = LISTENING.matcher(Files.readString(log));
            if (listening.find()) {
                return listening.group(1);
            }
        }
        throw new DemoFailure("The sidecar did not start:\n" + Files.readString(log));
    }

    @Override
    public void close() throws IOException {
        process.destroy();
        process.onExit().join();
        for (Path path : List.of(config, log, folder)) {
            Files.delete(path);
        }
    }

    private static Map<String, Object> outbox(Map<String, String> jdbc, List<String> exchanges) {
        return Map.of("jdbc", jdbc, "watch", Map.of("exchanges", exchanges));
    }
}
