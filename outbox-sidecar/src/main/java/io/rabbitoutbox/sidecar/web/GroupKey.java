package io.rabbitoutbox.sidecar.web;

import io.rabbitoutbox.jdbc.ParkedErrors;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.sidecar.text.Parse;
import org.jspecify.annotations.Nullable;

/** What the members of a group of parked messages have in common. */
record GroupKey(ParkCause cause, @Nullable String subscription, String exchange, String pattern) {
    static GroupKey of(ParkedErrors.Line line) {
        return new GroupKey(line.cause(), line.subscription(), line.exchange(), line.pattern());
    }

    static GroupKey of(Query query) {
        return new GroupKey(
                Parse.choice(query.text("cause"), ParkCause.class),
                query.find("subscription").orElse(null),
                query.text("exchange"),
                query.text("pattern"));
    }

    /** Selects the members that contain a text. Relays and subscriptions have no cause in common. */
    ParkedFilter filter(String text) {
        ParkedFilter filter =
                ParkedFilter.all().withCause(cause).withExchange(exchange).withErrorPattern(pattern);
        filter = subscription == null ? filter : filter.withSubscription(subscription);
        return text.isEmpty() ? filter : filter.containing(text);
    }
}
