package io.rabbitoutbox.relay;

import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.spi.broker.Outcome;
import io.rabbitoutbox.spi.store.Lease;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Another transaction keeps its locks. Each new session may send the unconfirmed messages again, so they are counted. */
class LockedRowsTest {
    private final Queue<ModelRelay.Publish> unanswered = new ArrayDeque<>();
    private final List<Long> arrived = new ArrayList<>();
    private Outcome.Kind answerForBad = Outcome.Kind.REJECTED;
    private long clock;
    private int sessions;
    private final ModelOutbox store = new ModelOutbox(() -> clock, () -> {}, true) {
        @Override
        public void requireRisingIds() {
            sessions++;
        }
    };
    private final ModelRelay relay = new ModelRelay(store, () -> clock, 64 << 20, unanswered::add, Runnable::run);

    LockedRowsTest() {
        relay.lease = new Lease("relay", 1, Map.of(0, 0L), 1);
    }

    @Test
    void aDueHoldWithALockedRowIsAStall() {
        long head = enqueue("bad", "k");
        runUntilHeld(head);
        store.locked.add(head);

        run(25);
        assertThat(relay.loop.stall()).isEmpty();
        run(10);
        assertThat(relay.loop.stall()).get().asString().contains("has locked rows");

        store.unlockAll();
        run(5);
        assertThat(relay.loop.stall()).isEmpty();
    }

    @Test
    void lockedHoldsWaitWhileTheOthersOfTheirLaneGoOn() {
        answerForBad = Outcome.Kind.NACKED;
        LongStream.rangeClosed(1, 1001).forEach(n -> enqueue("bad", "k" + n));
        runUntilHeld(1001);
        LongStream.rangeClosed(1, 1000).forEach(store.lockedHolds::add);
        run(5);
        answerForBad = Outcome.Kind.CONFIRMED;
        long good = enqueue("good", null);

        run(45);
        assertThat(arrived).containsExactlyInAnyOrder(1001L, good);
        assertThat(sessions).isEqualTo(2);
        assertThat(relay.loop.stall()).get().asString().contains("has locked rows");

        store.unlockAll();
        run(10);
        assertThat(arrived).hasSize(1002).doesNotHaveDuplicates();
        assertThat(store.isEmpty()).isTrue();
    }

    @Test
    void aLockThatKeepsOutNewHoldsCostsASessionOnlyNowAndThen() {
        store.refusesNewHolds = true;
        long bad = enqueue("bad", "k");
        long behind = enqueue("good", "k");
        run(1);
        long good = enqueue("good", null);

        run(4);
        assertThat(arrived).containsExactly(good);
        assertThat(sessions).isEqualTo(2);

        store.unlockAll();
        answerForBad = Outcome.Kind.CONFIRMED;
        run(10);
        assertThat(arrived).containsExactly(good, bad, behind);
    }

    @Test
    void thousandsOfLockedRowsCostOneSession() {
        LongStream.range(0, 5000).forEach(n -> store.locked.add(enqueue("bad", null)));
        long good = enqueue("good", null);

        run(5);

        assertThat(arrived).containsExactly(good);
        assertThat(sessions).isEqualTo(2);
    }

    private long enqueue(String exchange, String key) {
        long id = ++store.lastId;
        Message message = Message.to(exchange, "", new byte[0]).withId("" + id).withOrderingKey(key);
        store.rows.put(id, new ModelOutbox.Stored(id, message, false));
        return id;
    }

    private void runUntilHeld(long id) {
        for (int steps = 0; store.rows.get(id).holdId != id; steps++) {
            assertThat(steps).isLessThan(100);
            step();
        }
    }

    private void run(int seconds) {
        for (int tenth = 0; tenth < 10 * seconds; tenth++) {
            step();
        }
    }

    private void step() {
        clock += TimeUnit.MILLISECONDS.toNanos(100);
        relay.loop.step();
        while (!unanswered.isEmpty()) {
            ModelRelay.Publish publish = unanswered.remove();
            Outcome.Kind answer = publish.message().exchange().equals("bad") ? answerForBad : Outcome.Kind.CONFIRMED;
            if (answer == Outcome.Kind.CONFIRMED) {
                arrived.add(Long.valueOf(publish.message().id()));
            }
            publish.answer(answer);
        }
    }
}
