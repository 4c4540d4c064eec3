package io.rabbitoutbox.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Message;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class MemoryBudgetTest {
    private final MemoryBudget budget = new MemoryBudget(128_000);

    @Test
    void aHolderThatIsStuckLeavesRoomForTheOthers() {
        MemoryBudget.Share stuck = budget.newShare();
        stuck.add(stuck.limit());

        assertThat(stuck.held()).isEqualTo(96_000);
        assertThat(budget.available()).isEqualTo(24_000);
        stuck.add(100_000);
        assertThat(budget.available()).isEqualTo(1000);
    }

    @Test
    void busyHoldersEndUpWithEqualPartsOfOneBudget() {
        List<MemoryBudget.Share> shares =
                Stream.generate(budget::newShare).limit(5).toList();
        for (int round = 0; round < 100; round++) {
            shares.forEach(share -> share.add(share.limit() - share.held()));
        }

        assertThat(shares).allSatisfy(share -> assertThat(share.held()).isBetween(23_900L, 24_100L));
    }

    @Test
    void aClosedShareGivesAllBackAndIgnoresLateReleases() {
        MemoryBudget.Share share = budget.newShare();
        share.add(50_000);
        share.close();
        share.add(-50_000);

        assertThat(budget.available()).isEqualTo(96_000);
    }

    @Test
    void smallHeadersCountForTheObjectsThatHoldThem() {
        Message plain = Message.to("", "q", new byte[1000]);

        assertThat(HeapSize.of(plain)).isBetween(1000L, 2000L);
        assertThat(HeapSize.of(plain.withHeader("h", Collections.nCopies(240, Map.of("a", 1)))))
                .isGreaterThan(240 * 200);
    }
}
