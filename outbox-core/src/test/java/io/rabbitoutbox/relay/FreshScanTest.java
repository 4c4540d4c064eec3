package io.rabbitoutbox.relay;

import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.relay.scan.FreshScan;
import io.rabbitoutbox.spi.store.Lease;
import io.rabbitoutbox.spi.store.RelayStore;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class FreshScanTest {
    private static final Lease LEASE = new Lease("relay", 1, Map.of(0, 0L), 1);

    private final List<List<RelayStore.Range>> asked = new ArrayList<>();
    private final List<Runnable> background = new ArrayList<>();
    private long clock;
    private final ModelOutbox store = new ModelOutbox(() -> clock, () -> {}, true) {
        @Override
        public List<Row> fresh(Lease lease, List<Range> ranges, List<Long> skipped, int limit) {
            asked.add(ranges);
            return super.fresh(lease, ranges, skipped, limit);
        }
    };
    private final FreshScan scan = new FreshScan(store, LEASE, () -> clock, background::add, () -> {});

    @Test
    void readsCoverAGapOnlyWhileItsWriterIsOpen() {
        store.openWriters.add("has drawn id 101");
        Stream.of(100L, 102L, 130L)
                .forEach(id -> store.rows.put(id, new ModelOutbox.Stored(id, Message.to("", "", new byte[0]), false)));
        assertThat(scan.next(1000).rows()).hasSize(3);

        assertThat(rangesAfterASecond())
                .contains(new RelayStore.Range(101, 101))
                .hasSize(4);
        store.openWriters.clear();
        rangesAfterASecond();

        assertThat(rangesAfterASecond()).containsExactly(new RelayStore.Range(115, Long.MAX_VALUE));
    }

    @Test
    void idsThatStartAgainAreFoundByAReadThatNoPollWaitsFor() {
        store.rows.put(99L, new ModelOutbox.Stored(99, Message.to("", "", new byte[0]), false));
        assertThat(scan.next(1000).rows()).hasSize(1);
        store.rows.clear();
        scan.forget(List.of(99L));
        store.rows.put(1L, new ModelOutbox.Stored(1, Message.to("", "", new byte[0]), false));

        for (int second = 0; second < 20; second++) {
            assertThat(rangesAfterASecond()).containsExactly(new RelayStore.Range(84, Long.MAX_VALUE));
        }
        assertThat(background).hasSize(1).allSatisfy(Runnable::run);

        assertThat(scan.next(1000).rows()).extracting(RelayStore.Row::id).containsExactly(1L);
    }

    @Test
    void theGapsOfAnOldWriterLeaveTheReadsAndItsRowsStillComeBeforeLaterOnes() {
        store.openWriters.add("old");
        LongStream.rangeClosed(1, 100).forEach(n -> commit(2 * n));
        assertThat(scan.next(1000).rows()).hasSize(100);
        rangesAfterASecond();
        rangesAfterASecond();

        assertThat(rangesAfterASecond()).hasSize(1);
        store.openWriters.clear();
        LongStream.of(1, 199, 201).forEach(this::commit);

        assertThat(scan.next(1000).rows()).extracting(RelayStore.Row::id).containsExactly(1L, 199L, 201L);
    }

    @Test
    void aSearchThatStartedBeforeGapsWereReopenedLetsNoRowOvertakeItsKey() {
        store.openWriters.add("old");
        commit(5001);
        assertThat(scan.next(1000).rows()).hasSize(1);
        rangesAfterASecond();
        rangesAfterASecond();
        assertThat(rangesAfterASecond()).hasSize(1);
        store.openWriters.clear();
        LongStream.rangeClosed(1, 5000).forEach(this::commit);
        Message keyed = Message.to("", "", new byte[0]).withOrderingKey("k");
        LongStream.of(4000, 6000).forEach(id -> store.rows.put(id, new ModelOutbox.Stored(id, keyed, false)));
        startSearch();

        assertThat(scan.next(1000).rows()).last().returns(1000L, RelayStore.Row::id);
        background.remove(0).run();

        assertThat(scan.ahead(1000)).isEmpty();
    }

    @Test
    void aRowFoundAheadComesAfterOneOfItsKeyThatHasCommittedInAGap() {
        store.openWriters.add("has drawn id 1");
        commit(2);
        assertThat(scan.next(1000).rows()).hasSize(1);
        Message keyed = Message.to("", "", new byte[0]).withOrderingKey("k");
        LongStream.of(1, 9).forEach(id -> store.rows.put(id, new ModelOutbox.Stored(id, keyed, false)));
        startSearch();
        background.remove(0).run();

        assertThat(scan.ahead(1000)).extracting(RelayStore.Row::id).containsExactly(1L, 9L);
    }

    @Test
    void aSearchFollowsAtOnceOnlyIfTheLastHasBroughtNewRows() {
        commit(1);
        startSearch();
        background.remove(0).run();
        assertThat(scan.ahead(1000)).hasSize(1);

        assertThat(scan.ahead(1000)).isEmpty();
        background.remove(0).run();
        assertThat(scan.ahead(1000)).as("the same row is found, and is taken").isEmpty();
        scan.ahead(1000);

        assertThat(background).isEmpty();
    }

    @Test
    void aDirtyReadThatFailsIsTriedOnceASecondUntilItClosesTheGaps() {
        List<Long> tries = new ArrayList<>();
        ModelOutbox innoDb = new ModelOutbox(() -> clock, () -> {}, false) {
            @Override
            public Optional<DirtyRead> dirtyRead(Lease lease, List<Range> ranges, int limit) {
                tries.add(clock);
                return super.dirtyRead(lease, ranges, limit);
            }
        };
        FreshScan reader = new FreshScan(innoDb, LEASE, () -> clock, background::add, () -> {});
        innoDb.lastId = 100;
        innoDb.rows.put(100L, new ModelOutbox.Stored(100, Message.to("", "", new byte[0]), false));

        for (int tenth = 0; tenth < 100; tenth++) {
            innoDb.allowsDirtyReads = tenth >= 50;
            reader.next(1000);
            clock += TimeUnit.MILLISECONDS.toNanos(100);
        }

        assertThat(tries).as("five fail, and the sixth leaves no gap").hasSize(6);
    }

    private void startSearch() {
        background.clear();
        LongStream.range(0, 1000).forEach(n -> scan.lookAhead().joinedHold("busy"));
        assertThat(scan.ahead(1000)).isEmpty();
        assertThat(background).hasSize(1);
    }

    private void commit(long id) {
        store.rows.put(id, new ModelOutbox.Stored(id, Message.to("", "", new byte[0]), false));
    }

    private List<RelayStore.Range> rangesAfterASecond() {
        clock += TimeUnit.SECONDS.toNanos(1);
        assertThat(scan.next(1000).rows()).isEmpty();
        return asked.get(asked.size() - 1);
    }
}
