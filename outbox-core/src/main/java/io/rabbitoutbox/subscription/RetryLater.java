package io.rabbitoutbox.subscription;

import io.rabbitoutbox.validation.Limits;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Thrown by a handler, also as a cause, to roll back and have its message again after a delay of its own choice, as for an
 * HTTP {@code Retry-After}. The message waits in the database, and in an ordered subscription holds back its key. This
 * takes no step of the ladder, but the message is parked once it is past the {@link
 * Subscription.Builder#retryLaterLimit}.
 */
public class RetryLater extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final Duration delay;

    /**
     * A request with the reason that the operator will see. A negative delay, as from a time that has passed, is none.
     *
     * @throws IllegalArgumentException for a delay of over 10 years
     */
    public RetryLater(Duration delay, String reason) {
        this(delay, reason, null);
    }

    /** The same, with its cause. */
    public RetryLater(Duration delay, String reason, @Nullable Throwable cause) {
        super(reason, cause);
        if (delay.compareTo(Limits.MAX_TIME_TO_LIVE) > 0) {
            throw new IllegalArgumentException("RetryLater's delay is " + delay + "; the limit is 10 years", cause);
        }
        this.delay = delay.isNegative() ? Duration.ZERO : delay;
    }

    /** How long the message waits at least. */
    public final Duration delay() {
        return delay;
    }
}
