package io.rabbitoutbox.sidecar.web;

import io.rabbitoutbox.sidecar.policy.PolicyReport;
import io.rabbitoutbox.sidecar.status.QueueCounts;
import io.rabbitoutbox.sidecar.status.TableCounts;
import io.rabbitoutbox.sidecar.worker.Worker;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The latest readings of all outboxes, which every page shows some of. Making it asks no server. */
record State(long now, long countCap, boolean needsToken, List<Outbox> outboxes) {
    /** What is not known is null. */
    record Outbox(
            String name,
            boolean observeOnly,
            boolean hasBroker,
            List<String> problems,
            long readAt,
            @Nullable TableCounts tables,
            @Nullable List<QueueCounts.Count> queues,
            @Nullable PolicyReport review) {}

    static State of(List<Worker> workers, Access access) {
        return new State(
                System.currentTimeMillis(),
                Worker.COUNT_CAP,
                access.token().isPresent(),
                workers.stream().map(State::outbox).toList());
    }

    private static Outbox outbox(Worker worker) {
        return new Outbox(
                worker.outbox.config.name,
                worker.outbox.config.settings.observeOnly,
                worker.outbox.rabbit.isPresent(),
                worker.problems(),
                worker.history.latestAt(),
                worker.tables().orElse(null),
                worker.queues().map(QueueCounts::queues).orElse(null),
                worker.review().orElse(null));
    }
}
