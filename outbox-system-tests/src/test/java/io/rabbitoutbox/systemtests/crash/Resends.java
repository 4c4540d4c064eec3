package io.rabbitoutbox.systemtests.crash;

import io.rabbitoutbox.sent.SentFilter;
import io.rabbitoutbox.sent.SentMessage;
import io.rabbitoutbox.sent.SentMessages;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Sends kept messages again, a key at a time. To their exchange they are duplicates, which must have no effect. The
 * ordered flow's subscription has never seen them, so it must handle each once and in order.
 */
final class Resends {
    private static final int PAGE = 10_000;

    /** The keys before these are so hot that a long run would do little else. */
    private static final int FIRST_KEY = 3;

    private static final int KEYS = 20;

    private final SentMessages sent;
    private final String run;
    private final Set<Long> resent = new HashSet<>();
    private int rounds;

    Resends(SentMessages sent, String run) {
        this.sent = sent;
        this.run = run;
    }

    void next() {
        SentFilter key = SentFilter.all().withOrderingKey(Flow.BATCHED + "-" + (FIRST_KEY + rounds++ % KEYS));
        resent.addAll(kept(key));
        sent.resendTo(Flow.ORDERED.name(run), key);
        sent.resend(key);
    }

    int count() {
        return resent.size();
    }

    List<Violation> check(List<Note> committed, List<Long> arrivals) {
        return check(committed, kept(SentFilter.all()), resent, arrivals);
    }

    /**
     * @param committed the notes, those of each key in order
     * @param arrivals the resent notes in the order in which their new subscription handled them
     */
    static List<Violation> check(List<Note> committed, Set<Long> kept, Set<Long> resent, List<Long> arrivals) {
        List<Violation> found = new ArrayList<>();
        Map<Long, Integer> arrivedAt = new HashMap<>();
        for (long number : arrivals) {
            if (arrivedAt.putIfAbsent(number, arrivedAt.size()) != null) {
                found.add(new Violation(Violation.Kind.REPEATED, "resent note " + number + " took effect again"));
            }
        }
        Map<String, Integer> lastOfKey = new HashMap<>();
        for (Note note : committed) {
            Integer at = arrivedAt.get(note.number());
            if (!kept.contains(note.number())) {
                found.add(new Violation(Violation.Kind.LOST, note + " was not kept"));
            } else if (at == null && resent.contains(note.number())) {
                found.add(new Violation(Violation.Kind.LOST, note + " was resent and never handled"));
            } else if (at != null && lastOfKey.merge(note.key(), at, Math::max) > at) {
                found.add(new Violation(Violation.Kind.REORDERED, "resent " + note + " overtook an earlier one"));
            }
        }
        return found;
    }

    private Set<Long> kept(SentFilter filter) {
        Set<Long> numbers = new HashSet<>();
        List<SentMessage> page = sent.list(filter, PAGE);
        while (!page.isEmpty()) {
            page.forEach(row -> numbers.add(Long.parseLong(row.messageId())));
            page = sent.list(filter, page.get(page.size() - 1).id(), PAGE);
        }
        return numbers;
    }
}
