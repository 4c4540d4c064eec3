package io.rabbitoutbox.sidecar.worker;

import io.micrometer.core.instrument.MeterRegistry;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.amqp.Inspector;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.sidecar.config.OutboxConfig;
import io.rabbitoutbox.sidecar.policy.PolicyCheck;
import io.rabbitoutbox.sidecar.policy.PolicyReport;
import io.rabbitoutbox.sidecar.status.Connections;
import io.rabbitoutbox.sidecar.status.QueueCounts;
import io.rabbitoutbox.sidecar.status.QueueSurvey;
import io.rabbitoutbox.sidecar.status.Subscribers;
import io.rabbitoutbox.sidecar.status.TableCounts;
import io.rabbitoutbox.sidecar.text.Advice;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** One outbox in a running sidecar: its relay, unless it only observes, and its readings. */
public final class Worker implements AutoCloseable {
    public static final long COUNT_CAP = 100_000;
    private static final Duration DISCOVERY_PERIOD = Duration.ofSeconds(5);
    private static final Duration IDLE_PERIOD = Duration.ofSeconds(10);
    private static final Duration REVIEW_PERIOD = Duration.ofMinutes(5);
    private static final Duration ALARM_PERIOD = Duration.ofSeconds(30);
    private static final double STALL_SECONDS = 5;

    public final Connections outbox;
    public final History history = new History();
    private final Optional<Relay> relay;
    private final Reading<TableCounts> tables;
    private final Optional<Reading<QueueCounts>> queues;
    private final Optional<Reading<PolicyReport>> review;
    private final Gauges gauges;
    private volatile Subscribers subscribers = Subscribers.NONE;
    private List<String> withInbox = List.of();
    private volatile List<String> destinations = List.of();
    private long discoverAtNanos = System.nanoTime();
    private long checkAlarmAtNanos = discoverAtNanos;
    private Optional<String> alarm = Optional.empty();

    public Worker(OutboxConfig config, MeterRegistry meters) {
        outbox = new Connections(config, meters);
        relay = outbox.rabbit
                .filter(rabbit -> !config.settings.observeOnly)
                .map(rabbit -> config.relay(outbox.store, rabbit).build());
        gauges = new Gauges(meters, config.name);
        tables = new Reading<>(config.name, "database", IDLE_PERIOD, this::readTables);
        queues = outbox.inspector().map(inspector -> {
            QueueSurvey survey = new QueueSurvey(config, inspector);
            return new Reading<>(config.name, "broker", Duration.ZERO, () -> readQueues(survey, inspector));
        });
        review = Optional.of(config)
                .filter(OutboxConfig::hasManagementApi)
                .map(managed -> new Reading<>(
                        config.name,
                        "management",
                        REVIEW_PERIOD,
                        () -> PolicyCheck.read(managed, subscribers.workQueues(), destinations)));
    }

    /** Throws {@link SetupException} for what waiting will not cure. A server that is away is waited for. */
    public void start() {
        // This starts first, so that the broker's connection opens while the database's does.
        queues.ifPresent(Reading::start);
        if (outbox.config.settings.migrate) {
            outbox.store.migrate();
        }
        relay.ifPresentOrElse(Relay::start, this::checkTables);
        tables.start();
        review.ifPresent(Reading::start);
        gauges.register(this, tables, queues);
    }

    public Optional<TableCounts> tables() {
        return tables.fresh();
    }

    public Optional<QueueCounts> queues() {
        return queues.flatMap(Reading::fresh);
    }

    /** What the management API shows, or why it does not. Readiness does not depend on it. This does no I/O. */
    public Optional<PolicyReport> review() {
        // Listing a broker's queues is costly, so it is repeated soon only for someone who looks at the result.
        review.ifPresent(Reading::asked);
        return review.map(reading -> reading.fresh()
                .orElseGet(() -> new PolicyReport(
                        reading.problem().stream()
                                .map(problem -> new PolicyReport.Risk(false, "management", problem, ""))
                                .toList(),
                        Map.of())));
    }

    /** Asks for new readings soon, as after an operator's change. */
    public void refresh() {
        tables.refresh();
    }

    /** Someone has looked at the readings, so they are kept fresher for a moment. */
    public void asked() {
        tables.asked();
    }

    /** Why messages would not make progress now. This does no I/O. */
    public List<String> problems() {
        List<String> problems = new ArrayList<>();
        relay.ifPresent(running -> running.health().failures().forEach(failure -> problems.add(Advice.of(failure))));
        tables.problem().ifPresent(problems::add);
        queues.flatMap(Reading::problem).ifPresent(problems::add);
        queues().ifPresent(counts -> problems.addAll(counts.problems()));
        if (relay.isEmpty()
                && tables().filter(counts -> counts.connectedRelays() == 0 && counts.pending() > 0)
                        .isPresent()) {
            problems.add("No relay is connected to the broker, and messages wait in the outbox");
        }
        return problems.stream().distinct().toList();
    }

    @Override
    public void close() {
        tables.stop();
        queues.ifPresent(Reading::stop);
        review.ifPresent(Reading::stop);
        relay.ifPresent(Relay::close);
        outbox.close();
    }

    /** An observer has no relay whose start would refuse missing tables or a wrong login. */
    private void checkTables() {
        try {
            outbox.monitor.relays();
        } catch (SetupException e) {
            throw e;
        } catch (OutboxException e) {
            // The database is away, which the first reading logs.
        }
    }

    private TableCounts readTables() {
        TableCounts counts = TableCounts.read(outbox, COUNT_CAP, 0);
        long moved = relay.isPresent() ? gauges.confirmed() : outbox.diagnostics.written();
        history.add(new History.Sample(System.currentTimeMillis(), counts.pending(), counts.oldestAgeSeconds(), moved));
        if (queues.isPresent() && System.nanoTime() - discoverAtNanos >= 0) {
            withInbox = outbox.diagnostics.subscriptions();
            if (review.isPresent()) {
                destinations = outbox.diagnostics.destinations();
            }
            discoverAtNanos = System.nanoTime() + DISCOVERY_PERIOD.toNanos();
        }
        subscribers = Subscribers.of(counts.subscriptions(), withInbox);
        gauges.registerSubscriptions(counts, this::tables);
        return counts;
    }

    private QueueCounts readQueues(QueueSurvey survey, Inspector inspector) {
        QueueCounts counts = survey.read(subscribers);
        gauges.registerQueues(counts, this::queues);
        if (relay.isEmpty()) {
            alarm(inspector).ifPresent(counts.problems()::add);
        }
        return counts;
    }

    /** The broker tells only publishers of an alarm, so an observer has to try, and does so when the outbox stalls. */
    private Optional<String> alarm(Inspector inspector) {
        if (tables().filter(counts -> counts.oldestAgeSeconds() > STALL_SECONDS).isEmpty()) {
            alarm = Optional.empty();
        } else if (System.nanoTime() - checkAlarmAtNanos >= 0) {
            alarm = Optional.empty();
            checkAlarmAtNanos = System.nanoTime() + ALARM_PERIOD.toNanos();
            try {
                inspector.checkPublishing("");
            } catch (SetupException e) {
                // An observer's login need not have the right to publish.
            } catch (OutboxException e) {
                alarm = Optional.of(Advice.of(e));
            }
        }
        return alarm;
    }
}
