package io.rabbitoutbox.servers;

import java.time.Duration;
import java.util.function.BooleanSupplier;

/** Waits for a starting server to answer. */
final class Readiness {
    private static final Duration TIMEOUT = Duration.ofSeconds(90);
    private static final long POLL_MILLIS = 50;

    private Readiness() {}

    /** Repeats the probe until it stops throwing, and gives up early when the server is no longer alive. */
    static void await(Unchecked.Action probe, BooleanSupplier alive) {
        long deadline = System.nanoTime() + TIMEOUT.toNanos();
        while (true) {
            try {
                probe.run();
                return;
            } catch (Exception e) {
                if (!alive.getAsBoolean()) {
                    throw new IllegalStateException("The server exited", e);
                }
                if (System.nanoTime() - deadline > 0) {
                    throw new IllegalStateException("No answer within " + TIMEOUT.toSeconds() + " s", e);
                }
            }
            Unchecked.run(() -> Thread.sleep(POLL_MILLIS));
        }
    }
}
