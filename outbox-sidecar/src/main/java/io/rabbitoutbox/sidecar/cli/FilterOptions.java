package io.rabbitoutbox.sidecar.cli;

import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedFilter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The options that choose parked messages. A message must meet all that are given. */
final class FilterOptions {
    @Parameters(paramLabel = "ID", description = "Row numbers, as parked list shows them.")
    List<Long> ids = new ArrayList<>();

    @Option(
            names = "--cause",
            paramLabel = "CAUSE",
            description = "Such as returned, rejected, invalid, captured or exhausted.")
    @Nullable
    ParkCause cause;

    @Option(names = "--subscription", paramLabel = "NAME", description = "Parked by this subscription.")
    @Nullable
    String subscription;

    @Option(names = "--exchange", paramLabel = "NAME", description = "Sent to this exchange.")
    @Nullable
    String exchange;

    @Option(names = "--routing-key", paramLabel = "KEY", description = "Sent with this routing key.")
    @Nullable
    String routingKey;

    @Option(names = "--message-id", paramLabel = "ID", description = "With this message id.")
    @Nullable
    String messageId;

    @Option(names = "--ordering-key", paramLabel = "KEY", description = "With this ordering key.")
    @Nullable
    String orderingKey;

    @Option(names = "--error", paramLabel = "TEXT", description = "Whose error contains this, in any case.")
    @Nullable
    String error;

    @Option(names = "--older-than", paramLabel = "TIME", description = "Parked at least this long ago, such as 2h.")
    @Nullable
    Duration olderThan;

    @Option(names = "--newer-than", paramLabel = "TIME", description = "Parked less than this long ago.")
    @Nullable
    Duration newerThan;

    @Option(names = "--all", description = "Every parked message.")
    boolean all;

    ParkedFilter filter() {
        if (error != null && error.isBlank()) {
            // As from an unset shell variable.
            throw new IllegalArgumentException(
                    "--error is empty, which would match every message. For that, use --all.");
        }
        ParkedFilter filter = ids.isEmpty()
                ? ParkedFilter.all()
                : ParkedFilter.ids(ids.stream().mapToLong(id -> id).toArray());
        filter = with(filter, cause, ParkedFilter::withCause);
        filter = with(filter, subscription, ParkedFilter::withSubscription);
        filter = with(filter, exchange, ParkedFilter::withExchange);
        filter = with(filter, routingKey, ParkedFilter::withRoutingKey);
        filter = with(filter, messageId, ParkedFilter::withMessageId);
        filter = with(filter, orderingKey, ParkedFilter::withOrderingKey);
        filter = with(filter, error, ParkedFilter::withErrorContaining);
        filter = with(filter, olderThan, ParkedFilter::olderThan);
        filter = with(filter, newerThan, ParkedFilter::newerThan);
        if (all && !filter.equals(ParkedFilter.all())) {
            throw new IllegalArgumentException("Give either --all or a filter, not both.");
        }
        return filter;
    }

    /** For a change, which never takes everything by default. */
    ParkedFilter requiredFilter() {
        ParkedFilter filter = filter();
        if (!all && filter.equals(ParkedFilter.all())) {
            throw new IllegalArgumentException(
                    "Say which messages: give their ids, a filter such as --cause, or --all.");
        }
        return filter;
    }

    private static <T> ParkedFilter with(
            ParkedFilter filter, @Nullable T value, BiFunction<ParkedFilter, T, ParkedFilter> condition) {
        return value == null ? filter : condition.apply(filter, value);
    }
}
