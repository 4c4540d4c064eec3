package io.rabbitoutbox.jdbc.contract;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.actions.ActionKind;
import io.rabbitoutbox.actions.ActionLogPort;
import io.rabbitoutbox.actions.Actor;
import io.rabbitoutbox.monitor.RelayInfo;
import io.rabbitoutbox.runtime.HostName;
import io.rabbitoutbox.spi.Layout;
import io.rabbitoutbox.spi.store.ControlStore;
import io.rabbitoutbox.spi.store.ControlStore.Instance;
import io.rabbitoutbox.spi.store.HoldStore;
import io.rabbitoutbox.spi.store.LeaseStore;
import io.rabbitoutbox.spi.store.Received;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Pauses, the record of subscriptions, and waits that are cut short. */
interface ControlContract extends Fixture {
    @Test
    default void pauseKeepsItsFirstAuthorAndTellsNamesApartExactly() {
        assertThat(control().pauses()).isEmpty();
        assertThat(List.of(
                        control().pause("bïlling", Actor.named("Zoë").because("nul \0 and \uD83D\uDC07")),
                        control().pause("bïlling", Actor.named("Max")),
                        control().pause("Bïlling ", Actor.named("Max"))))
                .containsExactly(true, false, true);
        assertThat(leases().view().paused()).isFalse();
        assertThat(List.of(
                        control().resume("Bïlling ", Actor.named("Max")),
                        control().resume("billing", Actor.named("Max"))))
                .containsExactly(true, false);

        assertThat(control().pauses()).singleElement().satisfies(pause -> {
            assertThat(List.of(pause.name(), pause.who())).containsExactly("bïlling", "Zoë");
            assertThat(pause.reason()).endsWith("\uD83D\uDC07");
            assertFromNow(pause.since(), Duration.ZERO);
        });
        control()
                .log(ActionKind.RETIRE, ControlStore.RELAY, ", all", Actor.named("Max"))
                .accept(3);
        assertThat(ports().port(ActionLogPort.class).list(Long.MAX_VALUE, 10))
                .extracting(action -> action.kind() + " " + action.subject() + " " + action.messages())
                .containsExactly(
                        "RETIRE the relay, all 3",
                        "RESUME subscription 'Bïlling ' 0",
                        "PAUSE subscription 'Bïlling ' 0",
                        "PAUSE subscription 'bïlling' 0");
    }

    @Test
    default void relaysHaveHostsAndRolesAndSeeTheirPause() {
        leases().repartition(1);
        for (String name : List.of("a", "b", "c")) {
            leases().heartbeat(new LeaseStore.Member(name, 1, !name.equals("c"), null), SLACK);
        }
        leases().assign(leases().view().partitions().get(0), "a");
        assertThat(monitor().relays())
                .allMatch(relay -> HostName.OWN.equals(relay.host()))
                .extracting(RelayInfo::role)
                .containsExactly(RelayInfo.Role.ACTIVE, RelayInfo.Role.STANDBY, RelayInfo.Role.NO_BROKER);

        control().pause(ControlStore.RELAY, Actor.named("Max"));

        assertThat(leases().view().paused()).isTrue();
        assertThat(monitor().relays().get(0).role()).isEqualTo(RelayInfo.Role.PAUSED);
    }

    @Test
    default void instanceKeepsItsLayoutAndItsBreakersFirstOpening() {
        control().register("a", "bïlling", layout("queue"), SLACK);
        control().register("a", "bïlling", layout("queue"), SLACK);
        control().noteBreaker("a", true);
        Instance open = control().instances().get(0);
        control().noteBreaker("a", true);

        assertThat(open.layout()).isEqualTo(layout("queue"));
        assertThat(List.of(open.subscription(), open.host())).containsExactly("bïlling", HostName.OWN);
        assertFromNow(open.breakerOpenSince(), Duration.ZERO);
        assertThat(control().instances())
                .extracting(Instance::breakerOpenSince)
                .containsExactly(open.breakerOpenSince());
        control().noteBreaker("a", false);
        assertThat(control().instances().get(0).breakerOpenSince()).isNull();
    }

