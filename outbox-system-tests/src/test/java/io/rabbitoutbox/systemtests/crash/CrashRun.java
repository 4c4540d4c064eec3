package io.rabbitoutbox.systemtests.crash;

import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.servers.DatabaseServer;
import io.rabbitoutbox.servers.RabbitCluster;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One run: start the processes, fire and heal each fault under traffic, drain, and check the history. */
final class CrashRun {
    private static final Logger LOG = LoggerFactory.getLogger(CrashRun.class);

    private final Rig rig;
    private final Stage stage;
    private final Scenario scenario;
    private final List<FaultKind> fired = new ArrayList<>();
    private final List<Violation> violations = new ArrayList<>();

    private CrashRun(Rig rig) {
        this.rig = rig;
        this.stage = rig.stage;
        this.scenario = stage.scenario();
    }

    /** The servers must be private. The journals and logs stay in a new folder under {@code target/crash}. */
    static Report run(Scenario scenario, RabbitCluster cluster, DatabaseServer server) throws Exception {
        RunFolder folder = RunFolder.create(Path.of("target", "crash"));
        try (Database database = server.newDatabase();
                Rig rig = new Rig(new Stage(scenario, folder, cluster, server, database, new AtomicInteger()))) {
            return new CrashRun(rig).run();
        }
    }

    private Report run() throws Exception {
        long start = System.nanoTime();
        rig.start();
        try {
            fireAll();
        } catch (Exception e) {
            // The history so far is still worth checking.
            LOG.error("The run broke down", e);
            violations.add(new Violation(Violation.Kind.BROKE_DOWN, e.toString()));
        }
        rig.seats(Role.WRITER).forEach(Seat::kill);
        Map<String, Long> stuck = Drain.run(rig);
        History history = new History(
                rig.transactions(),
                rig.books.places(),
                rig.undoneIds(),
                rig.books.effects(),
                rig.operator.parkings(),
                stuck,
                rig.looks(),
                fired);
        violations.addAll(Checker.check(history));
        violations.addAll(rig.resends.check(history.committed(), rig.books.resent()));
        return new Report(
                title(),
                Duration.ofNanos(System.nanoTime() - start),
                history,
                violations,
                duplicates(),
                rig.resends.count(),
                rig.resumptions(),
                growths());
    }

    /** A quota for each fault bounds the backlog, so that the time to resume is not just the time to catch up. */
    private void fireAll() throws Exception {
        List<Scenario.Step> steps = scenario.steps();
        long share = scenario.messages() / scenario.writers() + 1;
        for (Scenario.Step step : steps) {
            long quota = share * (fired.size() + 1) / steps.size();
            stage.folder().setQuota(quota);
            Thread.sleep(rig.random.nextInt(200, 600));
            LOG.info("Fault {} of {}: {} for {} ms", fired.size() + 1, steps.size(), step.kind(), step.millis());
            operate(steps.size() - fired.size());
            new Faults(rig).fire(step);
            fired.add(step.kind());
            rig.awaitDelivery(step.kind());
            rig.awaitHealth();
            rig.await(
                    "the writers",
                    () -> rig.books.messages() + rig.undoneNotes().size() >= quota * scenario.writers());
        }
    }

    /** What the operator does just before a fault is still on its way when that hits. */
    private void operate(int faultsLeft) throws Exception {
        if (faultsLeft > 1) {
            // It is parked by the time of a later fault, with another waiting behind it.
            Note miswritten = rig.draft(fired.size() % 2 == 0 ? Flow.BATCHED : Flow.ORDERED, Note.Nature.MISWRITTEN);
            rig.commit(List.of(miswritten, miswritten.corrected()));
        }
        rig.resends.next();
        rig.operator.work();
    }

    private long duplicates() {
        return IntStream.rangeClosed(1, stage.processes().get())
                .mapToLong(process -> stage.folder().vitals(process).read().stream()
                        .mapToLong(Vitals::duplicates)
                        .max()
                        .orElse(0))
                .sum();
    }

    /** Of the relay and the subscriber that lived longest. */
    private List<Growth> growths() {
        return Stream.of(Role.RELAY, Role.SUBSCRIBER)
                .flatMap(role -> rig.seats(role).stream()
                        .flatMap(seat -> seat.processes().stream())
                        .flatMap(process ->
                                Growth.of(role, stage.folder().vitals(process).read()).stream())
                        .max(Comparator.comparing(Growth::life))
                        .stream())
                .toList();
    }

    private String title() throws Exception {
        try (BrokerView broker = rig.broker();
                Connection connection = stage.database().connect()) {
            DatabaseMetaData database = connection.getMetaData();
            return "%s %d.%d, RabbitMQ %s on %d node(s), seed %d, logs in %s"
                    .formatted(
                            database.getDatabaseProductName(),
                            database.getDatabaseMajorVersion(),
                            database.getDatabaseMinorVersion(),
                            broker.version(),
                            stage.cluster().nodes().size(),
                            scenario.seed(),
                            stage.folder().path());
        }
    }
}
