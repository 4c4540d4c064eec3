package io.rabbitoutbox.subscription.retry;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.spi.broker.Scheduler;
import io.rabbitoutbox.spi.store.HoldStore;
import io.rabbitoutbox.spi.store.Unstorable;
import io.rabbitoutbox.subscription.receive.ReceivedMessage;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Stops a subscription's handlers and consumers, for an operator's pause or for its circuit breaker.
 *
 * <p>The prefetched messages then go into holds, in their order and with their attempts unchanged. Keeping them would
 * run into the broker's consumer timeout, and giving them back would count towards its delivery limit each time.
 */
public final class StopSwitch {
    private static final Logger LOG = LoggerFactory.getLogger("io.rabbitoutbox.subscription.Subscription");

    private final String subscription;
    private final OutageRetry outages;
    private final Runnable changed;
    private final Optional<CircuitBreaker> breaker;
    private volatile boolean known;
    private volatile boolean paused;

    /** The action is run after each change, on any thread, and must not block. */
    public StopSwitch(
            String subscription,
            CircuitBreaker.@Nullable Settings breaker,
            Scheduler scheduler,
            OutageRetry outages,
            Runnable changed) {
        this.subscription = subscription;
        this.outages = outages;
        this.changed = changed;
        this.breaker = Optional.ofNullable(breaker)
                .map(settings -> new CircuitBreaker(subscription, settings, scheduler, changed));
    }

    /** Whether the database has said if it is paused. Until then it must take no message. */
    public boolean isKnown() {
        return known;
    }

    public boolean isPaused() {
        return paused;
    }

    public boolean isBreakerOpen() {
        return breaker.filter(CircuitBreaker::isOpen).isPresent();
    }

    public boolean stopsHandlers() {
        return paused || breaker.filter(CircuitBreaker::stopsHandlers).isPresent();
    }

    public boolean stopsConsumers() {
        return paused || breaker.filter(CircuitBreaker::stopsConsumers).isPresent();
    }

    /** How many holds may be claimed at one time. */
    public int mostClaims() {
        return paused || !known ? 0 : breaker.map(CircuitBreaker::mostClaims).orElse(Integer.MAX_VALUE);
    }

    /** A breaker cannot probe during a pause, so it is then no failure. */
    public Optional<Throwable> failure() {
        return breaker.filter(open -> open.isOpen() && !paused).map(open -> new OutboxException(open.describe()));
    }

    /** Is told what each of the store's polls has found. */
    public void polled(boolean pausedNow, boolean holdIsDue, boolean workersAreIdle) {
        boolean differs = pausedNow != paused;
        if (differs) {
            LOG.info("Subscription '{}' is {}", subscription, pausedNow ? "paused" : "resumed");
        }
        if (differs || !known) {
            paused = pausedNow;
            known = true;
            changed.run();
        }
        if (!pausedNow) {
            breaker.ifPresent(present -> present.polled(holdIsDue, workersAreIdle));
        }
    }

    /** A handler has succeeded. */
    public void succeeded() {
        breaker.ifPresent(CircuitBreaker::succeeded);
    }

    /** A handler has failed. Returns how long its message is to wait, if that spends no attempt. */
    Optional<Duration> failed(int attempt, List<Duration> ladder) {
        return breaker.flatMap(present -> present.failed(attempt, ladder));
    }

    /** Stores deliveries in their order if handlers are stopped, and returns those that are left. */
    public List<ReceivedMessage> storeIfStopped(List<ReceivedMessage> messages) {
        int stored = 0;
        try {
            while (stored < messages.size() && stopsHandlers() && store(messages.get(stored))) {
                stored++;
            }
        } catch (Unstorable e) {
            // It stays unacked, with those behind it, and so keeps the consumer open.
        }
        return messages.subList(stored, messages.size());
    }

    private boolean store(ReceivedMessage message) {
        HoldStore.Retry unchanged =
                new HoldStore.Retry(Duration.ZERO, message.origin().failures(), 0, null);
        return outages.repeat(message::isLive, () -> {
            if (message.store(unchanged)) {
                breaker.ifPresent(CircuitBreaker::stored);
            }
        });
    }
}
