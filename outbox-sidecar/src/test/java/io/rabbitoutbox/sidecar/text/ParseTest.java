package io.rabbitoutbox.sidecar.text;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.text.Text;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Seeded properties of the times in settings and filters. */
class ParseTest {
    private final Random random = new Random(1);

    @Test
    void everyDelayThatTheLibraryPrintsIsReadBack() {
        List<Duration> units = List.of(ofMillis(1), ofSeconds(1), ofMinutes(1), ofHours(1), ofDays(1));
        for (int n = 0; n < 5000; n++) {
            Duration delay = units.get(random.nextInt(units.size())).multipliedBy(1 + random.nextInt(3650));

            assertThat(Parse.delay(" " + Text.of(delay) + "\r\n")).isEqualTo(delay);
            assertThat(Parse.text(delay)).isEqualTo(Text.of(delay));
        }
    }

    @Test
    void anyOtherTextIsADelayInRangeOrIsRefusedInOneLine() {
        List<String> pieces =
                List.of("0", "7", "999999999", "-", "+", ".", ",", " ", "\n", "ms", "s", "d", "PT", "e", "\u0663");
        int read = 0;
        for (int n = 0; n < 20_000; n++) {
            String text = random.ints(random.nextInt(5), 0, pieces.size())
                    .mapToObj(pieces::get)
                    .collect(Collectors.joining());
            try {
                assertThat(Parse.delay(text)).isBetween(ofMillis(1), ofDays(3650));
                assertThat(text).doesNotContain("-", ".", ",");
                read++;
            } catch (IllegalArgumentException e) {
                assertThat(e)
                        .isExactlyInstanceOf(IllegalArgumentException.class)
                        .hasMessageMatching("'.*' is not .*");
            }
        }
        assertThat(read).isGreaterThan(50);
    }
}
