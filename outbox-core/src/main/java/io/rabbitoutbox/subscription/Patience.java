package io.rabbitoutbox.subscription;

import io.rabbitoutbox.runtime.Backoff;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.runtime.FailureLog;
import io.rabbitoutbox.spi.Unstorable;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/** Waits out database trouble for a subscription's workers, until the subscription closes. */
final class Patience {
    /** A database operation. */
    interface Action {
        void run() throws Exception;
    }

    private final FailureLog trouble;
    private volatile boolean closing;
    private volatile boolean runOut;

    Patience(String activity) {
        this.trouble = new FailureLog(activity);
    }

    /** Repeats the action while it fails and is wanted, and says whether it succeeded. */
    boolean insist(BooleanSupplier wanted, Action action) {
        Backoff backoff = Backoff.forOutage();
        while (wanted.getAsBoolean()) {
            try {
                action.run();
                succeeded();
                return true;
            } catch (Unstorable e) {
                // Waiting here would cost the other messages a worker, so its job is put off.
                throw e;
            } catch (Exception | OutOfMemoryError e) {
                failed(e);
                if (!pause(backoff)) {
                    return false;
                }
            }
        }
        return false;
    }

    /** Says whether to try again. Giving up on one job is giving up on all, or a later one could overtake it. */
    boolean pause(Backoff backoff) {
        if (new Deadline(System.nanoTime() + backoff.nextNanos()).await(() -> closing)) {
            runOut = true;
        }
        return !runOut;
    }

    void failed(Throwable failure) {
        trouble.report(failure);
    }

    void succeeded() {
        trouble.clear();
    }

    Optional<Throwable> failure() {
        return trouble.failure();
    }

    void close() {
        closing = true;
    }

    boolean isClosing() {
        return closing;
    }

    boolean hasRunOut() {
        return runOut;
    }
}
