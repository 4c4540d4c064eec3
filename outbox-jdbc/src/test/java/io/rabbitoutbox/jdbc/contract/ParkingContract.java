package io.rabbitoutbox.jdbc.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.parking.Conditions;
import io.rabbitoutbox.parking.Conditions.Field;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedGroup;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.parking.ParkingPort.Batch;
import io.rabbitoutbox.parking.ParkingPort.Remaining;
import io.rabbitoutbox.spi.store.Lease;
import io.rabbitoutbox.spi.store.Parked;
import io.rabbitoutbox.spi.store.RelayStore;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The parking table. */
interface ParkingContract extends Fixture {
    @NoneOneAndMany
    default void parkAddsWhatIsNeitherParkedNorHandled(int count) throws Exception {
        park(count);
        handle(BILLING, List.of(id(count)), List.of());

        List<Parked> added = parking().park(times(count + 2, n -> failure(BILLING, message(n))));

        assertThat(added).map(parked -> parked.received().id()).containsExactly(id(count + 1));
        assertThat(parking().count(ANY)).isEqualTo(count + 1);
        assertSet(unhandled(BILLING, ids(count)), ids(count));
    }

    @NoneOneAndMany
    default void listPagesInTheOrderOfParking(int count) {
        List<ParkedMessage> all = park(count);

        assertThat(all.stream().map(ParkedMessage::messageId).toList()).isEqualTo(ids(count));
        assertThat(parking().count(ANY)).isEqualTo(count);
        assertThat(parking().lastId())
                .isEqualTo(count == 0 ? 0 : all.get(count - 1).id());
        assertThat(parking().list(ANY, count == 0 ? 0 : all.get(0).id(), 5))
                .isEqualTo(first(5, all.stream().skip(1).toList()));
    }

    @ParameterizedTest(name = "{0} bytes")
    @ValueSource(ints = {0, 256, 3 << 20})
    default void aParkedRowKeepsEveryPartOfItsMessageAndFailure(int bytes) {
        Message message = awkwardMessage(bytes);
        Parked failure = failure(BILLING, message);

        parking().park(List.of(failure));

        ParkedMessage row = parked().get(0);
        assertThat(tuple(row.cause(), row.subscription(), row.attempts(), row.error(), row.holdsKey()))
                .isEqualTo(tuple(ParkCause.EXHAUSTED, "billing", 3, failure.error(), false));
        assertThat(tuple(row.messageId(), row.exchange(), row.routingKey(), row.orderingKey(), row.payloadBytes()))
                .isEqualTo(tuple(message.id(), "orders", message.routingKey(), message.orderingKey(), (long) bytes));
        assertFromNow(row.parkedAt(), Duration.ZERO);
        assertSameMessage(parking().message(row.id()).orElseThrow(), message);
        assertThat(parking().message(row.id() + 1)).isEmpty();
    }

    @NoneOneAndMany
    default void eachConditionSelectsItsRows(int count) {
        List<Long> rows = park(count).stream().map(ParkedMessage::id).toList();
        Message other =
                Message.to("Orders", "created ", new byte[0]).withId("M-10000").withOrderingKey(key(0) + " ");
        parking().park(List.of(new Parked(SHIPPING, received(other), ParkCause.PERMANENT, 1, "100% broken")));
        int one = Math.min(count, 1);

        assertMatches(Field.IDS, inLongList(rows), count);
        assertMatches(Field.UP_TO, parking().lastId() - 1, count);
        assertMatches(Field.CAUSE, ParkCause.EXHAUSTED, count);
        assertMatches(Field.SUBSCRIPTION, "billing", count);
        assertMatches(Field.EXCHANGE, "orders", count);
        assertMatches(Field.ROUTING_KEY, "created", count);
        assertMatches(Field.MESSAGE_ID, id(0), one);
        assertMatches(Field.ORDERING_KEY, key(0), one);
        assertMatches(Field.ERROR, "IS UNKNOWN", count);
        assertMatches(Field.ERROR, "%", 1);
        assertMatches(Field.ERROR_PATTERN, "Order m# is unknown", count);
        assertMatches(Field.OLDER_THAN, SLACK, 0);
        assertMatches(Field.OLDER_THAN, Duration.ZERO, count + 1);
        assertMatches(Field.NEWER_THAN, SLACK, count + 1);
        assertMatches(Field.NEWER_THAN, Duration.ZERO, 0);
    }

    @Test
    default void aTextIsFoundInErrorsNamesHeadersAndPayloads() {
        Message message = Message.to(
                        "Orders", "Refund", new byte[] {(byte) 0xff, 0, 'G', 'r', (byte) 0xc3, (byte) 0xbc, 'n'})
                .withId("id-7")
                .withOrderingKey("Jörg")
                .withHeader("tenant", "ACME");
        parking().park(List.of(failure(BILLING, message)));

        for (String text : List.of("IS UNKNOWN", "orders", "refund", "acme", "bill", "Jörg", "Grün")) {
            assertMatches(Field.TEXT, text, 1);
        }
        assertMatches(Field.TEXT, "grün", 0);
        assertMatches(Field.TEXT, "%", 0);
    }

