package io.rabbitoutbox.systemtests.crash;

import io.rabbitoutbox.parking.ParkCause;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Judges a history. It knows nothing of how the library works. */
final class Checker {
    /** The 30 s that health may take, and the time for a process's report to reach the run. */
    private static final long STALL_SECONDS = 32;

    private final History history;
    private final Map<Long, Note> committed = new LinkedHashMap<>();
    /** Those that may be seen: the committed ones, and those that a failover undid, which need not be. */
    private final Map<Long, Note> permitted = new HashMap<>();
    /** When each note first took effect. */
    private final Map<Long, Integer> handledAt = new HashMap<>();

    private final Set<Long> stillParked = new HashSet<>();
    private final List<Violation> found = new ArrayList<>();

    private Checker(History history) {
        this.history = history;
        history.committed().forEach(note -> committed.put(note.number(), note));
        permitted.putAll(committed);
        history.undoneNotes().forEach(note -> permitted.put(note.number(), note));
    }

    static List<Violation> check(History history) {
        Checker checker = new Checker(history);
        checker.checkEffects();
        checker.checkParkings();
        checker.checkNothingIsLost();
        checker.checkOrder();
        checker.checkHealth();
        checker.checkTheRun();
        return List.copyOf(checker.found);
    }

    private void checkEffects() {
        for (long number : history.effects()) {
            Note note = permitted.get(number);
            if (note == null) {
                report(Violation.Kind.PHANTOM, "note " + number + " was handled but never committed");
            } else if (note.nature().neverSucceeds()) {
                report(Violation.Kind.PHANTOM, note + " has an effect although its handler failed");
            } else if (handledAt.putIfAbsent(number, handledAt.size()) != null) {
                report(Violation.Kind.REPEATED, note + " took effect again");
            }
        }
    }

    private void checkParkings() {
        for (History.Parking parking : history.parkings()) {
            Note note = permitted.get(parking.note());
            // While its bindings are gone, an exchange can only capture.
            boolean excused =
                    parking.cause() == ParkCause.CAPTURED && history.faults().contains(FaultKind.EXCHANGE_DELETED);
            if (note == null) {
                report(Violation.Kind.PHANTOM, "note " + parking.note() + " was parked but never committed");
            } else if (note.nature().isHealthy() && !excused) {
                report(Violation.Kind.WRONGLY_PARKED, note + " was parked as " + parking.cause());
            }
            if (!parking.replayed()) {
                stillParked.add(parking.note());
            }
        }
    }

    private void checkNothingIsLost() {
        for (Note note : committed.values()) {
            if (!handledAt.containsKey(note.number()) && !stillParked.contains(note.number())) {
                report(Violation.Kind.LOST, note + " is neither handled nor parked");
            }
        }
    }

    /** Each handled note must come after the one before it in its key, and nothing may pass one that is parked. */
    private void checkOrder() {
        Map<String, Note> lastOfKey = new HashMap<>();
        for (Note note : committed.values()) {
            Integer at = handledAt.get(note.number());
            if (note.key() == null || (at == null && !stillParked.contains(note.number()))) {
                continue;
            }
            Note before = lastOfKey.put(note.key(), note);
            if (before != null && at != null && at < handledAt.getOrDefault(before.number(), Integer.MAX_VALUE)) {
                report(Violation.Kind.REORDERED, note + " overtook " + before);
            }
        }
    }

    private void checkHealth() {
        History.Look moved = null;
        for (History.Look look : history.looks()) {
            if (moved == null || look.settled() != moved.settled()) {
                moved = look;
            } else if (look.second() - moved.second() >= STALL_SECONDS
                    && look.problems().isEmpty()) {
                report(
                        Violation.Kind.UNREPORTED_STALL,
                        "health was up after " + (look.second() - moved.second()) + " s in which nothing moved");
                return;
            }
        }
    }

    private void checkTheRun() {
        history.stuck().forEach((place, count) -> report(Violation.Kind.STUCK, count + " in " + place));
        if (history.faults().isEmpty()) {
            report(Violation.Kind.INCONCLUSIVE, "no fault fired");
        }
        if (committed.isEmpty()) {
            report(Violation.Kind.INCONCLUSIVE, "no message was committed");
        }
    }

    private void report(Violation.Kind kind, String detail) {
        found.add(new Violation(kind, detail));
    }
}
