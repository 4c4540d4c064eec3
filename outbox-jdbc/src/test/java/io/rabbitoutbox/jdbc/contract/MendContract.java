package io.rabbitoutbox.jdbc.contract;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.actions.ActionLog;
import io.rabbitoutbox.actions.LoggedAction;
import io.rabbitoutbox.parking.Correction;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.Parking;
import io.rabbitoutbox.sent.SentFilter;
import io.rabbitoutbox.sent.SentMessage;
import io.rabbitoutbox.sent.SentMessages;
import io.rabbitoutbox.spi.Outgoing;
import io.rabbitoutbox.spi.store.HoldStore;
import io.rabbitoutbox.spi.store.Lease;
import io.rabbitoutbox.spi.store.Parked;
import io.rabbitoutbox.spi.store.Received;
import io.rabbitoutbox.spi.store.RelayStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Replaying with a correction. */
interface MendContract extends Fixture {
    byte[] MENDED = "mended".getBytes(UTF_8);
    Correction NEW_PAYLOAD = Correction.none().withPayload(MENDED);

    private Parking operator() {
        return Parking.of(ports()).by(ALICE);
    }

    @Test
    default void aGroupOfCapturedMessagesIsMendedInOrderAsOneAction() {
        assertThat(operator().replay(ParkedFilter.all(), NEW_PAYLOAD).count()).isZero();
        parking()
                .park(times(
                        MANY, n -> new Parked(null, received(message(n).withUserId("u")), ParkCause.CAPTURED, 0, "")));
        long last = parking().lastId();

        operator()
                .replay(
                        ParkedFilter.all(),
                        Correction.none().withExchange("right").withHeader("pin", "1234"));

        List<RelayStore.Row> rows = fresh(lease());
        assertThat(messageIds(rows)).isEqualTo(ids(MANY));
        assertSameMessage(
                decoded(rows.get(0).content()),
                message(0).withDestination("right", "created").withHeader("pin", "1234"));
        assertSameMessage(
                operator().original(last).orElseThrow(), message(MANY - 1).withUserId("u"));
        assertThat(ActionLog.of(ports()).list(5))
                .map(action -> action.messages() + " " + action.subject())
                .containsExactly(MANY + " all parked messages; changed: exchange to 'right', header 'pin'");
        assertThat(parked()).isEmpty();
    }

    @Test
    default void aRelaysMendedMessageGoesBackIntoItsHoldUnderItsOldId() {
        List<Long> ids = enqueue(1);
        holdEachFreshRow(lease(), null);

        operator().replay(ParkedFilter.all(), Correction.none().withRoutingKey("right"));

        List<RelayStore.Row> held = relay().held(ids, 0, ALL);
        assertThat(held).map(RelayStore.Row::id).isEqualTo(ids);
        assertSameMessage(decoded(held.get(0).content()), message(0).withDestination("orders", "right"));
        assertThat(relay().holds(lease(), RelayStore.READY_LANE, null, ALL)).hasSize(1);
    }

    @Test
    default void aMendedMessageKeepsItsRungUnlessItsExchangeChanges() {
        commit(connection -> {
            ports().outbox().insert(connection, times(2, n -> new Outgoing(message(n), HOUR)));
            return true;
        });
        Lease lease = lease();
        record(
                lease,
                changes -> fresh(lease)
                        .forEach(row -> changes.parked()
                                .add(new RelayStore.Park(row.id(), RelayStore.NO_HOLD, ParkCause.REJECTED, 1, ""))));

        operator().replay(ParkedFilter.all().withMessageId(id(0)), NEW_PAYLOAD);
        operator().replay(ParkedFilter.all(), Correction.none().withExchange("other"));

        assertThat(fresh(lease)).map(row -> row.content().decode(100).rung()).containsExactly(HOUR, null);
    }

    @Test
    default void aSubscriptionsMendedMessageKeepsAllElseAndStaysAheadOfItsKey() {
        Message message = awkwardMessage(10);
        byte[] large = awkwardMessage(1_100_000).payload();
        holds().park(failure(BILLING, message));
        holds().join(BILLING, message.orderingKey(), List.of(received(message(1))));
        long row = parking().lastId();

        operator().replay(ParkedFilter.ids(row), Correction.none().withPayloadFrom(old -> large));

        HoldStore.Claimed hold = claimDue(BILLING).get(0);
        assertThat(heldIds(hold)).containsExactly(message.id(), id(1));
        assertSameMessage(holds().read(hold).get(0).received().message(), message.withPayload(large));
        assertSameMessage(operator().original(row).orElseThrow(), message);
    }

    @Test
    default void aMendGivesAnIdOnlyToAMessageThatIsKnownByNone() {
        // A CloudEvent is known by its attributes only as long as it has no message_id.
        Received event = new Received(message(0).withId(null), "source event-1", null);
        Received damaged = new Received(message(1).withId("\ufffd"), null, null);
        List<Parked> failures = List.of(
                new Parked(BILLING, event, ParkCause.EXHAUSTED, 2, ""),
                new Parked(BILLING, damaged, ParkCause.NO_ID, 0, ""));
        parking().park(failures);

        operator().replay(ParkedFilter.all(), NEW_PAYLOAD);

        List<Received> held = claimDue(BILLING).stream()
                .sorted(Comparator.comparingLong(hold -> -hold.id()))
                .map(hold -> holds().read(hold).get(0).received())
                .toList();
        assertThat(held.get(0).message().id()).isNull();
        assertThat(held.get(0).id()).isEqualTo(event.id());
        assertThat(held.get(1).message().id()).isEqualTo(held.get(1).id()).matches("[0-9a-f-]+");

        parking().park(failures.subList(0, 1));
        operator().discard(ParkedFilter.all());
        assertThat(rows("outbox_original_message")).isOne();
    }