    @NoneOneAndMany
    default void groupsJoinErrorsThatDifferInNumbersAndPutTheLargestFirst(int count) {
        assertThat(parking().groups(ANY, 10)).isEmpty();
        parking().park(List.of(new Parked(null, received(message(0)), ParkCause.CAPTURED, 0, "no binding\nmore")));
        long captured = parking().lastId();
        park(count + 2);

        List<ParkedGroup> groups = parking().groups(ANY, 10);

        assertThat(groups)
                .map(
                        ParkedGroup::cause,
                        ParkedGroup::subscription,
                        ParkedGroup::exchange,
                        ParkedGroup::pattern,
                        ParkedGroup::example,
                        ParkedGroup::count,
                        ParkedGroup::lastId)
                .containsExactly(
                        tuple(
                                ParkCause.EXHAUSTED,
                                "billing",
                                "orders",
                                "Order m# is unknown",
                                "Order m-10000 is unknown",
                                count + 2L,
                                parking().lastId()),
                        tuple(ParkCause.CAPTURED, null, "orders", "no binding", "no binding", 1L, captured));
        assertFromNow(groups.get(0).lastParkedAt(), Duration.ZERO);
        assertThat(parking().groups(ANY, 1)).isEqualTo(first(1, groups));
    }

    @NoneOneAndMany
    default void replayPutsCapturedMessagesInTheOutboxInOrder(int count) {
        parking()
                .park(times(
                        count + 1,
                        n -> new Parked(
                                null,
                                received(message(n).withId(n < count ? id(n) : null)),
                                ParkCause.CAPTURED,
                                0,
                                "")));

        assertThat(replayAll()).isEqualTo(count + 1);

        List<String> sent = messageIds(fresh(lease()));
        assertThat(first(count, sent)).isEqualTo(ids(count));
        assertThat(sent.get(count)).as("the id of a message that had none").isNotBlank();
        assertThat(parked()).isEmpty();
    }

    @NoneOneAndMany
    default void replayPutsARelaysRowsBackInTheirHoldsUnderTheirOldIds(int count) {
        List<Long> ids = enqueue(count);
        Lease lease = lease();
        holdEachFreshRow(lease, null);

        assertThat(replayAll()).isEqualTo(count);

        assertThat(timetable().outboxIds()).isEqualTo(ids);
        assertThat(messageIds(relay().held(ids, 0, ALL))).isEqualTo(ids(count));
        assertThat(relay().holds(lease, RelayStore.READY_LANE, null, ALL))
                .hasSize(count)
                .allMatch(hold -> hold.attempts() == 0);
    }

    @NoneOneAndMany
    default void replaySkipsWhatTheInboxMayHaveForgottenUnlessForced(int count) {
        park(count);
        update("UPDATE outbox_parked SET parked_at = parked_at - INTERVAL '2' DAY");

        assertThat(parking()
                        .replay(new Remaining(ANY, 0, Long.MAX_VALUE, ALICE, 0), false)
                        .skipped())
                .isBetween(Math.min(count, 1), count);
        assertThat(parking().count(ANY)).isEqualTo(count);

        assertThat(inBatches(Long.MAX_VALUE, messages -> parking().replay(messages, true)))
                .isEqualTo(count);
        assertThat(monitor().backlog(ALL).held()).isEqualTo(count);
    }

    @NoneOneAndMany
    default void discardRecordsTheIdsInTheInboxAndStopsAtTheLastId(int count) {
        long spared = park(count + 1).get(count).id();

        assertThat(inBatches(spared - 1, parking()::discard)).isEqualTo(count);

        assertThat(parked()).map(ParkedMessage::id).containsExactly(spared);
        assertSet(unhandled(BILLING, ids(count + 1)), List.of(id(count)));
    }

    @NoneOneAndMany
    default void discardFreesTheKeysOfRelaysAndSubscriptions(int count) {
        enqueue(count);
        Lease lease = lease();
        holdEachFreshRow(lease, null);
        assertThat(holds().park(failure(BILLING, message(0)))).isTrue();
        holds().join(BILLING, key(0), List.of(received(message(1).withOrderingKey(key(0)))));

        assertThat(inBatches(Long.MAX_VALUE, parking()::discard)).isEqualTo(count + 1);

        assertThat(relay().holds(lease, RelayStore.READY_LANE, null, ALL)).hasSize(count);
        assertThat(heldIds(claimDue(BILLING).get(0))).containsExactly(id(1));
    }

    /** The condition is also given to a replay and a discard of an empty range, which use another statement. */
    private void assertMatches(Field field, Object value, int expected) {
        Conditions filter = new Conditions(Map.of(field, value));
        assertThat(parking().count(filter)).as("count by %s", field).isEqualTo(expected);
        assertThat(parking().list(filter, 0, 2)).as("list by %s", field).hasSize(Math.min(expected, 2));
        assertThat(parking().groups(filter, 10).stream()
                        .mapToLong(ParkedGroup::count)
                        .sum())
                .as("groups by %s", field)
                .isEqualTo(expected);
        Remaining none = new Remaining(filter, 0, 0, ALICE, 0);
        assertThat(List.of(parking().replay(none, true), parking().discard(none)))
                .containsOnly(new Batch(0, 0, 0, 0));
    }
}
