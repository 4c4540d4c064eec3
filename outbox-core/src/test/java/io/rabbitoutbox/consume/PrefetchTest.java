package io.rabbitoutbox.consume;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PrefetchTest {
    private final Prefetch prefetch = new Prefetch(1, 100, 1000);

    @Test
    void aMessageLargerThanTheBudgetIsTakenAlone() {
        assertThat(prefetch.accepts(5000, 0, 0)).isTrue();
        assertThat(prefetch.accepts(5000, 5000, 1)).isFalse();
        assertThat(prefetch.count()).isEqualTo(1);
    }

    @Test
    void theCountFallsToWhatFitsAndReturnsAfterManySmallMessages() {
        assertThat(prefetch.accepts(300, 900, 3)).isFalse();
        assertThat(prefetch.count()).isEqualTo(3);

        long taken = IntStream.range(0, 5000)
                .takeWhile(i -> prefetch.accepts(10, 0, 0))
                .count();

        assertThat(taken).isEqualTo(1999);
        assertThat(prefetch.count()).isEqualTo(100);
    }

    @Test
    void aFixedCountStaysWhenMessagesAreRefusedForTheirSize() {
        Prefetch fixed = Prefetch.fixed(100);
        assertThat(fixed.accepts(Integer.MAX_VALUE, 1L << 40, 99)).isFalse();
        assertThat(fixed.count()).isEqualTo(100);
    }
}