    @ParameterizedTest(name = "{0} instances")
    @ValueSource(ints = {0, 1, 5})
    default void heartbeatRevivesAndEndsInstancesAndOnlyStoppedOnesAreForgotten(int count) {
        ids(count).forEach(id -> control().register(id, id, layout("queue"), SLACK));
        control().heartbeat(ids(count), SLACK.negated());

        assertThat(control().heartbeat(ids(count), SLACK)).isTrue();
        assertThat(control().heartbeat(ids(600), SLACK)).isFalse();
        control().forget(ids(count));
        assertThat(control().instances()).hasSize(count).allMatch(Instance::running);

        control().heartbeat(ids(count), Duration.ZERO);
        control().forget(ids(count));
        assertThat(control().instances()).isEmpty();
    }

    @Test
    default void registerKeepsTheLastStoppedInstanceOfEachOtherLayout() {
        Map<String, String> queues = Map.of("a", "old", "b", "old", "c", "new", "d", "new");
        List.of("a", "b", "c", "d").forEach(id -> control().register(id, "billing", layout(queues.get(id)), SLACK));
        control().register("other", "shipping", layout("new"), SLACK);
        control().heartbeat(List.of("a", "c", "other"), Duration.ZERO);
        update("UPDATE outbox_subscriber SET seen_at = started_at");
        control().heartbeat(List.of("b"), Duration.ZERO);

        control().register("e", "billing", layout("new"), SLACK);

        assertThat(control().instances()).extracting(Instance::id).containsExactlyInAnyOrder("b", "d", "e", "other");
    }

    @Test
    default void makeDueEndsTheWaitOfRetriesButNotOfClaimedOrParkedOnes() {
        for (int n = 0; n < 5; n++) {
            Received message = new Received(message(n), id(n), n == 0 ? null : key(n));
            assertThat(holds().retry(
                                    BILLING, message, new HoldStore.Retry(n == 4 ? Duration.ZERO : SLACK, 1, "failed")))
                    .isTrue();
        }
        holds().park(failure(BILLING, message(5).withOrderingKey(key(5))));
        assertThat(claimDue(BILLING)).hasSize(1);

        assertThat(List.of(
                        control().makeDue("other", null),
                        control().makeDue(BILLING.name(), id(0)),
                        control().makeDue(BILLING.name(), key(1)),
                        control().makeDue(BILLING.name(), null)))
                .containsExactly(0L, 1L, 1L, 2L);
        assertThat(claimDue(BILLING)).hasSize(4).allMatch(claim -> claim.attempts() == 1);
    }

    @ParameterizedTest(name = "{0} holds")
    @ValueSource(ints = {0, 1, 520})
    default void makeDueEndsTheWaitOfTheRelaysHolds(int count) {
        enqueue(count);
        holdEachFreshRow(lease(), SLACK);

        assertThat(control().makeDue(ControlStore.RELAY, id(0))).isEqualTo(Math.min(1, count));
        assertThat(control().makeDue(ControlStore.RELAY, null)).isEqualTo(Math.max(0, count - 1));
        assertThat(timetable().waits()).hasSize(count).allMatch(wait -> wait.nanosLeft() == 0);
    }

    private ControlStore control() {
        return ports().control();
    }

    private Layout layout(String queue) {
        Map<String, Object> headers =
                Map.of("x-match", "all", "int", 1, "long", 1L, "bytes", List.of(new byte[] {0, -1}));
        return new Layout(
                queue,
                true,
                false,
                true,
                List.of(ofMinutes(1), ofMillis(5)),
                List.of(ofMillis(5), ofMinutes(1)),
                List.of(new Layout.Bound("örders", "a.#", Map.of()), new Layout.Bound("headers", "", headers)),
                ofHours(5));
    }
}
