package io.rabbitoutbox.sidecar.worker;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import io.rabbitoutbox.control.SubscriptionInfo;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.sidecar.status.QueueCounts;
import io.rabbitoutbox.sidecar.status.TableCounts;
import io.rabbitoutbox.sidecar.text.Parse;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;

/** The gauges that the sidecar adds to the library's meters. Without a fresh reading they are NaN, never zero. */
final class Gauges {
    private final MeterRegistry meters;
    private final Tags tags;
    private final MultiGauge queueMessages;
    private final MultiGauge queueConsumers;
    private final MultiGauge queueStopped;
    private final MultiGauge paused;
    private final MultiGauge breakersOpen;

    Gauges(MeterRegistry meters, String outbox) {
        this.meters = meters;
        this.tags = Tags.of("outbox", outbox);
        queueMessages = several("queue.messages", "Messages that wait in a queue");
        queueConsumers = several("queue.consumers", "Consumers of a queue");
        queueStopped =
                several("queue.stopped", "1 while a queue's subscription is paused or its circuit breakers are open");
        paused = several("subscription.paused", "1 while a subscription is paused");
        breakersOpen = several("breaker.open", "Instances of a subscription whose circuit breaker is open");
    }

    long confirmed() {
        return (long) meters.counter("outbox.confirmed", tags).count();
    }

    void register(Worker worker, Reading<TableCounts> tables, Optional<Reading<QueueCounts>> queues) {
        if (worker.outbox.config.settings.observeOnly) {
            // Otherwise the relay reports these.
            count(
                    "relay.paused",
                    "1 while the relays are paused",
                    tables,
                    counts -> counts.relayPause() == null ? 0 : 1);
            count("pending.messages", "Messages that are due and not yet confirmed", tables, TableCounts::pending);
            count(
                    "oldest.age.seconds",
                    "How long the oldest pending message has been due",
                    tables,
                    TableCounts::oldestAgeSeconds);
        }
        count("scheduled.messages", "Messages whose time has not come", tables, TableCounts::scheduled);
        count("held.messages", "Received messages that wait in subscriptions' holds", tables, TableCounts::held);
        count("relays", "Relays that are connected to the broker", tables, TableCounts::connectedRelays);
        for (ParkCause cause : ParkCause.values()) {
            gauge(
                    "parked.messages",
                    "Messages in the parking table",
                    tags.and("cause", Parse.name(cause)),
                    () -> orNaN(
                            tables.fresh().map(counts -> counts.parkedByCause().get(cause))));
        }
        gauge(
                "ready",
                "1 while nothing keeps the outbox from making progress",
                tags,
                () -> worker.problems().isEmpty() ? 1 : 0);
        stale("database", tables);
        queues.ifPresent(reading -> stale("broker", reading));
    }

    /** Gives each subscription its gauges, and removes those of one that has been retired. */
    void registerSubscriptions(TableCounts counted, Supplier<Optional<TableCounts>> latest) {
        Map.<MultiGauge, Function<SubscriptionInfo, Number>>of(
                        paused, subscription -> subscription.pause() == null ? 0 : 1,
                        breakersOpen,
                                subscription -> subscription.instances().stream()
                                        .filter(instance -> instance.breakerOpenSince() != null)
                                        .count())
                .forEach((gauge, value) -> gauge.register(counted.subscriptions().stream()
                        .map(SubscriptionInfo::name)
                        .<MultiGauge.Row<?>>map(name -> MultiGauge.Row.of(
                                Tags.of("subscription", name),
                                () -> orNaN(latest.get()
                                        .flatMap(counts -> counts.subscription(name))
                                        .map(value))))
                        .toList()));
    }

    /** Gives each counted queue its gauges, and removes those of a queue that has been deleted. */
    void registerQueues(QueueCounts counted, Supplier<Optional<QueueCounts>> latest) {
        Map.<MultiGauge, Function<QueueCounts.Count, Number>>of(
                        queueMessages,
                        QueueCounts.Count::messages,
                        queueConsumers,
                        QueueCounts.Count::consumers,
                        queueStopped,
                        queue -> queue.stopped() ? 1 : 0)
                .forEach((gauge, value) -> gauge.register(counted.queues().stream()
                        .<MultiGauge.Row<?>>map(queue -> MultiGauge.Row.of(
                                Tags.of("queue", queue.name(), "role", queue.role()),
                                () -> orNaN(latest.get()
                                        .flatMap(counts -> counts.find(queue.name()))
                                        .map(value))))
                        .toList()));
    }

    private MultiGauge several(String name, String help) {
        return MultiGauge.builder("outbox." + name).description(help).tags(tags).register(meters);
    }

    private void count(String name, String help, Reading<TableCounts> tables, Function<TableCounts, Number> value) {
        gauge(name, help, tags, () -> orNaN(tables.fresh().map(value)));
    }

    private void stale(String source, Reading<?> reading) {
        String help = "1 while the gauges from a source cannot be refreshed";
        gauge("stale", help, tags.and("source", source), () -> reading.fresh().isEmpty() ? 1 : 0);
    }

    private void gauge(String name, String help, Tags own, Supplier<Number> value) {
        Gauge.builder("outbox." + name, value).description(help).tags(own).register(meters);
    }

    private static Number orNaN(Optional<Number> value) {
        return value.orElse(Double.NaN);
    }
}
