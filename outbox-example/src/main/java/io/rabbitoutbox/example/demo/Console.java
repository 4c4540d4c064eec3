package io.rabbitoutbox.example.demo;

import java.io.PrintWriter;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** The demo's output and its Ctrl-C. It interrupts no thread, because that can corrupt an H2 file. */
final class Console implements AutoCloseable {
    private static final long TIDY_SECONDS = 30;

    private final PrintWriter out;
    private final CompletableFuture<Boolean> closed = new CompletableFuture<>();
    private final Thread hook = new Thread(this::stop, "demo-stop");
    private volatile boolean stopping;

    Console(PrintWriter out) {
        this.out = out;
        Runtime.getRuntime().addShutdownHook(hook);
    }

    @SuppressWarnings("AnnotateFormatMethod") // The annotation would be the example's only use of its library.
    void say(String format, Object... values) {
        out.println(String.format(Locale.ROOT, format, values));
        out.flush();
    }

    boolean isStopped() {
        return stopping;
    }

    void throwIfStopped() {
        if (stopping) {
            throw new DemoFailure("Stopped.");
        }
    }

    @Override
    public void close() {
        closed.complete(true);
        if (!stopping) {
            Runtime.getRuntime().removeShutdownHook(hook);
        }
    }

    private void stop() {
        stopping = true;
        closed.completeOnTimeout(false, TIDY_SECONDS, TimeUnit.SECONDS).join();
    }
}
