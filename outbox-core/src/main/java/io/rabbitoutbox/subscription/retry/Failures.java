package io.rabbitoutbox.subscription.retry;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.json.MalformedPayload;
import io.rabbitoutbox.observe.SubscriptionMeters;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.runtime.Errors;
import io.rabbitoutbox.spi.store.HistoryStore;
import io.rabbitoutbox.spi.store.HoldStore;
import io.rabbitoutbox.spi.store.Parked;
import io.rabbitoutbox.spi.store.Subscriber;
import io.rabbitoutbox.spi.store.TransactionEnded;
import io.rabbitoutbox.subscription.receive.ReceivedMessage;
import io.rabbitoutbox.subscription.receive.Unprocessable;
import java.nio.charset.CharacterCodingException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** Decides what a message's failure leads to, a retry or the parking table, and carries that out. */
public final class Failures {
    private final Subscriber subscriber;
    private final Ladder ladder;
    private final SubscriptionMeters meters;
    private final OutageRetry outages;
    private final StopSwitch stops;
    private final HistoryStore history;

    public Failures(
            Subscriber subscriber,
            Ladder ladder,
            SubscriptionMeters meters,
            OutageRetry outages,
            StopSwitch stops,
            HistoryStore history) {
        this.stops = stops;
        this.subscriber = subscriber;
        this.ladder = ladder;
        this.meters = meters;
        this.outages = outages;
        this.history = history;
    }

    public void settle(ReceivedMessage message, Throwable failure) {
        int attempts = message.origin().failures() + 1;
        if (failure instanceof TransactionEnded ended) {
            // Another attempt could repeat work that stands.
            meters.failed(message.content(), attempts, failure, null);
            park(
                    message,
                    ParkCause.PERMANENT,
                    attempts,
                    ended.getMessage() + "\nCaused by: " + Errors.describe(requireNonNull(ended.getCause())));
        } else if (!(failure instanceof Unprocessable defect)) {
            List<Duration> delays = ladder.delaysFor(failure);
            ParkCause cause = delays.isEmpty() ? ParkCause.PERMANENT : ParkCause.EXHAUSTED;
            // The circuit breaker hears nothing of a failure that parks at once or names its own delay.
            boolean climbs = !delays.isEmpty() && ladder.requestedDelay(failure).isEmpty();
            Optional<Duration> excused =
                    climbs ? stops.failed(attempts - message.origin().requestedRetries(), delays) : Optional.empty();
            excused.ifPresentOrElse(
                    wait -> excuse(message, failure, wait),
                    () -> retryOrPark(message, failure, delays, cause, Errors.describe(failure)));
        } else if (defect.isPermanent() || ladder.isPermanent(defect) || isMalformed(defect)) {
            // No handler was tried, so this is no attempt.
            if (defect.getCause() != null) {
                meters.failed(message.content(), attempts, failure, null);
            }
            park(message, defect.parkCause(), attempts - 1, defect.describe());
        } else {
            retryOrPark(message, failure, ladder.delays(), defect.parkCause(), defect.describe());
        }
    }

    /** No version of the service can read bytes that are not in the codec's format at all. */
    private static boolean isMalformed(Throwable failure) {
        return Errors.chain(failure).stream()
                .anyMatch(cause -> cause instanceof MalformedPayload || cause instanceof CharacterCodingException);
    }

    /** The circuit breaker takes the failure for part of an outage, so the message waits with its attempts unchanged. */
    private void excuse(ReceivedMessage message, Throwable failure, Duration wait) {
        int attempts = message.origin().failures();
        int requested = message.origin().requestedRetries();
        String error = Errors.describe(failure);
        meters.failed(message.content(), attempts + 1, failure, wait);
        history.recordFailure(subscriber, message.content(), new HoldStore.Retry(wait, attempts + 1, requested, error));
        HoldStore.Retry later = new HoldStore.Retry(wait, attempts, requested, error);
        outages.repeat(message::isLive, () -> message.store(later));
    }

    private void retryOrPark(
            ReceivedMessage message, Throwable failure, List<Duration> delays, ParkCause cause, String error) {
        int attempts = message.origin().failures() + 1;
        Optional<Duration> request = ladder.requestedDelay(failure);
        int requested = message.origin().requestedRetries() + (request.isPresent() ? 1 : 0);
        int step = attempts - requested;
        Duration delay = request.isPresent()
                ? (requested <= ladder.mostRequests() ? request.get() : null)
                : (step <= delays.size() ? delays.get(step - 1) : null);
        meters.failed(message.content(), attempts, failure, delay);
        if (delay == null) {
            park(message, request.isPresent() ? ParkCause.EXHAUSTED : cause, attempts, error);
        } else {
            HoldStore.Retry retry = new HoldStore.Retry(delay, attempts, requested, error);
            // This comes first, so that a discard after the retry finds the error.
            history.recordFailure(subscriber, message.content(), retry);
            outages.repeat(message::isLive, () -> message.retry(retry));
        }
    }

    private void park(ReceivedMessage message, ParkCause cause, int attempts, String error) {
        outages.repeat(
                message::isLive, () -> message.park(new Parked(subscriber, message.content(), cause, attempts, error)));
    }
}
