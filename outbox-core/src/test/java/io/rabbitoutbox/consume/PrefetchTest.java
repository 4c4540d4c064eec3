package io.rabbitoutbox.consume;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PrefetchTest {
    private final Prefetch prefetch = new Prefetch(100);

    @Test
    void aMessageLargerThanTheLimitIsTakenAlone() {
        assertThat(prefetch.accepts(5000, 0, 0, 1000)).isTrue();
        assertThat(prefetch.accepts(5000, 5000, 1, 1000)).isFalse();
        assertThat(prefetch.count()).isEqualTo(1);
    }

    @Test
    void theCountFallsToWhatFitsAndReturnsAfterManySmallMessages() {
        assertThat(prefetch.accepts(300, 900, 3, 1000)).isFalse();
        assertThat(prefetch.count()).isEqualTo(3);

        assertThat(takenInARow(5, 1000)).isEqualTo(1999);
        assertThat(prefetch.count()).isEqualTo(100);
        assertThat(takenInARow(5, 1000)).isEqualTo(5000);
    }

    @Test
    void theCountRisesAgainWhenOtherConsumersLeaveRoom() {
        assertThat(prefetch.accepts(300, 900, 3, 1000)).isFalse();
        assertThat(takenInARow(300, 1000)).isEqualTo(5000);

        assertThat(takenInARow(300, 12_000)).isLessThan(2000);
        assertThat(prefetch.count()).isEqualTo(20);
    }

    @Test
    void aFixedCountStaysWhenMessagesAreRefusedForTheirSize() {
        Prefetch fixed = Prefetch.fixed(100);
        assertThat(fixed.accepts(300, 900, 3, 1000)).isFalse();
        assertThat(fixed.count()).isEqualTo(100);
    }

    private long takenInARow(int bytes, int limit) {
        return IntStream.range(0, 5000)
                .takeWhile(i -> prefetch.accepts(bytes, 0, 0, limit))
                .count();
    }
}