    @Test
    default void aResendHasACapturedMessageOnlyAsItWasMended() {
        Message misspelt = message(0).withDestination("orders", "craeted");
        enqueue(2, n -> n == 0 ? misspelt : message(n));
        sendAndKeep(HOUR);
        parking()
                .park(List.of(
                        new Parked(null, received(misspelt), ParkCause.CAPTURED, 0, ""), failure(BILLING, message(1))));

        operator().replay(ParkedFilter.all(), Correction.none().withRoutingKey("created"));
        sendAndKeep(HOUR);

        assertThat(SentMessages.of(ports()).list(SentFilter.all(), 5))
                .map(kept -> kept.messageId() + " " + kept.routingKey())
                .containsExactly("m-10001 created", "m-10000 created");
    }

    @Test
    default void aDiscardOfARowWithoutAnIdLeavesTheOthersThatHaveNone() {
        enqueue(1);
        update("UPDATE outbox_message SET message_id = ''");
        sendAndKeep(HOUR);
        enqueue(1);
        update("UPDATE outbox_message SET message_id = ''");
        holdEachFreshRow(lease(), null);

        assertThat(operator().discard(ParkedFilter.all())).isOne();

        assertThat(rows("outbox_sent_message")).isOne();
    }

    @Test
    default void aCorrectionThatCouldNotBeEnqueuedChangesNothing() {
        enqueue(1);
        update("UPDATE outbox_message SET headers = '{broken'");
        Lease lease = lease();
        long row = fresh(lease).get(0).id();
        record(
                lease,
                changes ->
                        changes.parked().add(new RelayStore.Park(row, RelayStore.NO_HOLD, ParkCause.INVALID, 0, "")));
        Correction readable = Correction.none().withoutHeader("outbox-invalid-headers");

        assertThatThrownBy(() -> operator().replay(ParkedFilter.all(), NEW_PAYLOAD))
                .hasMessageContaining("remove the header outbox-invalid-headers");
        assertThatThrownBy(() -> operator().replay(ParkedFilter.all(), readable.withRoutingKey("k".repeat(256))))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageStartingWith("Parked message " + parking().lastId() + " was not mended: routingKey");
        assertThat(ActionLog.of(ports()).list(5)).map(LoggedAction::kind).isEmpty();

        assertThat(operator().replay(ParkedFilter.all(), readable).count()).isOne();
        assertThat(messageIds(fresh(lease))).containsExactly(id(0));
    }

    @Test
    default void aMendOfAMessageOlderThanItsInboxNeedsForce() {
        park(1);
        update("UPDATE outbox_parked SET parked_at = TIMESTAMP '2001-01-01 00:00:00'");

        assertThat(operator().replay(ParkedFilter.all(), NEW_PAYLOAD).tooOld()).isOne();
        assertThat(rows("outbox_original_message")).isZero();
        assertThat(operator().forceReplay(ParkedFilter.all(), NEW_PAYLOAD).count())
                .isOne();
    }

    @Test
    default void aCorrectionThatMakesPayloadsLargerMakesBatchesSmaller() {
        park(3);
        // Messages that are too old are corrected but not written, which keeps this quick.
        update("UPDATE outbox_parked SET parked_at = TIMESTAMP '2001-01-01 00:00:00'");
        List<Long> batches = new ArrayList<>();
        Correction larger = Correction.none().withPayload(new byte[3 << 20]);

        assertThat(operator()
                        .withProgress(batches::add)
                        .replay(ParkedFilter.all(), larger)
                        .tooOld())
                .isEqualTo(3);

        assertThat(batches).hasSize(2);
    }

    @Test
    default void aDiscardRemovesEveryCopyAndErrorOfItsMessageAndNoOther() {
        String other = awkwardMessage(10).id() + " ";
        List<Message> messages = List.of(awkwardMessage(10), message(1).withId(other));
        enqueue(2, messages::get);
        sendAndKeep(HOUR);
        // The subscription knows them by ids of its own.
        List<Parked> failures = times(
                2,
                n -> new Parked(
                        BILLING,
                        new Received(messages.get(n), "order-" + n, null),
                        ParkCause.EXHAUSTED,
                        2,
                        "card 4111"));
        failures.forEach(parked -> ports().history()
                .recordFailure(BILLING, parked.received(), new HoldStore.Retry(Duration.ZERO, 1, 0, "card 4111")));
        parking().park(failures);
        long second = parking().lastId();
        operator().replay(ParkedFilter.all(), NEW_PAYLOAD);
        parking().park(failures);

        operator().discard(ParkedFilter.all().withMessageId("order-0"));

        assertThat(SentMessages.of(ports()).list(SentFilter.all(), 5))
                .map(SentMessage::messageId)
                .containsExactly(other);
        assertThat(rows("outbox_original_message")).isOne();
        assertThat(operator().original(second)).isPresent();
        assertThat(rows("outbox_message_log WHERE error IS NOT NULL"))
                .isEqualTo(rows("outbox_message_log WHERE message_id = 'order-1'"))
                .isEqualTo(2);
    }
}
