package io.rabbitoutbox.relay;

import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.spi.broker.Outcome;
import io.rabbitoutbox.spi.store.Lease;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** If messages are due and none has moved for 30 s, the relay's health says why. */
class ProgressTest {
    private final Queue<ModelRelay.Publish> unanswered = new ArrayDeque<>();
    private long clock;
    private Runnable duringStatement = () -> {};
    private boolean deletesFail;
    private final ModelOutbox store = new ModelOutbox(() -> clock, () -> duringStatement.run(), true) {
        @Override
        public void delete(Lease lease, List<Long> ids) {
            if (deletesFail) {
                throw new OutboxException("The database failed: the disk is full");
            }
            super.delete(lease, ids);
        }
    };
    private final ModelRelay relay = new ModelRelay(store, () -> clock, 64 << 20, unanswered::add, Runnable::run);

    ProgressTest() {
        relay.lease = new Lease("relay", 1, Map.of(0, 0L), 1);
    }

    @Test
    void aBrokerThatNeverConfirmsIsNamedUntilItDoes() {
        enqueue();

        assertThat(stallAfter(25, Outcome.Kind.UNKNOWN)).isEmpty();
        assertThat(stallAfter(15, Outcome.Kind.UNKNOWN)).contains("no message for 30 s", "broker does not confirm");
        assertThat(stallAfter(10, Outcome.Kind.CONFIRMED)).isEmpty();
    }

    @ParameterizedTest
    @EnumSource(names = {"NACKED", "RETURNED", "REJECTED"})
    void whatWaitsForItsRetryOrIsParkedOrBehindThatIsNotDue(Outcome.Kind refusal) {
        enqueue();
        enqueue();

        for (int second = 0; second < 100; second++) {
            assertThat(stallAfter(1, refusal)).isEmpty();
        }
        assertThat(store.rows).isNotEmpty();
    }

    @Test
    void aLockThatHoldsUpTheOnlyWorkIsNamedButNotWhileOtherMessagesMove() {
        store.locked.add(enqueue());

        assertThat(stallAfter(35, Outcome.Kind.REJECTED)).contains("has locked rows");
        store.rows.put(9L, new ModelOutbox.Stored(9, Message.to("x", "", new byte[0]), false));
        assertThat(stallAfter(5, Outcome.Kind.CONFIRMED)).isEmpty();
    }

    @Test
    void aFailureThatKeepsComingBackIsNamed() {
        enqueue();
        deletesFail = true;

        assertThat(stallAfter(35, Outcome.Kind.CONFIRMED)).contains("the disk is full");
    }

    @Test
    void aStatementThatDoesNotEndIsNamed() {
        List<String> stalls = new ArrayList<>();
        duringStatement = () -> {
            clock += TimeUnit.SECONDS.toNanos(stalls.isEmpty() ? 29 : 2);
            stalls.add(stall());
        };

        relay.loop.step();

        assertThat(stalls.get(0)).isEmpty();
        assertThat(stalls.get(1)).contains("database does not answer");
        assertThat(stall()).isEmpty();
    }

    private long enqueue() {
        long id = ++store.lastId;
        store.rows.put(
                id, new ModelOutbox.Stored(id, Message.to("x", "", new byte[0]).withOrderingKey("k"), false));
        return id;
    }

    private String stallAfter(int seconds, Outcome.Kind answer) {
        for (int tenth = 0; tenth < 10 * seconds; tenth++) {
            clock += TimeUnit.MILLISECONDS.toNanos(100);
            try {
                relay.loop.step();
            } catch (OutboxException e) {
                assertThat(deletesFail).isTrue();
            }
            while (!unanswered.isEmpty()) {
                unanswered.remove().answer(answer);
            }
        }
        return stall();
    }

    private String stall() {
        return relay.loop.stall().map(Throwable::getMessage).orElse("");
    }
}
