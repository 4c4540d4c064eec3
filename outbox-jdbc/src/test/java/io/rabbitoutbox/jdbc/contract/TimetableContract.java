package io.rabbitoutbox.jdbc.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.jdbc.admin.Timetable.Kind;
import io.rabbitoutbox.jdbc.admin.Timetable.Wait;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What the test kit sees and moves. */
interface TimetableContract extends Fixture {
    @NoneOneAndMany
    default void waitsHasEveryRowWithADueTime(int count) {
        enqueue(count);
        holdEachFreshRow(lease(), HOUR);
        enqueue(count + 1, n -> n < count ? message(n).withDelay(HOUR) : message(n));
        holdKey(0, HOUR);

        List<Wait> waits = timetable().waits();

        assertThat(Stream.of(Kind.values())
                        .map(kind -> waits.stream()
                                .filter(wait -> wait.kind() == kind)
                                .count()))
                .containsExactly((long) count, (long) count, 1L);
        waits.forEach(wait -> assertFromNow(wait.dueAt(), HOUR));
        assertFromNow(waits.get(0).now(), Duration.ZERO);
    }

    @Test
    default void moveChangesTheDueTimeOfOneRowOfEachKind() {
        enqueue(1);
        holdEachFreshRow(lease(), HOUR);
        enqueue(2, n -> message(n).withDelay(HOUR));
        holdKey(0, HOUR);
        Instant time = Instant.parse("2031-03-30T01:30:00.000001Z");

        int moved = 0;
        for (Wait wait : timetable().waits()) {
            timetable().move(wait, time);
            assertThat(timetable().waits()).filteredOn(Wait::dueAt, time).hasSize(++moved);
        }

        assertThat(moved).isEqualTo(4);
    }

    @Test
    default void clearLeavesNothingThatWaits() {
        enqueue(1);
        holdEachFreshRow(lease(), HOUR);
        enqueue(1, n -> message(n).withDelay(HOUR));
        holdKey(0, HOUR);

        timetable().clear();

        assertThat(timetable().waits()).isEmpty();
        assertThat(timetable().outboxIds()).isEmpty();
    }
}
