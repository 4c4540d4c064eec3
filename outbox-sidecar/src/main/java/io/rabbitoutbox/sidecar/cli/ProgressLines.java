package io.rabbitoutbox.sidecar.cli;

import java.io.PrintWriter;
import java.time.Duration;
import java.util.Locale;
import java.util.function.LongConsumer;

/** Says how far bulk work has got, at most once a second. */
final class ProgressLines implements LongConsumer {
    private final PrintWriter err;
    private final long total;
    private final String verb;
    private long reportAtNanos = System.nanoTime();

    ProgressLines(PrintWriter err, long total, String verb) {
        this.err = err;
        this.total = total;
        this.verb = verb;
    }

    @Override
    public void accept(long done) {
        if (done > 0 && done < total && System.nanoTime() - reportAtNanos >= 0) {
            reportAtNanos = System.nanoTime() + Duration.ofSeconds(1).toNanos();
            err.printf(Locale.ROOT, "%,d of %,d %s%n", done, total, verb);
        }
    }
}
