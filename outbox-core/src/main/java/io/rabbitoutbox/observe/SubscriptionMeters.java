package io.rabbitoutbox.observe;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Timer;
import io.micrometer.observation.Observation;
import io.rabbitoutbox.Message;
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
public final class SubscriptionMeters {
    private static final Logger LOG = LoggerFactory.getLogger("io.rabbitoutbox.subscription.Subscription");
    private static final Duration TRACE_PAUSE = Duration.ofSeconds(1);

    private final Meters root;
    private final Tracing tracing;
    private final String name;
    private final Counter handled;
    private final Counter duplicate;
    private final Counter retried;
    private final Timer handlerTime;
    private volatile Deadline quietUntil = Deadline.after(Duration.ZERO);

    public SubscriptionMeters(StorePorts store, String name) {
        this.root = new Meters(store);
        this.tracing = new Tracing(store.observations(), store.name());
        this.name = name;
        Meters own = root.tagged("subscription", name);
        handled = own.counter("handled");
        duplicate = own.counter("duplicate");
        retried = own.counter("retried");
        handlerTime = own.timer("handler.time");
    }

    public void handled(int messages) {
        handled.increment(messages);
    }

    public void duplicates(int messages) {
        duplicate.increment(messages);
    }

    public void retried() {
        retried.increment();
    }

    /** Starts to time and trace a handler. A batch joins the trace of its first message. */
    public HandlerCall beginHandler(Message first) {
        return new HandlerCall(tracing.handle(name, first).start());
    }

    /** A handler's call, which ends when this is closed. */
    public final class HandlerCall implements AutoCloseable {
        private final long start = System.nanoTime();
        private final Observation observation;
        private final Observation.Scope scope;

        private HandlerCall(Observation observation) {
            this.observation = observation;
            this.scope = observation.openScope();
        }

        public void failed(Throwable failure) {
            observation.error(failure);
        }

        @Override
        public void close() {
            scope.close();
            observation.stop();
            handlerTime.record(System.nanoTime() - start, TimeUnit.NANOSECONDS);
        }
    }

    /** Logs a sample, so that a storm of failures does not become a storm of stack traces. */
    public void failed(Message message, int attempt, Throwable failure, @Nullable Duration retryIn) {
        if (quietUntil.hasPassed()) {
            quietUntil = Deadline.after(TRACE_PAUSE);
            LOG.warn(
                    "Subscription '{}': attempt {} at {} failed. It {}. Exception messages can quote payloads, so they"
                            + " go to the parking table only.",
                    name,
                    attempt,
                    message,
                    retryIn == null ? "is parked" : "is tried again in " + Text.of(retryIn),
                    Errors.redacted(failure));
        }
    }

    public void parked(Parked parked) {
        root.parked(name, parked.cause()).increment();
        LOG.warn("Subscription '{}' parked {} as {}", name, parked.received().message(), parked.cause());
    }
}
