package io.rabbitoutbox.systemtests.crash;

import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.servers.DatabaseServer;
import io.rabbitoutbox.servers.RabbitCluster;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.api.parallel.ResourceAccessMode;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The short run, and the proof that it can fail. */
class CrashTest {
    private static final long SEED = 1;
    /** Runs that kill no server can share them. */
    private static final String SERVERS = "the crash test's servers";

    private static RabbitCluster broker;
    private static DatabaseServer postgres;

    @BeforeAll
    static void start() {
        broker = RabbitCluster.start(1, Stage.BROKER);
        postgres = DatabaseServer.startPostgresForFailover();
    }

    @AfterAll
    static void close() {
        broker.close();
        postgres.close();
    }

    @Test
    @ResourceLock(SERVERS)
    void losesRepeatsAndReordersNothingUnderFaults() throws Exception {
        List<Scenario.Step> steps = Scenario.briefly(
                FaultKind.QUEUE_FULL,
                FaultKind.BROKER_LINK_CUT,
                FaultKind.PAUSED_SUBSCRIBER_KILLED,
                FaultKind.RELAY_KILLED,
                FaultKind.DATABASE_KILLED,
                FaultKind.DATABASE_FAILOVER,
                FaultKind.BROKER_KILLED);

        Report report = CrashRun.run(new Scenario(SEED, 1, 1, 4000, 500, steps, Sabotage.NONE), broker, postgres);

        System.out.println(report.describe());
        assertThat(report.kinds()).as(report.describe()).isEmpty();
        assertThat(report.duplicates()).as("duplicates that the faults caused").isPositive();
        assertThat(report.resent()).as("resent messages").isPositive();
    }

    @ParameterizedTest
    @Execution(ExecutionMode.CONCURRENT)
    @ResourceLock(value = SERVERS, mode = ResourceAccessMode.READ)
    @CsvSource({
        "NO_CONFIRMS, QUEUE_FULL, LOST",
        "NO_INBOX, BROKER_LINK_CUT, REPEATED",
        "NO_KEY_RULE, QUEUE_FULL, REORDERED"
    })
    void catchesTheLibraryWithoutOneOfItsMechanisms(Sabotage sabotage, FaultKind fault, Violation.Kind expected)
            throws Exception {
        Scenario scenario = new Scenario(SEED, 1, 1, 600, 400, Scenario.briefly(fault), sabotage);
        Report report = CrashRun.run(scenario, broker, postgres);
        // A missing mechanism does harm only if the processes interleave badly, which a short run can miss.
        for (int run = 2; run <= 3 && report.kinds().isEmpty(); run++) {
            report = CrashRun.run(scenario, broker, postgres);
        }

        assertThat(report.kinds()).as(report.describe()).containsExactly(expected);
    }
}
