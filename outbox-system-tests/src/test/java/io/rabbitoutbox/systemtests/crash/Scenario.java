package io.rabbitoutbox.systemtests.crash;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/**
 * What one run does.
 *
 * @param seed decides the faults, their victims and the traffic, though not how the processes interleave
 * @param copies how many relays, and how many subscribers
 * @param messages at least this many are committed, spread evenly over the faults
 * @param rate messages a second while the writers have quota left
 */
record Scenario(long seed, int writers, int copies, long messages, int rate, List<Step> steps, Sabotage sabotage) {
    /** A fault, and for how long it is left unhealed. */
    record Step(FaultKind kind, long millis) {}

    /** The given faults, each of them brief. */
    static List<Step> briefly(FaultKind... kinds) {
        return Stream.of(kinds).map(kind -> new Step(kind, 300)).toList();
    }

    /** Every fault of a single broker once at its full length, and then brief ones until there are this many. */
    static List<Step> everyKind(long seed, int count) {
        Random random = new Random(seed);
        List<FaultKind> kinds = new ArrayList<>(List.of(FaultKind.values()));
        kinds.removeAll(List.of(FaultKind.LEADER_KILLED, FaultKind.KILLER_MESSAGE));
        List<Step> steps = new ArrayList<>();
        kinds.forEach(kind -> steps.add(new Step(kind, kind.fullLength.toMillis())));
        for (int i = 0; steps.size() < count - 1; i++) {
            if (i % kinds.size() == 0) {
                Collections.shuffle(kinds, random);
            }
            steps.add(new Step(kinds.get(i % kinds.size()), random.nextInt(100, 1500)));
        }
        Collections.shuffle(steps, random);
        // First, because it ends every subscriber, and a leak shows only in a process that lives long.
        steps.add(0, new Step(FaultKind.KILLER_MESSAGE, 0));
        return steps;
    }
}
