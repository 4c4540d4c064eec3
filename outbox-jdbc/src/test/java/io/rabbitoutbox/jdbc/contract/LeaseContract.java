package io.rabbitoutbox.jdbc.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.spi.store.LeaseStore.Member;
import io.rabbitoutbox.spi.store.LeaseStore.Partition;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Heartbeats and partitions. */
interface LeaseContract extends Fixture {
    @ParameterizedTest(name = "{0} relays")
    @ValueSource(ints = {0, 1, 40})
    default void viewHasTheLatestHeartbeatOfEachLivingRelay(int count) {
        List<Member> living = times(count, n -> new Member(id(n), 4, n % 2 == 0, n % 2 == 0 ? "broker " + n : null));
        leases().heartbeat(new Member("dead", 4, true, null), SLACK.negated());
        leases().heartbeat(new Member("gone", 4, true, null), SLACK);
        for (Member member : living) {
            leases().heartbeat(new Member(member.name(), 4, !member.connected(), "earlier"), SLACK.negated());
            leases().heartbeat(member, SLACK);
        }

        leases().leave("gone");

        assertThat(leases().view().members()).isEqualTo(living);
    }

    @Test
    default void leaveAlsoForgetsRelaysThatDiedLongAgo() {
        leases().heartbeat(new Member("lately", 1, true, null), SLACK.negated());
        leases().heartbeat(new Member("long ago", 1, true, null), Duration.ofDays(-1));

        leases().leave("unknown");

        assertThat(rows("outbox_relay")).isOne();
    }

    @NoneOneAndMany
    default void repartitionLeavesUnownedPartitionsWithHigherEpochs(int count) {
        long before = lease(2, 0).epochs().get(0);

        leases().repartition(count);

        List<Partition> partitions = leases().view().partitions();
        assertThat(partitions.stream().map(Partition::number).toList()).isEqualTo(times(count, n -> n));
        assertThat(partitions).allMatch(partition -> partition.owner() == null && partition.epoch() > before);
    }

    @Test
    default void assignSucceedsOnceForEachEpoch() {
        leases().repartition(2);
        List<Partition> start = leases().view().partitions();
        long epoch = start.get(1).epoch();

        assertThat(List.of(leases().assign(start.get(1), "a"), leases().assign(start.get(1), "b")))
                .containsExactly(true, false);
        leases().repartition(2);
        assertThat(leases().view().partitions()).containsExactly(start.get(0), new Partition(1, "a", epoch + 1));
        assertThat(leases().assign(new Partition(1, "a", epoch + 1), null)).isTrue();
        assertThat(leases().view().partitions()).containsExactly(start.get(0), new Partition(1, null, epoch + 2));
    }
}
