package io.rabbitoutbox.relay.publish;

import io.rabbitoutbox.runtime.MemoryBudget;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.Unroutable;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * How a relay treats messages that do not go through, and what it may keep in memory.
 *
 * @param discarding the exchanges whose returned messages are dropped
 * @param relaxed the exchanges to which a key may have several unconfirmed messages
 */
public record PublishSettings(
        List<Duration> retryDelays,
        Set<String> discarding,
        Set<String> relaxed,
        int maxPayloadBytes,
        MemoryBudget memory) {
    /** An exchange that is described twice has the relaxed order only if both descriptions say so. */
    public static PublishSettings of(
            List<Duration> retryDelays, List<Exchange> exchanges, int maxPayloadBytes, MemoryBudget memory) {
        Set<String> relaxed = names(exchanges, Exchange::hasRelaxedOrder);
        relaxed.removeAll(names(exchanges, exchange -> !exchange.hasRelaxedOrder()));
        Set<String> discarding = names(exchanges, exchange -> exchange.unroutable() == Unroutable.DISCARD);
        return new PublishSettings(retryDelays, discarding, relaxed, maxPayloadBytes, memory);
    }

    private static Set<String> names(List<Exchange> exchanges, Predicate<Exchange> chosen) {
        return exchanges.stream().filter(chosen).map(Exchange::name).collect(Collectors.toCollection(HashSet::new));
    }
}
