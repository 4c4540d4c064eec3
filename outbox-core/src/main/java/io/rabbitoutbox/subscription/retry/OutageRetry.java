package io.rabbitoutbox.subscription.retry;

import io.rabbitoutbox.runtime.Backoff;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.runtime.FailureLog;
import io.rabbitoutbox.spi.store.Unstorable;
import java.time.Duration;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/** Waits out database trouble for a subscription's workers, until the subscription closes. */
public final class OutageRetry {
    /** A database operation. */
    public interface Action {
        void run() throws Exception;
    }

    private final FailureLog trouble;
    private volatile boolean closing;
    private volatile boolean givenUp;

    public OutageRetry(String activity) {
        this.trouble = new FailureLog(activity);
    }

    /** Repeats the action while it fails and is wanted, and says whether it succeeded. */
    public boolean repeat(BooleanSupplier wanted, Action action) {
        Backoff backoff = Backoff.forOutage();
        while (wanted.getAsBoolean()) {
            try {
                action.run();
                succeeded();
                return true;
            } catch (Unstorable e) {
                // Waiting here would cost the other messages a worker, so this one is tried again later.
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

    /** Says whether to try again. After giving up on one message it gives up on all, or a later one could overtake it. */
    public boolean pause(Backoff backoff) {
        if (Deadline.after(Duration.ofNanos(backoff.nextNanos())).await(() -> closing)) {
            givenUp = true;
        }
        return !givenUp;
    }

    public void failed(Throwable failure) {
        trouble.report(failure);
    }

    public void succeeded() {
        trouble.clear();
    }

    public Optional<Throwable> failure() {
        return trouble.failure();
    }

    public void close() {
        closing = true;
    }

    public boolean isClosing() {
        return closing;
    }

    public boolean hasGivenUp() {
        return givenUp;
    }
}
