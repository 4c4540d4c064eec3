package io.rabbitoutbox.subscription;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Timer;
import io.micrometer.observation.Observation;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.observe.Meters;
import io.rabbitoutbox.observe.Tracing;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.runtime.Errors;
import io.rabbitoutbox.spi.Parked;
import io.rabbitoutbox.spi.StorePorts;
import io.rabbitoutbox.text.Text;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a subscription reports, as metrics and in the log. */
final class SubscriptionMeters {
    private static final Logger LOG = LoggerFactory.getLogger(Subscription.class);
    private static final Duration TRACE_PAUSE = Duration.ofSeconds(1);

    private final Meters root;
    private final Tracing tracing;
    private final String name;
    private final Counter handled;
    private final Counter duplicate;
    private final Counter retried;
    private final Timer handlerTime;
    private volatile Deadline quietUntil = Deadline.after(Duration.ZERO);

    SubscriptionMeters(StorePorts store, String name) {
        this.root = new Meters(store);
        this.tracing = new Tracing(store.observations(), store.name());
        this.name = name;
        Meters own = root.tagged("subscription", name);
        handled = own.counter("handled");
        duplicate = own.counter("duplicate");
        retried = own.counter("retried");
        handlerTime = own.timer("handler.time");
    }

    void handled(int messages) {
        handled.increment(messages);
    }

    void duplicates(int messages) {
        duplicate.increment(messages);
    }

    void retried() {
        retried.increment();
    }

    /** A batch joins the trace of its first message. */
    void observeHandler(Message first, Observation.CheckedRunnable<Exception> handler) throws Exception {
        long start = System.nanoTime();
        try {
            tracing.handle(name, first).observeChecked(handler);
        } finally {
            handlerTime.record(System.nanoTime() - start, TimeUnit.NANOSECONDS);
        }
    }

    /** Logs a sample, so that a storm of failures does not become a storm of stack traces. */
    void failed(Job job, Throwable failure, @Nullable Duration retryIn) {
        if (quietUntil.hasPassed()) {
            quietUntil = Deadline.after(TRACE_PAUSE);
            LOG.warn(
                    "Subscription '{}': attempt {} at {} failed. It {}. Exception messages can quote payloads, so they"
                            + " go to the parking table only.",
                    name,
                    job.failures() + 1,
                    job.received().message(),
                    retryIn == null ? "is parked" : "is tried again in " + Text.of(retryIn),
                    Errors.redacted(failure));
        }
    }

    void parked(Parked parked) {
        root.parked(name, parked.cause()).increment();
        LOG.warn("Subscription '{}' parked {} as {}", name, parked.received().message(), parked.cause());
    }
}
