package io.rabbitoutbox.systemtests.crash;

import io.rabbitoutbox.parking.ParkCause;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * All that a run did and left behind.
 *
 * @param places for each transaction whose business row exists, a number that rises in each key's commit order
 * @param undone the transactions that an old primary had committed and its successor never received
 * @param effects the numbers of the handled notes, in the order of handling
 * @param parkings every time that a note was parked, also if it was replayed later
 * @param stuck the places in which messages still waited after the drain, with how many
 * @param looks what the run saw while it waited for work that was due, in order of time
 * @param faults those that fired
 */
record History(
        List<Transaction> transactions,
        Map<Long, Long> places,
        Set<Long> undone,
        List<Long> effects,
        List<Parking> parkings,
        Map<String, Long> stuck,
        List<Look> looks,
        List<FaultKind> faults) {

    /** What a writer knew. It knows nothing if it was killed, or lost its connection during the commit. */
    enum Outcome {
        COMMITTED,
        ROLLED_BACK,
        UNKNOWN
    }

    record Transaction(long id, List<Note> notes, Outcome outcome) {}

    record Parking(long note, ParkCause cause, boolean replayed) {}

    /**
     * @param settled how many notes were handled or parked
     * @param problems those that the health of all relays and subscriptions named
     */
    record Look(long second, long settled, List<String> problems) {}

    /** Where the writer could not know, its business row decides, and the messages must share that row's fate. */
    boolean isCommitted(Transaction transaction) {
        if (undone.contains(transaction.id())) {
            return false;
        }
        return transaction.outcome() == Outcome.COMMITTED
                || (transaction.outcome() == Outcome.UNKNOWN && places.containsKey(transaction.id()));
    }

    /** The committed notes, those of each key in the order that was promised. */
    List<Note> committed() {
        return transactions.stream()
                .filter(this::isCommitted)
                .sorted(Comparator.comparing(transaction -> places.getOrDefault(transaction.id(), 0L)))
                .flatMap(transaction -> transaction.notes().stream())
                .toList();
    }

    /** The notes that a relay may have published before a failover undid them. */
    List<Note> undoneNotes() {
        return transactions.stream()
                .filter(transaction -> undone.contains(transaction.id()))
                .flatMap(transaction -> transaction.notes().stream())
                .toList();
    }

    long count(Outcome outcome) {
        return transactions.stream()
                .filter(transaction -> transaction.outcome() == outcome)
                .count();
    }
}
