package io.rabbitoutbox.systemtests.crash;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What only the long run schedules and enforces. */
class LongRunRulesTest {
    @Test
    void aSeedDecidesAScheduleThatHasEveryFaultOfASingleBrokerAtFullLength() {
        List<Scenario.Step> steps = Scenario.everyKind(7, 48);

        assertThat(steps).hasSize(48).isEqualTo(Scenario.everyKind(7, 48)).isNotEqualTo(Scenario.everyKind(8, 48));
        assertThat(steps)
                .containsAll(Stream.of(FaultKind.values())
                        .filter(kind -> kind != FaultKind.LEADER_KILLED)
                        .map(kind -> new Scenario.Step(kind, kind.fullLength.toMillis()))
                        .toList());
    }

    @Test
    void deliveryMustResumeWithinTenSeconds() {
        assertThat(judge(10_000, second -> vitals(second, 30, 50, 20))).isEmpty();
        assertThat(judge(10_001, second -> vitals(second, 30, 50, 20))).containsExactly(Violation.Kind.SLOW_TO_RESUME);
    }

    @Test
    void aSteadyRiseIsALeakAndASpikeIsNot() {
        assertThat(judge(0, second -> vitals(second, 30 + second / 20, 50, 20))).containsExactly(Violation.Kind.LEAK);
        assertThat(judge(0, second -> vitals(second, 30, 50 + second / 20, 20))).containsExactly(Violation.Kind.LEAK);
        assertThat(judge(0, second -> vitals(second, 30, 50, 20 + second / 20))).containsExactly(Violation.Kind.LEAK);
        assertThat(judge(0, second -> second > 280 ? vitals(second, 90, 90, 90) : vitals(second, 30, 50, 20)))
                .isEmpty();
    }

    private static Vitals vitals(int second, int threads, int descriptors, long megabytes) {
        return new Vitals(second * 1000L, threads, descriptors, megabytes << 20, 0, List.of());
    }

    private static List<Violation.Kind> judge(long resumeMillis, IntFunction<Vitals> atSecond) {
        Growth growth = Growth.of(
                        Role.RELAY, IntStream.range(0, 300).mapToObj(atSecond).toList())
                .orElseThrow();
        Report.Resumption resumption = new Report.Resumption(FaultKind.RELAY_KILLED, Duration.ofMillis(resumeMillis));
        return new Report("", Duration.ZERO, null, List.of(), 0, 0, List.of(resumption), List.of(growth))
                .strictViolations().stream().map(Violation::kind).toList();
    }
}
