package io.rabbitoutbox.enqueue;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Generated ids must not collide between producers. */
class MessageIdsTest {
    @Test
    void idsDifferByRandomBitsRatherThanByTimeOrProcess() {
        List<UUID> ids = Stream.generate(MessageIds::next)
                .limit(10_000)
                .map(UUID::fromString)
                .toList();

        assertThat(ids.stream().map(UUID::getLeastSignificantBits).distinct()).hasSameSizeAs(ids);
        for (int bit = 0; bit < 62; bit++) {
            long mask = 1L << bit;
            assertThat(ids.stream()
                            .filter(id -> (id.getLeastSignificantBits() & mask) != 0)
                            .count())
                    .isBetween(4500L, 5500L);
        }
    }
}
