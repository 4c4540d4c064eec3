package io.rabbitoutbox.sidecar.worker;

import static java.util.Objects.requireNonNull;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.sidecar.status.QueueCounts;
import io.rabbitoutbox.sidecar.status.TableCounts;
import io.rabbitoutbox.sidecar.text.Parse;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/** The gauges that the sidecar adds to the library's meters. Without a fresh reading they are NaN, never zero. */
final class Gauges {
    private final MeterRegistry meters;
    private final Tags tags;
    private final Map<String, List<Gauge>> ofQueue = new HashMap<>();

    Gauges(MeterRegistry meters, String outbox) {
        this.meters = meters;
        this.tags = Tags.of("outbox", outbox);
    }

    long confirmed() {
        return (long) meters.counter("outbox.confirmed", tags).count();
    }

    void register(Worker worker, Reading<TableCounts> tables, Optional<Reading<QueueCounts>> queues) {
        if (worker.outbox.config.observeOnly) {
            // Otherwise the relay reports these two.
            gauge(
                    "pending.messages",
                    "Messages that are due and not yet confirmed",
                    tags,
                    () -> tables.fresh().map(TableCounts::pending));
            gauge(
                    "oldest.age.seconds",
                    "How long the oldest pending message has been due",
                    tags,
                    () -> tables.fresh().map(TableCounts::oldestAgeSeconds));
        }
        gauge(
                "scheduled.messages",
                "Messages whose time has not come",
                tags,
                () -> tables.fresh().map(TableCounts::scheduled));
        gauge(
                "held.messages",
                "Received messages that wait in subscriptions' holds",
                tags,
                () -> tables.fresh().map(TableCounts::held));
        gauge(
                "relays",
                "Relays that are connected to the broker",
                tags,
                () -> tables.fresh().map(TableCounts::connectedRelays));
        for (ParkCause cause : ParkCause.values()) {
            String name = Parse.name(cause);
            gauge(
                    "parked.messages",
                    "Messages in the parking table",
                    tags.and("cause", name),
                    () -> tables.fresh().map(counts -> counts.parkedByCause().get(name)));
        }
        gauge(
                "ready",
                "1 while nothing keeps the outbox from making progress",
                tags,
                () -> flag(worker.problems().isEmpty()));
        stale("database", tables);
        queues.ifPresent(reading -> stale("broker", reading));
    }

    /** Gives each counted queue its gauges, and takes them from a queue that has been deleted. */
    void register(QueueCounts counted, Supplier<Optional<QueueCounts>> latest) {
        Set<String> gone = new HashSet<>(ofQueue.keySet());
        for (QueueCounts.Count queue : counted.queues()) {
            gone.remove(queue.name());
            ofQueue.computeIfAbsent(queue.name(), name -> {
                Tags own = tags.and("queue", name, "role", queue.role());
                Supplier<Optional<QueueCounts.Count>> now = () -> latest.get()
                        .flatMap(counts -> counts.queues().stream()
                                .filter(other -> other.name().equals(name))
                                .findFirst());
                return List.of(
                        gauge(
                                "queue.messages",
                                "Messages that wait in a queue",
                                own,
                                () -> now.get().map(QueueCounts.Count::messages)),
                        gauge(
                                "queue.consumers",
                                "Consumers of a queue",
                                own,
                                () -> now.get().map(QueueCounts.Count::consumers)));
            });
        }
        gone.forEach(name -> requireNonNull(ofQueue.remove(name)).forEach(meters::remove));
    }

    private void stale(String source, Reading<?> reading) {
        gauge(
                "stale",
                "1 while the gauges from a source cannot be refreshed",
                tags.and("source", source),
                () -> flag(reading.fresh().isEmpty()));
    }

    private static Optional<Number> flag(boolean set) {
        return Optional.of(set ? 1 : 0);
    }

    private Gauge gauge(String name, String help, Tags own, Supplier<Optional<Number>> value) {
        return Gauge.builder("outbox." + name, () -> value.get().orElse(Double.NaN))
                .description(help)
                .tags(own)
                .register(meters);
    }
}
