package io.rabbitoutbox.jdbc.contract;

import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.lookup.Lookup;
import io.rabbitoutbox.lookup.Trace;
import io.rabbitoutbox.lookup.TraceEvent;
import io.rabbitoutbox.monitor.Schedule;
import io.rabbitoutbox.parking.Correction;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.Parking;
import io.rabbitoutbox.sent.SentFilter;
import io.rabbitoutbox.sent.SentMessages;
import io.rabbitoutbox.spi.store.HistoryStore;
import io.rabbitoutbox.spi.store.HoldStore;
import io.rabbitoutbox.spi.store.Lease;
import io.rabbitoutbox.spi.store.RelayStore;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Test;

/** Looking a message up, and the record of failures. */
interface LookupContract extends Fixture {
    HoldStore.Retry FIRST_FAILURE = new HoldStore.Retry(HOUR, 1, 0, "timeout");

    private Trace trace(String word) {
        return Lookup.of(ports()).trace(word);
    }

    /** Each event as its kind, its message's id, and what else it has of subscription, error and message ahead. */
    private List<String> story(String word) {
        return trace(word).events().stream()
                .map(event -> String.join(
                                " ",
                                event.kind().name().toLowerCase(Locale.ROOT),
                                event.message().messageId(),
                                requireNonNullElse(event.subscription(), ""),
                                requireNonNullElse(event.error(), ""),
                                event.behind() == null ? "" : "behind " + event.behind())
                        .replaceAll(" +", " ")
                        .strip())
                .toList();
    }

    @Test
    default void aMessageIsFollowedFromItsFailureToItsHandlingAndOnToWhatItCaused() throws Exception {
        Message order = message(0).withCorrelationId("c\u00e4\\t");
        ports().history().recordFailure(BILLING, received(order), FIRST_FAILURE);
        parking().park(List.of(failure(BILLING, order)));
        long row = parking().lastId();
        Parking.of(ports())
                .by(ALICE)
                .replay(ParkedFilter.all(), Correction.none().withHeader("a", 1));
        update("DELETE FROM outbox_held_message");
        handle(BILLING, List.of(id(0), id(9)), List.of());
        enqueue(2, n -> message(n + 1).withHeader("causation-id", id(n)));

        for (String word : List.of(id(0), key(0), order.correlationId())) {
            assertThat(story(word))
                    .as(word)
                    .containsExactly(
                            "failed m-10000 billing timeout",
                            "parked m-10000 billing Order m-10000 is unknown",
                            "mended m-10000 billing",
                            "handled m-10000 billing",
                            "enqueued m-10001",
                            "enqueued m-10002",
                            "waiting m-10001",
                            "waiting m-10002");
        }
        List<TraceEvent> events = trace(id(0)).events();
        assertFromNow(events.get(0).dueAt(), HOUR);
        assertThat(events.get(0).message().correlationId()).isEqualTo(order.correlationId());
        assertThat(events.get(1).cause()).isEqualTo(ParkCause.EXHAUSTED);
        assertThat(events.get(1).parkedId()).isNull();
        assertThat(events.get(2).parkedId()).isEqualTo(row);
        assertThat(events.get(2).action().reason()).isEqualTo("INC-7");
        assertFromNow(events.get(3).at(), Duration.ZERO);
        assertThat(events.get(5).message().causedBy()).isEqualTo(id(1));
        assertThat(story("m-1000")).isEmpty();
    }

    @Test
    default void aDiscardedMessageDoesNotLookHandled() throws Exception {
        handle(SHIPPING, List.of(id(0)), List.of());
        park(1);
        Parking.of(ports()).discard(ParkedFilter.all());

        assertThat(story(id(0)))
                .containsExactly("handled m-10000 shipping", "parked m-10000 billing", "discarded m-10000 billing");
    }

