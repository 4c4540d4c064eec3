package io.rabbitoutbox.sidecar.status;

import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.sidecar.text.Parse;
import java.util.List;
import java.util.Locale;
import java.util.function.BiFunction;

/**
 * One way to choose parked messages.
 *
 * @param name in camel case, from which the flag is made
 */
public record Condition(String name, String label, String help, BiFunction<ParkedFilter, String, ParkedFilter> add) {
    public static final List<Condition> ALL = List.of(
            new Condition(
                    "cause",
                    "CAUSE",
                    "Such as returned, rejected, invalid, captured or exhausted.",
                    (filter, text) -> filter.withCause(Parse.choice(text, ParkCause.class))),
            new Condition("subscription", "NAME", "Parked by this subscription.", ParkedFilter::withSubscription),
            new Condition("exchange", "NAME", "Sent to this exchange.", ParkedFilter::withExchange),
            new Condition("routingKey", "KEY", "Sent with this routing key.", ParkedFilter::withRoutingKey),
            new Condition("messageId", "ID", "With this message id.", ParkedFilter::withMessageId),
            new Condition("orderingKey", "KEY", "With this ordering key.", ParkedFilter::withOrderingKey),
            new Condition(
                    "error", "TEXT", "Whose error contains this, in any case.", ParkedFilter::withErrorContaining),
            new Condition(
                    "text",
                    "TEXT",
                    "With this in the error, names, headers or the payload's start.",
                    ParkedFilter::containing),
            new Condition(
                    "olderThan",
                    "TIME",
                    "Parked at least this long ago, such as 2h.",
                    (filter, text) -> filter.olderThan(Parse.duration(text))),
            new Condition(
                    "newerThan",
                    "TIME",
                    "Parked less than this long ago.",
                    (filter, text) -> filter.newerThan(Parse.duration(text))));

    public String flag() {
        return "--" + name.replaceAll("[A-Z]", "-$0").toLowerCase(Locale.ROOT);
    }
}
