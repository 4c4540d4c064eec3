package io.rabbitoutbox.jdbc.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.actions.ActionKind;
import io.rabbitoutbox.actions.ActionLog;
import io.rabbitoutbox.actions.LoggedAction;
import io.rabbitoutbox.monitor.Schedule;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.Parking;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The log of operators' actions. */
interface ActionLogContract extends Fixture {
    @Test
    default void eachCallThatChangesSomethingIsOneEntryHoweverManyBatchesItTakes() {
        park(MANY + 1);
        enqueue(1, n -> message(n).withCancellableDelay(HOUR));
        Parking parking = Parking.of(ports());

        parking.discard(ParkedFilter.all().withMessageId(id(0)).withErrorContaining("is unknown"));
        parking.by(ALICE).replay(ParkedFilter.all());
        parking.replay(ParkedFilter.all());
        assertThat(Schedule.of(ports()).by(ALICE).cancel(id(0))).isTrue();
        assertThat(Schedule.of(ports()).by(ALICE).cancel(id(0))).isFalse();

        List<LoggedAction> log = ActionLog.of(ports()).list(10);
        assertThat(log)
                .map(
                        LoggedAction::kind,
                        LoggedAction::actor,
                        LoggedAction::reason,
                        LoggedAction::subject,
                        LoggedAction::messages)
                .containsExactly(
                        tuple(ActionKind.CANCEL, "alice", "INC-7", "message 'm-10000'", 1L),
                        tuple(ActionKind.REPLAY, "alice", "INC-7", "all parked messages", (long) MANY),
                        tuple(
                                ActionKind.DISCARD,
                                System.getProperty("user.name"),
                                null,
                                "parked messages: message id 'm-10000', a text in the error",
                                1L));
        assertFromNow(log.get(0).at(), Duration.ZERO);
        assertThat(ActionLog.of(ports()).list(log.get(0).id(), 1)).containsExactly(log.get(1));
        assertThat(rows("outbox_message")).isZero();
    }

    @Test
    default void anActionThatFailsLeavesNoEntry() {
        long row = park(1).get(0).id();
        // The replay needs this id for the hold that it creates after it has written the log.
        update("INSERT INTO outbox_subscription_hold (id, subscription) VALUES (" + -row + ", 'other')");

        assertThatThrownBy(this::replayAll).isInstanceOf(OutboxException.class);

        assertThat(rows("outbox_action_log") + rows("outbox_message_log")).isZero();
        assertThat(parked()).hasSize(1);
    }
}
