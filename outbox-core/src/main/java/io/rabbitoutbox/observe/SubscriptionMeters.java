package io.rabbitoutbox.observe;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Timer;
import io.rabbitoutbox.runtime.Errors;
import io.rabbitoutbox.spi.store.Parked;
import io.rabbitoutbox.spi.store.Received;
import io.rabbitoutbox.spi.store.StorePorts;
import io.rabbitoutbox.text.Text;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a subscription reports, as metrics and in the log. */
public final class SubscriptionMeters {
    private static final Logger LOG = LoggerFactory.getLogger("io.rabbitoutbox.subscription.Subscription");

    private final Meters root;
    private final String name;
    private final Counter handled;
    private final Counter duplicate;
    private final Counter retried;
    private final Timer handlerTime;
    private final boolean logsExceptionText;
    private final FailureSamples samples = new FailureSamples();
    private final FailureSamples batchSamples = new FailureSamples();

    public SubscriptionMeters(StorePorts store, String name, boolean logsExceptionText) {
        this.logsExceptionText = logsExceptionText;
        this.root = new Meters(store);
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

    public void handlerTook(long nanos) {
        handlerTime.record(nanos, TimeUnit.NANOSECONDS);
    }

    /** Logs each distinct failure, and a sample of its repeats, so that a storm of them is no storm of stack traces. */
    public void failed(Received message, int attempt, Throwable failure, @Nullable Duration retryIn) {
        if (samples.isDue(failure)) {
            log(
                    "attempt " + attempt + " at " + describe(message) + " failed. It "
                            + (retryIn == null ? "is parked" : "is tried again in " + Text.of(retryIn)),
                    failure);
        }
    }

    /** For a failure that no message had by itself, and that would otherwise leave no trace. */
    public void failedOnlyAsBatch(Received first, int messages, Throwable failure) {
        if (batchSamples.isDue(failure)) {
            log(
                    "a batch of " + messages + " that starts with " + describe(first) + " failed, and was then split",
                    failure);
        }
    }

    /** For an interceptor's failure that changes nothing, because it came after the transaction had ended well. */
    public void failedAfterTransaction(Received first, Throwable failure) {
        if (samples.isDue(failure)) {
            log("an interceptor failed after the transaction of " + describe(first) + ", whose result stands", failure);
        }
    }

    /** The message, with the id that the subscription knows it by. */
    public static String describe(Received received) {
        String id = received.id();
        return received.message()
                + (id == null || id.equals(received.message().id()) ? "" : " known as " + Text.quote(id));
    }

    private void log(String event, Throwable failure) {
        LOG.warn(
                "Subscription '{}': {}.{}",
                name,
                event,
                logsExceptionText ? "" : " The exception's text can quote a payload, so only logExceptionText adds it.",
                logsExceptionText ? Errors.withTexts(failure) : Errors.redacted(failure));
    }

    public void parked(Parked parked) {
        root.parked(name, parked.cause()).increment();
        LOG.warn("Subscription '{}' parked {} as {}", name, parked.received().message(), parked.cause());
    }
}