    @Test
    default void aWaitingMessageSaysWhatItWaitsFor() {
        enqueue(1);
        Lease lease = lease();
        holdEachFreshRow(lease, HOUR);
        enqueue(1, n -> message(1).withOrderingKey(key(0)));
        assertThat(story(key(0)))
                .containsExactly(
                        "enqueued m-10000",
                        "failed m-10000 no route",
                        "enqueued m-10001",
                        "waiting m-10000 no route",
                        "waiting m-10001 no route behind m-10000");

        long head = timetable().outboxIds().get(0);
        record(lease, changes -> changes.parked().add(new RelayStore.Park(head, head, ParkCause.RETURNED, 3, "")));
        assertThat(trace(id(1)).events().get(1).parkedId()).isEqualTo(parking().lastId());
        assertThat(story(id(1))).endsWith("waiting m-10001 no route behind m-10000");
    }

    @Test
    default void aMessageThatASubscriptionHoldsSaysWhatItWaitsFor() {
        holdKey(1, HOUR);

        assertThat(story(key(0)))
                .containsExactly("waiting m-10000 billing failed", "waiting m-10001 billing failed behind m-10000");
    }

    @Test
    default void aScheduledMessageShowsItsTimeAndItsCancel() {
        enqueue(1, n -> message(0).withCancellableDelay(HOUR));
        assertThat(story(key(0))).containsExactly("scheduled m-10000");
        assertFromNow(trace(id(0)).events().get(0).dueAt(), HOUR);

        Schedule.of(ports()).cancel(id(0));

        assertThat(story(key(0))).containsExactly("cancelled m-10000");
    }

    @Test
    default void keptMessagesAreFoundByJsonThatOtherProgramsWrote() throws Exception {
        assertThat(trace("x").gaps())
                .map(Trace.Gap::text)
                .anyMatch(text -> text.startsWith("No sent messages are kept"));
        enqueue(3);
        setProperties(0, "{\"correlationId\" : \"\\u00e4\", \"appId\": \"\\u0000\"}");
        setProperties(1, "{\"correlationId\":null,\"type\":\"x\"}");
        setProperties(2, "{\"correlationId\":\"" + "\u00e4".repeat(400) + "\"}");
        // The handler is faster than the relay's batch.
        handle(BILLING, List.of(id(0)), List.of());
        sendAndKeep(HOUR);
        SentMessages.of(ports()).resend(SentFilter.all().withMessageId(id(0)));

        assertThat(story("\u00e4"))
                .startsWith("enqueued m-10000", "sent m-10000", "handled m-10000 billing", "resent m-10000");
        assertThat(story("type")).isEmpty();
        assertThat(trace("x").gaps()).map(Trace.Gap::text).anyMatch(text -> text.contains("kept only since"));
    }

    @Test
    default void aBusyKeyShowsItsLatestMessagesAndSaysThatThereAreMore() {
        enqueue(120, n -> message(n).withOrderingKey("busy"));
        sendAndKeep(HOUR);

        assertThat(story("busy")).hasSize(200).contains("sent " + id(119)).doesNotContain("sent " + id(19));
        assertThat(trace("busy").gaps()).map(Trace.Gap::kind).contains(Trace.Gap.Kind.CUT_SHORT);
    }

    @Test
    default void aFailureThatCannotBeRecordedIsDroppedAndSoAreTheNext() {
        HistoryStore history = JdbcStore.of(pool()).ports().history();
        update("ALTER TABLE outbox_message_log ADD CONSTRAINT refuse CHECK (exchange = '')");
        try {
            history.recordFailure(BILLING, received(message(0)), FIRST_FAILURE);
        } finally {
            update("ALTER TABLE outbox_message_log DROP CONSTRAINT refuse");
        }
        history.recordFailure(BILLING, received(message(1)), FIRST_FAILURE);
        JdbcStore.builder(pool())
                .failureRetention(Duration.ZERO)
                .build()
                .ports()
                .history()
                .recordFailure(BILLING, received(message(2)), FIRST_FAILURE);

        assertThat(rows("outbox_message_log")).isZero();
    }

    private void setProperties(int message, String json) {
        commit(connection -> {
            try (var statement =
                    connection.prepareStatement("UPDATE outbox_message SET properties = ? WHERE message_id = ?")) {
                statement.setString(1, json);
                statement.setString(2, id(message));
                return statement.executeUpdate();
            }
        });
    }
}
