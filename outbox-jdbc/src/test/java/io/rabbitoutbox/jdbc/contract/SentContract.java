package io.rabbitoutbox.jdbc.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.actions.ActionLog;
import io.rabbitoutbox.parking.Correction;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.Parking;
import io.rabbitoutbox.sent.SentFilter;
import io.rabbitoutbox.sent.SentMessage;
import io.rabbitoutbox.sent.SentMessages;
import io.rabbitoutbox.spi.store.RelayStore;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Kept messages, and the purge of all history. */
interface SentContract extends Fixture {
    private SentMessages sent() {
        return SentMessages.of(ports()).by(ALICE);
    }

    @Test
    default void keptMessagesAreResentInOrderAndTheirCopiesAreNot() {
        assertThat(sent().resend(SentFilter.all())).isZero();
        enqueue(MANY, n -> message(n).withOrderingKey(key(n % 3)));
        sendAndKeep(HOUR);
        assertThat(rows("outbox_message")).isZero();

        assertThat(sent().resend(SentFilter.all())).isEqualTo(MANY);

        assertThat(messageIds(fresh(lease()))).isEqualTo(ids(MANY));
        assertThat(ActionLog.of(ports()).list(5))
                .map(action -> action.messages() + " " + action.subject())
                .containsExactly(MANY + " all kept messages; to their exchanges");
        sendAndKeep(HOUR);
        assertThat(rows("outbox_sent_message")).isEqualTo(2 * MANY);
        assertThat(sent().count(SentFilter.all()).count()).isEqualTo(MANY);
    }

    @Test
    default void aKeptMessageIsWholeAndCanBeAddressedToOneQueue() {
        Message message = awkwardMessage(3000);
        enqueue(1, n -> message);
        sendAndKeep(HOUR);
        SentMessage row = sent().list(SentFilter.all(), 5).get(0);
        assertFromNow(row.sentAt(), Duration.ZERO);
        assertSameMessage(sent().message(row.id()).orElseThrow(), message);

        sent().resend(SentFilter.all().withOrderingKey(message.orderingKey()));
        sent().resendTo("audit", SentFilter.all().withMessageId(message.id()));

        List<RelayStore.Row> rows = fresh(lease());
        assertSameMessage(decoded(rows.get(0).content()), message);
        Message copy = decoded(rows.get(1).content());
        assertThat(List.of(copy.exchange(), copy.routingKey(), rows.get(1).orderingKey()))
                .containsExactly("", "audit", message.orderingKey());
        assertThat(((Map<?, ?>) copy.headers().get("outbox-retry")).get("exchange"))
                .isEqualTo("orders");
    }

    @Test
    default void aResendToAMisspeltQueueCanBeMended() {
        enqueue(1);
        sendAndKeep(HOUR);
        sent().resendTo("adit", SentFilter.all());
        List<Long> copy = timetable().outboxIds();
        holdEachFreshRow(lease(), null);

        Parking.of(ports()).replay(ParkedFilter.all(), Correction.none().withRoutingKey("audit"));

        Message mended = decoded(relay().held(copy, 0, ALL).get(0).content());
        assertThat(mended.routingKey()).isEqualTo("audit");
        assertThat(mended.headers()).containsKey("outbox-retry");
    }

    @Test
    default void idsThatHaveStartedAgainAreRaisedAboveTheKeptOnes() {
        enqueue(1);
        sendAndKeep(HOUR);
        update("UPDATE outbox_sent_message SET id = id + 1000");

        assertThatThrownBy(relay()::requireRisingIds).hasMessageContaining("started again");

        enqueue(1, n -> message(1));
        sendAndKeep(HOUR);
        assertKept(SentFilter.all(), 0, 1);
    }

    @Test
    default void eachConditionSelectsItsKeptMessagesAcrossGapsInTheIds() {
        List<Long> ids = enqueue(
                3, n -> n == 2 ? message(2).withDestination("other", "x").withType("paid") : message(n));
        sendAndKeep(HOUR);
        update("UPDATE outbox_sent_message SET sent_at = TIMESTAMP '2001-01-01 00:00:00' WHERE id = " + ids.get(0));
        update("UPDATE outbox_sent_message SET id = id + 1000000 WHERE id = " + ids.get(2));
        Instant then = Instant.now().minus(SLACK);
        SentFilter all = SentFilter.all();

        assertKept(all, 0, 1, 2);
        assertKept(all.since(then), 1, 2);
        assertKept(all.before(then), 0);
        assertKept(all.withOrderingKey(key(1)), 1);
        assertKept(all.withOrderingKey(key(1) + " "));
        assertKept(all.withMessageId(id(2)), 2);
        assertKept(all.withExchange("orders"), 0, 1);
        assertKept(all.withTypes("paid"), 2);
        assertKept(all.withTypes("paid", "created").since(then), 1, 2);
        assertKept(all.upTo(ids.get(1)), 0, 1);
        assertThat(sent().list(all, ids.get(0), 1)).map(SentMessage::messageId).containsExactly(id(1));
        assertThat(sent().count(all).lastId()).isEqualTo(ids.get(2) + 1_000_000);
    }

    @Test
    default void aMessageThatCannotBeKeptIsNotDeleted() {
        enqueue(1);
        update("ALTER TABLE outbox_sent_message ADD CONSTRAINT refuse CHECK (exchange = '')");
        try {
            assertThatThrownBy(() -> sendAndKeep(HOUR)).isInstanceOf(OutboxException.class);
            assertThat(rows("outbox_message")).isOne();
        } finally {
            update("ALTER TABLE outbox_sent_message DROP CONSTRAINT refuse");
        }
    }

    @Test
    default void thePurgeDeletesWhatHasExpiredInEachTableOfTheHistory() {
        enqueue(2);
        sendAndKeep(HOUR);
        park(2).forEach(row -> Parking.of(ports())
                .replay(ParkedFilter.ids(row.id()), Correction.none().withRoutingKey("x")));
        List<String> tables =
                List.of("outbox_action_log", "outbox_message_log", "outbox_original_message", "outbox_sent_message");
        for (String table : tables) {
            update("UPDATE " + table + " SET expires_at = TIMESTAMP '2001-01-01 00:00:00' WHERE "
                    + (table.contains("action")
                            ? "id = " + ActionLog.of(ports()).list(1).get(0).id()
                            : "message_id = 'm-10000'"));
        }

        assertThat(ports().history().purge()).isFalse();

        assertThat(tables).map(this::rows).containsOnly(1L);
    }

    private void assertKept(SentFilter filter, Integer... numbers) {
        assertThat(sent().list(filter, 10))
                .as("%s", filter)
                .map(SentMessage::messageId)
                .isEqualTo(Stream.of(numbers).map(this::id).toList());
        assertThat(sent().count(filter).count()).isEqualTo(numbers.length);
    }
}
