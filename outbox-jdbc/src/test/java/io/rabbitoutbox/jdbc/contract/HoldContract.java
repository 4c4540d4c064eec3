package io.rabbitoutbox.jdbc.contract;

import static java.time.temporal.ChronoUnit.MICROS;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.spi.store.HoldStore;
import io.rabbitoutbox.spi.store.HoldStore.Claimed;
import io.rabbitoutbox.spi.store.HoldStore.Held;
import io.rabbitoutbox.spi.store.HoldStore.Progress;
import io.rabbitoutbox.spi.store.HoldStore.Retry;
import io.rabbitoutbox.spi.store.Received;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A subscription's holds. */
interface HoldContract extends Fixture {
    @NoneOneAndMany
    default void aHoldGivesOutItsMessagesInOrderAndGoesWithTheLast(int count) {
        holdKey(count, Duration.ZERO);

        List<String> read = new ArrayList<>();
        for (List<Claimed> due = claimDue(BILLING); !due.isEmpty(); due = claimDue(BILLING)) {
            List<Held> slice = holds().read(due.get(0));
            assertThat(slice).isNotEmpty();
            slice.forEach(held -> read.add(held.received().id()));
            assertThat(holds().finish(due.get(0), done(slice))).isFalse();
        }

        assertThat(read).isEqualTo(ids(count + 1));
        assertThat(holds().join(BILLING, key(0), List.of(received(message(1))))).isFalse();
        assertThat(rows("outbox_held_message")).isZero();
    }

    @ParameterizedTest(name = "{0} bytes")
    @ValueSource(ints = {0, 256, 3 << 20})
    default void aHoldKeepsEveryPartOfAMessage(int bytes) {
        Message message = awkwardMessage(bytes);

        holds().retry(BILLING, new Received(message, "extracted id", "extracted key"), new Retry(Duration.ZERO, 1, ""));

        Received read = holds().read(claimDue(BILLING).get(0)).get(0).received();
        assertThat(tuple(read.id(), read.key())).isEqualTo(tuple("extracted id", "extracted key"));
        assertSameMessage(read.message(), message);
    }

    @Test
    default void eachMessageWithoutAKeyGetsAHoldOfItsOwnThatCountsItsRequests() {
        for (int n = 0; n < 2; n++) {
            holds().retry(BILLING, new Received(message(n), id(n), null), new Retry(Duration.ZERO, 3, 2, ""));
        }
        holds().retry(BILLING, new Received(message(2), id(2), null), new Retry(Duration.ofDays(3650), 1, 1, ""));

        List<Claimed> due = claimDue(BILLING);

        assertThat(due)
                .extracting(Claimed::key, Claimed::attempts, Claimed::requested)
                .containsExactly(tuple(null, 3, 2), tuple(null, 3, 2));
        assertThat(due).flatMap(this::heldIds).containsExactlyInAnyOrderElementsOf(ids(2));
        holds().finish(due.get(0), done(holds().read(due.get(0))));
        holds().finish(due.get(1), done(List.of()));
        assertThat(claimDue(BILLING)).extracting(Claimed::requested).containsExactly(2);
    }

    @Test
    default void aRedeliveryOfTheFirstMessageIsNotHeldTwice() {
        holdKey(1, Duration.ZERO);

        holds().retry(BILLING, received(message(0)), new Retry(HOUR, 5, "again"));

        assertThat(holds().park(failure(BILLING, message(0)))).isFalse();
        assertThat(heldIds(claimDue(BILLING).get(0))).isEqualTo(ids(2));
    }

    @Test
    default void theRetryOfAMessageWithoutAKeyThatHasBeenHandledSinceIsADuplicate() throws Exception {
        handle(BILLING, ids(1), List.of());

        holds().retry(BILLING, new Received(message(0), id(0), null), new Retry(Duration.ZERO, 1, 1, ""));

        assertThat(claimDue(BILLING)).flatMap(this::heldIds).isEqualTo(ids(1));
        assertThat(handle(BILLING, ids(1), List.of()).isHandled(id(0))).isTrue();
    }

    @Test
    default void aMessageThatHasBeenHandledSinceHoldsNothing() throws Exception {
        handle(BILLING, ids(1), List.of());

        holds().retry(BILLING, received(message(0)), new Retry(Duration.ZERO, 1, ""));

        assertThat(holds().park(failure(BILLING, message(0)))).isFalse();
        assertThat(monitor().heldKeys(null, ALL).items()).isEmpty();
        assertThat(parked()).isEmpty();
    }

    @Test
    default void aHoldIsNotClaimedBeforeItsTimeNorByAnotherSubscription() {
        assertThat(nextDue(null)).isEmpty();
        holdKey(0, HOUR);
        holds().retry(SHIPPING, received(message(1)), new Retry(Duration.ZERO, 1, ""));

        HoldStore.NextDue next = requireNonNull(nextDue(null).get(BILLING.name()));

        assertFromNow(next.dueAt(), HOUR);
        assertFromNow(next.now(), Duration.ZERO);
        assertThat(nextDue(next.dueAt())).hasSize(1);
        assertThat(nextDue(next.dueAt().plus(1, MICROS))).isEmpty();
        assertThat(claimDue(BILLING)).isEmpty();
    }

