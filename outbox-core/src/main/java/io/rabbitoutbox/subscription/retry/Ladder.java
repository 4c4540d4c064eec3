package io.rabbitoutbox.subscription.retry;

import io.rabbitoutbox.runtime.Errors;
import io.rabbitoutbox.text.Text;
import io.rabbitoutbox.validation.Limits;
import io.rabbitoutbox.validation.Problems;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * How long a message waits after each failure, by the type of the exception.
 *
 * @param permanent the type that parks a message at once, wherever it is among the causes
 * @param request gives the delay that an exception asks for, if it does
 * @param mostRequests how many such requests one message is granted
 */
public record Ladder(
        List<Duration> delays,
        Map<Class<? extends Throwable>, List<Duration>> rules,
        Class<? extends Throwable> permanent,
        Function<Throwable, Optional<Duration>> request,
        int mostRequests) {
    public boolean isPermanent(Throwable failure) {
        return Errors.chain(failure).stream().anyMatch(permanent::isInstance);
    }

    /** The delay that the outermost request among the causes asks for. It wins over the rules, but not over a permanent failure. */
    public Optional<Duration> requestedDelay(Throwable failure) {
        return isPermanent(failure)
                ? Optional.empty()
                : Errors.chain(failure).stream()
                        .flatMap(cause -> request.apply(cause).stream())
                        .findFirst();
    }

    /** The delays that apply to a failure. None means that it is parked at once. */
    public List<Duration> delaysFor(Throwable failure) {
        if (isPermanent(failure)) {
            return List.of();
        }
        for (Throwable cause : Errors.chain(failure)) {
            for (Class<?> type = cause.getClass(); type != null; type = type.getSuperclass()) {
                List<Duration> rule = rules.get(type);
                if (rule != null) {
                    return rule;
                }
            }
        }
        return delays;
    }

    /** Every delay that needs a rung. */
    public Set<Duration> rungs() {
        return all().flatMap(List::stream).collect(Collectors.toCollection(TreeSet::new));
    }

    public void check(Problems problems, Duration retention) {
        problems.checkRange("retryLaterLimit", mostRequests, 0, 1_000_000_000);
        rungs().forEach(delay -> problems.checkBrokerTime("a retry delay", delay));
        if (rungs().stream().anyMatch(delay -> delay.isNegative() || delay.compareTo(Limits.MAX_TIME_TO_LIVE) > 0)) {
            // That is reported already, and their sum could overflow.
            return;
        }
        // Each failure may follow another rule, so take the longest wait at each step.
        Duration longest = Duration.ZERO;
        for (int step = 0; step < all().mapToInt(List::size).max().orElse(0); step++) {
            int at = step;
            longest = longest.plus(all().filter(ladder -> ladder.size() > at)
                    .map(ladder -> ladder.get(at))
                    .max(Comparator.naturalOrder())
                    .orElseThrow());
        }
        problems.check(
                retention.compareTo(longest) >= 0,
                "retention is " + Text.of(retention) + " but the ladder lasts " + Text.of(longest)
                        + ", so a retry could outlive the record of its duplicate");
    }

    private Stream<List<Duration>> all() {
        return Stream.concat(Stream.of(delays), rules.values().stream());
    }
}
