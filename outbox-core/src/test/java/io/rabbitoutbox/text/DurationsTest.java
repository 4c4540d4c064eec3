package io.rabbitoutbox.text;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.runtime.Backoff;
import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.validation.Problems;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Times at their extremes. */
class DurationsTest {
    private static final Duration FOREVER = ChronoUnit.FOREVER.getDuration();

    @Test
    void aRungsNameSaysItsDelayExactly() {
        Map<String, Long> units = Map.of("ms", 1L, "s", 1000L, "m", 60_000L, "h", 3_600_000L, "d", 86_400_000L);
        List<Long> factors = units.values().stream().sorted().toList();
        Random random = new Random(1);
        for (int n = 0; n < 5000; n++) {
            long millis = random.nextInt(3650) * factors.get(random.nextInt(factors.size()));

            String name = Text.of(ofMillis(millis));

            assertThat(Long.parseLong(name.replaceAll("\\D", "")) * units.get(name.replaceAll("\\d", "")))
                    .isEqualTo(millis);
        }
    }

    @Test
    void noTimeOverflowsANameADeadlineOrACheck() {
        Random random = new Random(2);
        for (int n = 0; n < 5000; n++) {
            Duration time = n < 2 ? ofSeconds(Long.MAX_VALUE + n) : ofSeconds(random.nextLong() >> random.nextInt(56));

            assertThat(Text.of(time)).matches("-?\\d+(ms|s|m|h|d)");
            assertThat(Deadline.after(time).hasPassed()).isEqualTo(time.toSeconds() <= 0);
            assertThat(new Problems("").checkBrokerTime("", time).isEmpty())
                    .isEqualTo(time.toSeconds() > 0 && time.toSeconds() <= 315_360_000);
        }
        assertThat(Deadline.after(FOREVER).hasPassed()).isFalse();
    }

    @Test
    void thePauseOfAnEndlessOutageStaysCappedAndJittered() {
        Backoff backoff = Backoff.forOutage();

        List<Long> pauses = Stream.generate(backoff::nextNanos).limit(1000).toList();

        assertThat(pauses.get(0)).isBetween(40_000_000L, 50_000_000L);
        assertThat(pauses.subList(10, 1000)).allMatch(pause -> pause >= 1_600_000_000L && pause <= 2_000_000_000L);
        assertThat(Set.copyOf(pauses)).hasSizeGreaterThan(900);
    }
}
