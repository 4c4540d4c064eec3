package io.rabbitoutbox.systemtests.crash;

import io.rabbitoutbox.servers.DatabaseServer;
import io.rabbitoutbox.servers.RabbitCluster;
import io.rabbitoutbox.servers.RabbitOptions;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The main class of {@code scripts/crash}, which documents its system properties. */
final class LongRun {
    private static final Map<String, Supplier<DatabaseServer>> DATABASES = Map.of(
            "postgres",
            DatabaseServer::startPostgresForFailover,
            "mariadb",
            DatabaseServer::startMariadbForFailover,
            "mysql",
            DatabaseServer::startMysqlForFailover);
    private static final int WRITERS = 2;
    private static final int COPIES = 2;
    private static final int CLUSTER_SIZE = 3;

    private final long messages = setting("messages", 250_000, 1);
    private final int faults = (int) setting("faults", 48, 0);
    private final int leaderKills = (int) setting("leaderKills", 2, 0);
    private final int rate = (int) setting("rate", 1500, 1);
    private final List<Report> reports = new ArrayList<>();
    private long seed = setting("seed", new Random().nextInt(1_000_000), 0);

    private LongRun() {}

    public static void main(String[] arguments) throws Exception {
        List<Supplier<DatabaseServer>> databases = list("databases", "postgres,mariadb,mysql")
                .map(LongRun::database)
                .toList();
        List<RabbitOptions> brokers = list("brokers", "installed")
                .map(name -> name.equals("installed") ? Stage.BROKER : Stage.BROKER.withProgramsIn(Path.of(name)))
                .toList();
        LongRun run = new LongRun();
        for (RabbitOptions broker : brokers) {
            for (Supplier<DatabaseServer> database : databases) {
                run.combination(broker, database);
            }
        }
        boolean passed = !run.reports.isEmpty()
                && run.reports.stream()
                        .allMatch(report -> report.strictViolations().isEmpty());
        System.out.println((passed ? "PASSED: " : "FAILED: ") + Report.totals(run.reports));
        System.exit(passed ? 0 : 1);
    }

    private void combination(RabbitOptions broker, Supplier<DatabaseServer> database) throws Exception {
        try (DatabaseServer server = database.get()) {
            if (faults > 0) {
                run(1, broker, server, messages, rate, Scenario.everyKind(seed, faults));
            }
            if (leaderKills > 0) {
                // Three nodes on one machine do three times the work for each message.
                int clusterRate = Math.max(1, rate / CLUSTER_SIZE);
                List<Scenario.Step> steps =
                        Collections.nCopies(leaderKills, new Scenario.Step(FaultKind.LEADER_KILLED, 1000));
                run(CLUSTER_SIZE, broker, server, 10L * clusterRate * leaderKills, clusterRate, steps);
            }
        }
        seed++;
    }

    private void run(
            int nodes, RabbitOptions broker, DatabaseServer server, long count, int pace, List<Scenario.Step> steps)
            throws Exception {
        try (RabbitCluster cluster = RabbitCluster.start(nodes, broker)) {
            Report report = CrashRun.run(
                    new Scenario(seed, WRITERS, COPIES, count, pace, steps, Sabotage.NONE), cluster, server);
            System.out.println(report.describe());
            reports.add(report);
        }
    }

    private static Supplier<DatabaseServer> database(String name) {
        if (!DATABASES.containsKey(name)) {
            throw new IllegalArgumentException("databases has '" + name + "'; it takes postgres, mariadb and mysql");
        }
        return DATABASES.get(name);
    }

    private static Stream<String> list(String property, String otherwise) {
        return Stream.of(System.getProperty(property, otherwise).split(",", -1));
    }

    private static long setting(String property, long otherwise, long least) {
        String text = System.getProperty(property, Long.toString(otherwise));
        if (!text.matches("\\d{1,9}") || Long.parseLong(text) < least) {
            throw new IllegalArgumentException(
                    property + " is '" + text + "'; it must be a whole number from " + least);
        }
        return Long.parseLong(text);
    }
}
