package io.rabbitoutbox.relay;

import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.spi.Lease;
import io.rabbitoutbox.spi.RelayStore;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class FreshScanTest {
    private final List<List<RelayStore.Range>> asked = new ArrayList<>();
    private long clock;
    private final ModelOutbox store = new ModelOutbox(() -> clock, () -> {}, true) {
        @Override
        public List<Row> fresh(Lease lease, List<Range> ranges, List<Long> skipped, int limit) {
            asked.add(ranges);
            return super.fresh(lease, ranges, skipped, limit);
        }
    };
    private final FreshScan scan = new FreshScan(store, new Lease("relay", 1, Map.of(0, 0L)), () -> clock);

    @Test
    void readsCoverAGapOnlyWhileItsWriterIsOpen() {
        store.openWriters.add("has drawn id 2");
        Stream.of(1L, 3L, 4L)
                .forEach(id -> store.rows.put(id, new ModelOutbox.Stored(id, Message.to("", "", new byte[0]), false)));
        assertThat(scan.next().rows()).hasSize(3);

        assertThat(rangesAfterASecond())
                .containsExactly(new RelayStore.Range(2, 2), new RelayStore.Range(5, Long.MAX_VALUE));
        store.openWriters.clear();
        rangesAfterASecond();

        assertThat(rangesAfterASecond()).containsExactly(new RelayStore.Range(5, Long.MAX_VALUE));
    }

    private List<RelayStore.Range> rangesAfterASecond() {
        clock += TimeUnit.SECONDS.toNanos(1);
        assertThat(scan.next().rows()).isEmpty();
        return asked.get(asked.size() - 1);
    }
}