    @Test
    default void oneCallFindsTheNextHoldOfEachOfManySubscriptions() {
        holdKey(0, HOUR);
        holds().retry(SHIPPING, received(message(1)), new Retry(HOUR, 1, ""));
        holds().retry(SHIPPING, received(message(2).withOrderingKey("other")), new Retry(Duration.ZERO, 1, ""));
        List<String> names = new ArrayList<>(ids(300));
        names.addAll(List.of(SHIPPING.name(), BILLING.name(), SHIPPING.name()));

        Map<String, HoldStore.NextDue> next = holds().nextDue(names, null);

        assertThat(next).containsOnlyKeys(BILLING.name(), SHIPPING.name());
        assertFromNow(requireNonNull(next.get(BILLING.name())).dueAt(), HOUR);
        assertFromNow(requireNonNull(next.get(SHIPPING.name())).dueAt(), Duration.ZERO);
        assertThat(holds().nextDue(List.of(), null)).isEmpty();
    }

    @NoneOneAndMany
    default void claimsHideHoldsUntilTheyRunOutAndThenAreSuspect(int count) {
        park(count);
        replayAll();

        List<Claimed> claims = new ArrayList<>(holds().claim(BILLING, Instant.EPOCH, 10, HOUR));
        assertThat(claims).hasSize(Math.min(count, 10));
        claims.addAll(claimDue(BILLING));
        assertThat(claims).hasSize(count).noneMatch(Claimed::suspect);
        assertThat(claimDue(BILLING)).isEmpty();

        holds().renew(claims, SLACK.negated());
        assertThat(claimDue(BILLING)).hasSize(count).allMatch(Claimed::suspect);
    }

    @Test
    default void aClaimThatWasTakenOverReadsAndChangesNothing() {
        holdKey(1, Duration.ZERO);
        Claimed stale =
                holds().claim(BILLING, Instant.EPOCH, 1, SLACK.negated()).get(0);
        List<Held> slice = holds().read(stale);
        Claimed current = claimDue(BILLING).get(0);

        holds().renew(List.of(stale), SLACK.negated());
        holds().finish(stale, done(slice));

        assertThat(holds().read(stale)).isEmpty();
        assertThat(claimDue(BILLING)).isEmpty();
        assertThat(heldIds(current)).isEqualTo(ids(2));
    }

    @Test
    default void finishChargesARetryToTheMessageThatFailed() {
        holdKey(2, Duration.ZERO);
        Claimed claim = claimDue(BILLING).get(0);
        List<Held> slice = holds().read(claim);
        assertThat(tuple(claim.key(), claim.headId(), claim.attempts()))
                .isEqualTo(tuple(key(0), slice.get(0).id(), 1));

        holds().finish(
                        claim,
                        new Progress(
                                List.of(slice.get(0).id()), slice.get(1), new Retry(Duration.ZERO, 4, "again"), null));

        Claimed next = claimDue(BILLING).get(0);
        assertThat(tuple(next.headId(), next.attempts(), next.suspect()))
                .isEqualTo(tuple(slice.get(1).id(), 4, false));
        assertThat(heldIds(next)).containsExactly(id(1), id(2));
    }

    @NoneOneAndMany
    default void finishParksTheFirstMessageAndItsReplayGoesFirstAgain(int count) {
        holdKey(count, Duration.ZERO);
        Claimed claim = claimDue(BILLING).get(0);
        Held head = holds().read(claim).get(0);

        assertThat(holds().finish(claim, new Progress(List.of(), head, null, failure(BILLING, message(0)))))
                .isTrue();

        assertThat(nextDue(null)).isEmpty();
        assertThat(parked())
                .map(ParkedMessage::messageId, ParkedMessage::holdsKey)
                .containsExactly(tuple(id(0), true));
        assertThat(replayAll()).isOne();
        assertThat(first(3, heldIds(claimDue(BILLING).get(0)))).isEqualTo(first(3, ids(count + 1)));
    }

    @Test
    default void aReplayedMessageWithoutAHeldKeyIsParkedAgainWithoutOne() {
        park(1);
        replayAll();
        Claimed claim = claimDue(BILLING).get(0);

        assertThat(holds().finish(
                                claim,
                                new Progress(
                                        List.of(), holds().read(claim).get(0), null, failure(BILLING, message(0)))))
                .isTrue();

        assertThat(parked()).map(ParkedMessage::holdsKey).containsExactly(false);
        assertThat(rows("outbox_subscription_hold")).isZero();
    }

    private Map<String, HoldStore.NextDue> nextDue(@Nullable Instant from) {
        return holds().nextDue(List.of(BILLING.name()), from);
    }

    private Progress done(List<Held> slice) {
        return new Progress(slice.stream().map(Held::id).toList(), null, null, null);
    }
}
