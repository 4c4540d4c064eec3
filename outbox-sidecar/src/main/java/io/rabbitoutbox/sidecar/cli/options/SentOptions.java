package io.rabbitoutbox.sidecar.cli.options;

import io.rabbitoutbox.sent.SentFilter;
import io.rabbitoutbox.sidecar.text.Parse;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that choose kept messages. A message must meet all that are given. */
public final class SentOptions {
    @Option(
            names = "--since",
            paramLabel = "TIME",
            description = "Sent at or after a time such as 2027-01-31T08:00:00Z, or an age such as 7d.")
    @Nullable
    String since;

    @Option(names = "--before", paramLabel = "TIME", description = "Sent before such a time or age.")
    @Nullable
    String before;

    @Option(names = "--ordering-key", paramLabel = "KEY", description = "With this ordering key.")
    @Nullable
    String orderingKey;

    @Option(names = "--message-id", paramLabel = "ID", description = "With this message id.")
    @Nullable
    String messageId;

    @Option(names = "--exchange", paramLabel = "NAME", description = "Sent to this exchange.")
    @Nullable
    String exchange;

    @Option(names = "--type", paramLabel = "NAME", description = "With this type or routing key. Repeat it for more.")
    List<String> types = new ArrayList<>();

    public SentFilter filter() {
        SentFilter filter = SentFilter.all();
        filter = since == null ? filter : filter.since(Parse.instant(since));
        filter = before == null ? filter : filter.before(Parse.instant(before));
        filter = orderingKey == null ? filter : filter.withOrderingKey(orderingKey);
        filter = messageId == null ? filter : filter.withMessageId(messageId);
        filter = exchange == null ? filter : filter.withExchange(exchange);
        return types.isEmpty() ? filter : filter.withTypes(types.toArray(String[]::new));
    }
}
