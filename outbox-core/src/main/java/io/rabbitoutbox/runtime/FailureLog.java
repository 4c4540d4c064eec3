package io.rabbitoutbox.runtime;

import io.rabbitoutbox.OutboxException;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The current failure of one activity. It logs when the failure starts, changes or ends, not at each retry. */
public final class FailureLog {
    private static final Logger LOG = LoggerFactory.getLogger("io.rabbitoutbox");
    private static final long REPEAT_NANOS = TimeUnit.SECONDS.toNanos(10);

    private final String activity;
    private volatile @Nullable Throwable failure;
    private long loggedAt = System.nanoTime() - REPEAT_NANOS;
    private boolean logged;

    public FailureLog(String activity) {
        this.activity = activity;
    }

    public synchronized void report(Throwable now) {
        Throwable before = failure;
        failure = now;
        boolean news = before == null || !logged || !Errors.summary(before).equals(Errors.summary(now));
        if (news && System.nanoTime() - loggedAt >= REPEAT_NANOS) {
            loggedAt = System.nanoTime();
            logged = true;
            Throwable trace = now instanceof OutboxException ? null : Errors.redacted(now);
            LOG.warn("{} is held up and keeps trying: {}", activity, Errors.summary(now), trace);
        }
    }

    public void clear() {
        if (failure != null) {
            synchronized (this) {
                if (logged) {
                    LOG.info("{} works again", activity);
                }
                logged = false;
                failure = null;
            }
        }
    }

    public Optional<Throwable> failure() {
        return Optional.ofNullable(failure);
    }
}
