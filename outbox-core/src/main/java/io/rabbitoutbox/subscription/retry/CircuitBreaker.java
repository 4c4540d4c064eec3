package io.rabbitoutbox.subscription.retry;

import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.spi.broker.Scheduler;
import io.rabbitoutbox.text.Text;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells an outage of something that the handlers need from a few bad messages, by the results in this instance.
 *
 * <p>It opens when so many first attempts have failed with no success between them. Retries do not count, so a bad message
 * counts once. From then on a failure spends no attempt, and any success closes it. In each interval it lets messages
 * through until a few have failed. Those go to the back of the holds, so that the next probes are other messages.
 */
public final class CircuitBreaker {
    /** After how many failures it opens, and how long it waits between its rounds of probes. */
    public record Settings(int failures, Duration probeInterval) {}

    private enum State {
        CLOSED,
        OPEN,
        /** Opening the queues has their prefetched messages stored again, so it waits while untried ones are stored. */
        PROBING_HOLDS,
        /** The queues have a head start, or messages that keep failing would be the probes of every round. */
        PROBING_QUEUES,
        PROBING_ALL,
        /** There has been nothing to probe with, as when another instance has handled it all. A failure opens it again. */
        IDLE
    }

    private static final Logger LOG = LoggerFactory.getLogger("io.rabbitoutbox.subscription.Subscription");
    private static final int PROBES = 3;
    private static final Duration HEAD_START = Duration.ofSeconds(1);

    /** A standby may get no success for weeks, and one bad message must not open its breaker then. */
    private static final int IDLE_ROUNDS = 30;

    private final String subscription;
    private final Settings settings;
    private final Scheduler scheduler;
    private final Runnable changed;
    private volatile State state = State.CLOSED;
    private volatile int failuresInARow;
    private long lastFirstFailureAt;
    private int failedProbes;
    private int untriedHolds;
    private Deadline nextStateAt;

    CircuitBreaker(String subscription, Settings settings, Scheduler scheduler, Runnable changed) {
        this.subscription = subscription;
        this.settings = settings;
        this.scheduler = scheduler;
        this.changed = changed;
        this.nextStateAt = Deadline.after(scheduler, Duration.ZERO);
    }

    /** Whether it has opened, and its probes have failed so far. */
    boolean isOpen() {
        State now = state;
        return now != State.CLOSED && now != State.IDLE;
    }

    boolean stopsHandlers() {
        return state == State.OPEN;
    }

    boolean stopsConsumers() {
        State now = state;
        return now == State.OPEN || now == State.PROBING_HOLDS;
    }

    int mostClaims() {
        return switch (state) {
            case CLOSED -> Integer.MAX_VALUE;
            case OPEN, PROBING_QUEUES -> 0;
            case PROBING_HOLDS, PROBING_ALL, IDLE -> PROBES;
        };
    }

    String describe() {
        return "The circuit breaker is open, because " + settings.failures + " or more messages in a row have failed."
                + " It tries a few every " + Text.of(settings.probeInterval) + ", and closes when one succeeds.";
    }

    void succeeded() {
        if (failuresInARow > 0) {
            close("a message has succeeded");
        }
    }

    /**
     * Returns how long the message is to wait without spending an attempt, or nothing if it climbs its ladder.
     *
     * @param attempt the number of the attempt that has failed, among those that climb the ladder
     */
    synchronized Optional<Duration> failed(int attempt, List<Duration> ladder) {
        if (state != State.CLOSED) {
            if (state == State.IDLE || (state != State.OPEN && ++failedProbes >= PROBES)) {
                enter(State.OPEN, settings.probeInterval);
            } else if (state == State.PROBING_ALL) {
                nextStateAt = Deadline.after(scheduler, timeUntilIdle());
            }
            return Optional.of(settings.probeInterval);
        }
        if (attempt == 1) {
            lastFirstFailureAt = scheduler.nanoTime();
            int failures = failuresInARow + 1;
            failuresInARow = failures;
            if (failures >= settings.failures) {
                LOG.warn("Subscription '{}': {}", subscription, describe());
                untriedHolds = 0;
                enter(State.OPEN, settings.probeInterval);
                return Optional.of(settings.probeInterval);
            }
        }
        // While more and more messages fail, it is too early to park one. In slow traffic that can outlast a ladder.
        Duration wait = Collections.max(List.of(settings.probeInterval, ladder.get(ladder.size() - 1)));
        boolean spreads = failuresInARow > 1 && scheduler.nanoTime() - lastFirstFailureAt < wait.toNanos();
        return attempt > ladder.size() && spreads ? Optional.of(wait) : Optional.empty();
    }

    /** A message that no handler has tried has become the first of a hold. */
    synchronized void stored() {
        untriedHolds++;
    }

    /** Moves on when its time has come. It is called after each of the store's polls. */
    synchronized void polled(boolean holdIsDue, boolean workersAreIdle) {
        boolean nothingToDo = !holdIsDue && workersAreIdle;
        if (state == State.OPEN && nextStateAt.hasPassed()) {
            failedProbes = 0;
            enter(untriedHolds > 0 && holdIsDue ? State.PROBING_HOLDS : State.PROBING_QUEUES, HEAD_START);
            untriedHolds = state == State.PROBING_HOLDS ? untriedHolds - PROBES : 0;
        } else if (state == State.PROBING_HOLDS && nothingToDo) {
            untriedHolds = 0;
            enter(State.PROBING_QUEUES, HEAD_START);
        } else if (state == State.PROBING_QUEUES && nextStateAt.hasPassed()) {
            enter(State.PROBING_ALL, timeUntilIdle());
        } else if (state == State.PROBING_ALL && nothingToDo && nextStateAt.hasPassed()) {
            enter(State.IDLE, settings.probeInterval.multipliedBy(IDLE_ROUNDS));
        } else if (state == State.IDLE && nothingToDo && nextStateAt.hasPassed()) {
            close("no more messages have failed");
        }
    }

    /** It is longer than a failed probe waits. */
    private Duration timeUntilIdle() {
        return settings.probeInterval.plus(HEAD_START);
    }

    private synchronized void close(String reason) {
        failuresInARow = 0;
        if (state != State.CLOSED) {
            LOG.info("Subscription '{}': {}, so the circuit breaker is closed", subscription, reason);
            enter(State.CLOSED, Duration.ZERO);
        }
    }

    private void enter(State next, Duration lasting) {
        state = next;
        nextStateAt = Deadline.after(scheduler, lasting);
        changed.run();
    }
}
