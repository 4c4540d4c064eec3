package io.rabbitoutbox.systemtests.crash;

import static io.rabbitoutbox.systemtests.crash.History.Outcome.COMMITTED;
import static io.rabbitoutbox.systemtests.crash.History.Outcome.ROLLED_BACK;
import static io.rabbitoutbox.systemtests.crash.History.Outcome.UNKNOWN;
import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.systemtests.crash.Note.Nature;
import io.rabbitoutbox.systemtests.crash.Violation.Kind;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class CheckerTest {
    private final List<History.Transaction> transactions = new ArrayList<>();
    private final Map<Long, Long> places = new HashMap<>();
    private final Set<Long> undone = new HashSet<>();
    private final List<History.Parking> parkings = new ArrayList<>();
    private final Map<String, Long> stuck = new HashMap<>();
    private final List<History.Look> looks = new ArrayList<>();
    private final List<FaultKind> faults = new ArrayList<>(List.of(FaultKind.RELAY_KILLED));

    @Test
    void acceptsKeysThatInterleaveAndUnorderedNotesInAnyOrder() {
        commit(keyed(1, "a"), keyed(2, "b"), keyed(3, "a"), loose(4, Nature.PLAIN), loose(5, Nature.PLAIN));

        assertThat(check(5, 2, 1, 4, 3)).isEmpty();
    }

    @Test
    void findsHealthThatIsUpWhileNothingMovesForHalfAMinute() {
        commit(keyed(1, "a"));
        looks.add(new History.Look(0, 5, List.of()));
        looks.add(new History.Look(29, 5, List.of()));
        looks.add(new History.Look(40, 5, List.of("The broker is away")));
        looks.add(new History.Look(50, 6, List.of()));
        assertThat(check(1)).isEmpty();

        looks.add(new History.Look(82, 6, List.of()));
        assertThat(check(1)).containsExactly(Kind.UNREPORTED_STALL);
    }

    @Test
    void findsALostNote() {
        commit(keyed(1, "a"), keyed(2, "a"), keyed(3, "a"));

        assertThat(check(1, 3)).containsExactly(Kind.LOST);
    }

    @Test
    void findsANoteLostAfterItsReplay() {
        commit(loose(1, Nature.MENDABLE));
        parkings.add(new History.Parking(1, ParkCause.EXHAUSTED, true));

        assertThat(check()).containsExactly(Kind.LOST);
        assertThat(check(1)).isEmpty();
    }

    @Test
    void findsNotesThatWereRolledBackOrNeverWritten() {
        commit(keyed(1, "a"));
        write(ROLLED_BACK, false, keyed(2, "a"));

        assertThat(check(1)).isEmpty();
        assertThat(check(1, 2)).containsExactly(Kind.PHANTOM);
        assertThat(check(1, 9)).containsExactly(Kind.PHANTOM);
        parkings.add(new History.Parking(2, ParkCause.EXHAUSTED, false));
        assertThat(check(1)).containsExactly(Kind.PHANTOM);
    }

    @Test
    void letsAnUnknownCommitGoEitherWayButOnlyWithItsBusinessRow() {
        write(UNKNOWN, true, keyed(1, "a"));
        write(UNKNOWN, false, keyed(2, "a"));

        assertThat(check(1)).isEmpty();
        assertThat(check()).containsExactly(Kind.LOST);
        assertThat(check(1, 2)).containsExactly(Kind.PHANTOM);
    }

    @Test
    void letsWhatAFailoverUndidBeSeenOrNotButNeverTwice() {
        commit(keyed(1, "a"));
        undo(COMMITTED, keyed(2, "a"), keyed(3, "a"));
        undo(UNKNOWN, keyed(4, "a"));
        commit(keyed(5, "a"));

        assertThat(check(1, 5)).isEmpty();
        assertThat(check(1, 2, 5)).isEmpty();
        assertThat(check(1, 2, 3, 4, 5)).isEmpty();
        assertThat(check(1, 2, 2, 5)).containsExactly(Kind.REPEATED);
    }

    @Test
    void aFailoverExcusesNothingThatTheNewPrimaryHas() {
        commit(keyed(1, "a"));
        undo(COMMITTED, keyed(2, "a"));
        commit(keyed(3, "a"));

        assertThat(check(2, 3)).containsExactly(Kind.LOST);
        assertThat(check(1, 2)).containsExactly(Kind.LOST);
        assertThat(check(1, 2, 1, 3)).containsExactly(Kind.REPEATED);
        assertThat(check(3, 2, 1)).containsExactly(Kind.REORDERED);
    }

    @Test
    void aFailoverExcusesOnlyTheTransactionsThatItUndid() {
        undo(COMMITTED, keyed(1, "a"));
        write(COMMITTED, false, keyed(2, "b"));
        write(UNKNOWN, false, keyed(3, "c"));

        assertThat(check()).containsExactly(Kind.LOST);
        assertThat(check(2, 3)).containsExactly(Kind.PHANTOM);
    }

    @Test
    void anUndoneNoteIsParkedByTheSameRulesAsAnyOther() {
        commit(keyed(1, "a"));
        undo(COMMITTED, loose(2, Nature.POISON), loose(3, Nature.PLAIN));
        parkings.add(new History.Parking(2, ParkCause.EXHAUSTED, false));

        assertThat(check(1)).isEmpty();
        assertThat(check(1, 2)).containsExactly(Kind.PHANTOM);
        parkings.add(new History.Parking(3, ParkCause.EXHAUSTED, false));
        assertThat(check(1)).containsExactly(Kind.WRONGLY_PARKED);
    }

    @Test
    void findsARepeatedEffect() {
        commit(keyed(1, "a"), keyed(2, "a"));

        assertThat(check(1, 2, 1)).containsExactly(Kind.REPEATED);
    }

    @Test
    void findsTheEffectOfAHandlerThatFailed() {
        commit(loose(1, Nature.POISON));
        parkings.add(new History.Parking(1, ParkCause.EXHAUSTED, false));

        assertThat(check()).isEmpty();
        assertThat(check(1)).containsExactly(Kind.PHANTOM);
    }

    @Test
    void ordersAKeyByCommitRatherThanByNumber() {
        commit(keyed(7, "a"), keyed(8, "a"));
        commit(keyed(1, "a"));
        Collections.reverse(transactions);

        assertThat(check(7, 8, 1)).isEmpty();
        assertThat(check(1, 7, 8)).containsExactly(Kind.REORDERED);
        assertThat(check(8, 7, 1)).containsExactly(Kind.REORDERED);
    }

    @Test
    void findsANoteThatPassedAParkedOne() {
        commit(new Note(1, Flow.ORDERED, "a", Nature.POISON), keyed(2, "a"));
        parkings.add(new History.Parking(1, ParkCause.EXHAUSTED, false));

        assertThat(check(2)).containsExactly(Kind.REORDERED);
    }

    @Test
    void findsAHealthyNoteThatWasParkedEvenIfItWasReplayed() {
        commit(loose(1, Nature.FAILS_TWICE));
        parkings.add(new History.Parking(1, ParkCause.DELIVERY_LIMIT, true));
        faults.add(FaultKind.EXCHANGE_DELETED);

        assertThat(check(1)).containsExactly(Kind.WRONGLY_PARKED);
    }

    @Test
    void excusesACaptureOnlyIfAnExchangeWasDeleted() {
        commit(loose(1, Nature.PLAIN));
        parkings.add(new History.Parking(1, ParkCause.CAPTURED, true));

        assertThat(check(1)).containsExactly(Kind.WRONGLY_PARKED);
        faults.add(FaultKind.EXCHANGE_DELETED);
        assertThat(check(1)).isEmpty();
    }

    @Test
    void findsWhatIsStuck() {
        commit(keyed(1, "a"));
        stuck.put("the outbox", 1L);

        assertThat(check(1)).containsExactly(Kind.STUCK);
    }

    @Test
    void failsARunWithoutMessagesOrWithoutFaults() {
        assertThat(check()).containsExactly(Kind.INCONCLUSIVE);
        commit(keyed(1, "a"));
        faults.clear();
        assertThat(check(1)).containsExactly(Kind.INCONCLUSIVE);
    }

    private static Note keyed(long number, String key) {
        return new Note(number, Flow.ORDERED, key, Nature.PLAIN);
    }

    private static Note loose(long number, Nature nature) {
        return new Note(number, Flow.UNORDERED, null, nature);
    }

    private void commit(Note... notes) {
        write(COMMITTED, true, notes);
    }

    private void undo(History.Outcome outcome, Note... notes) {
        write(outcome, false, notes);
        undone.add(notes[0].number());
    }

    private void write(History.Outcome outcome, boolean hasBusinessRow, Note... notes) {
        long id = notes[0].number();
        transactions.add(new History.Transaction(id, List.of(notes), outcome));
        if (hasBusinessRow) {
            places.put(id, (long) transactions.size());
        }
    }

    private List<Kind> check(long... effects) {
        History history = new History(
                transactions, places, undone, LongStream.of(effects).boxed().toList(), parkings, stuck, looks, faults);
        return Checker.check(history).stream().map(Violation::kind).toList();
    }
}
