package io.rabbitoutbox.systemtests.crash;

import io.rabbitoutbox.monitor.Backlog;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Waits after the last fault until no message is on its way, and finds those that stay behind. */
final class Drain {
    /** A message can be out of sight for a moment, between two queues or in a handler. */
    private static final int CALM_LOOKS = 4;

    /** For how long nothing may move before the messages that are missing or waiting are given up. */
    private static final Duration TIMEOUT = Duration.ofSeconds(60);

    private Drain() {}

    /** Ends the subscribers, and returns the places that still have messages. */
    static Map<String, Long> run(Rig rig) throws Exception {
        // Waiting for messages that were lost on purpose would only take time.
        boolean awaitsMissing = rig.stage.scenario().sabotage() != Sabotage.NO_CONFIRMS;
        try (BrokerView broker = rig.broker()) {
            long settled = -1;
            Instant movedAt = Instant.now();
            int calmLooks = 0;
            while (calmLooks < CALM_LOOKS && Instant.now().isBefore(movedAt.plus(TIMEOUT))) {
                Thread.sleep(200);
                rig.revive();
                boolean replayed = rig.operator.work();
                long before = settled;
                settled = rig.settled();
                boolean missing = awaitsMissing
                        && (settled - undoneButSettled(rig) < rig.books.messages()
                                || rig.books.resent().size() < rig.resends.count());
                boolean due = !waiting(rig, broker).isEmpty();
                if (due) {
                    rig.lookAtDueWork(settled);
                }
                boolean calm = settled == before && !replayed && !missing && !due;
                movedAt = settled == before ? movedAt : Instant.now();
                calmLooks = calm ? calmLooks + 1 : 0;
            }
            // What they have left unacknowledged goes back to the queues, where it can be counted.
            rig.seats(Role.SUBSCRIBER).forEach(Seat::kill);
            for (Flow flow : Flow.values()) {
                String queue = flow.name(rig.stage.run());
                rig.await("the consumers to go", () -> broker.consumers(queue) + broker.consumers(queue + ".due") == 0);
            }
            return waiting(rig, broker);
        }
    }

    /** These must not make up for committed notes that are still on their way. */
    private static long undoneButSettled(Rig rig) throws SQLException {
        List<Note> undone = rig.undoneNotes();
        long parked = undone.stream()
                .filter(note -> note.nature().neverSucceeds() && rig.operator.isParked(note))
                .count();
        return undone.isEmpty() ? 0 : rig.books.handledOf(undone) + parked;
    }

    private static Map<String, Long> waiting(Rig rig, BrokerView broker) throws IOException {
        Backlog backlog = rig.monitor.backlog();
        Map<String, Long> waiting = new TreeMap<>(Map.of(
                "the outbox", backlog.pending() + backlog.scheduled(), "the subscriptions' holds", backlog.held()));
        for (String queue : Flow.queues(rig.stage.run())) {
            waiting.put("queue " + queue, broker.ready(queue));
        }
        waiting.values().removeIf(count -> count == 0);
        return waiting;
    }
}
