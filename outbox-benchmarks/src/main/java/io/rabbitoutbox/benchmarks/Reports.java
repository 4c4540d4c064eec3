package io.rabbitoutbox.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;

/** Times what an operator waits for: the command {@code status}, a scrape, and the dashboard's state. */
final class Reports {
    private Reports() {}

    static Settings time(Rig rig, Padding padding) throws Exception {
        Stores.of(rig);
        padding.addOlder();
        Settings result = Settings.parse("status_ms=" + millis(() -> status(rig)));
        try (Sidecar sidecar = new Sidecar(rig, "run", "--observe-only")) {
            // A scrape and the dashboard's state answer from readings that are taken in the background.
            Progress.await(
                    "a first reading",
                    () -> Pattern.compile("outbox_pending_messages\\S* [1-9]")
                            .matcher(sidecar.get("/metrics"))
                            .find());
            return result.with("/metrics_ms", millis(() -> sidecar.get("/metrics")))
                    .with("/api/state_ms", millis(() -> sidecar.get("/api/state")));
        }
    }

    /** With the start of its JVM. */
    private static String status(Rig rig) throws IOException, InterruptedException {
        Process process = Sidecar.command(rig, "status", "--json")
                .redirectOutput(ProcessBuilder.Redirect.PIPE)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        if (process.waitFor() != 0
                || !output.matches("(?s).*\"parked\"\\s*:\\s*" + rig.settings.text("rows") + "\\b.*")) {
            throw new IllegalStateException("status gave " + output);
        }
        return output;
    }

    /** The time of a second call, so that loading classes is left out where it can be. */
    private static double millis(Callable<String> request) throws Exception {
        request.call();
        long started = System.nanoTime();
        request.call();
        return (System.nanoTime() - started) / 1e6;
    }
}
