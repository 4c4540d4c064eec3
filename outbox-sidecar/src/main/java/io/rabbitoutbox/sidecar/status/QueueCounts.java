package io.rabbitoutbox.sidecar.status;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What the broker says about an outbox's queues at one moment, and which of them keep it from making progress. */
public record QueueCounts(List<Count> queues, List<String> problems) {
    /**
     * One queue.
     *
     * @param owner the work queue or the exchange that it belongs to
     * @param subscription the one that has recorded it, if any
     * @param stopped whether that takes no messages, because it is paused or its circuit breakers are open
     */
    public record Count(
            String name,
            String role,
            String owner,
            boolean ofExchange,
            long messages,
            int consumers,
            @Nullable String subscription,
            boolean stopped) {}

    public Optional<Count> find(String name) {
        return queues.stream().filter(queue -> queue.name.equals(name)).findFirst();
    }
}
