package io.rabbitoutbox.systemtests.crash;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.ToLongFunction;

/** How the resources of one long-lived process changed, from the first third of its life to the last. */
record Growth(Role role, Duration life, Change threads, Change descriptors, Change heapBytes) {
    /** Pools, caches and classes fill during this time. */
    private static final Duration WARM_UP = Duration.ofSeconds(10);

    /** In a shorter life, a single outage can fill a whole third. */
    private static final Duration LONG_LIFE = Duration.ofMinutes(2);

    /** Workers start and end with the load, so a subscriber has between 15 and 55 threads at any age. */
    private static final int THREAD_SLACK = 8;

    private static final int DESCRIPTOR_SLACK = 3;
    private static final long HEAP_SLACK = 4 << 20;

    /** Medians, which a fault's passing rise or fall does not move. */
    record Change(long early, long late) {
        long rise() {
            return late - early;
        }
    }

    /** Nothing if the process did not outlive its warm-up. */
    static Optional<Growth> of(Role role, List<Vitals> all) {
        List<Vitals> warm = all.stream()
                .filter(vitals -> vitals.uptimeMillis() >= WARM_UP.toMillis())
                .toList();
        return warm.size() < 3
                ? Optional.empty()
                : Optional.of(new Growth(
                        role,
                        Duration.ofMillis(warm.get(warm.size() - 1).uptimeMillis()),
                        change(warm, Vitals::threads),
                        change(warm, Vitals::descriptors),
                        change(warm, Vitals::heapBytes)));
    }

    boolean isLeak() {
        return life.compareTo(LONG_LIFE) >= 0
                && (threads.rise() > THREAD_SLACK
                        || descriptors.rise() > DESCRIPTOR_SLACK
                        || heapBytes.rise() > HEAP_SLACK);
    }

    String describe() {
        return "%s over %d s: threads %d to %d, connections and files %d to %d, heap %.1f to %.1f MB"
                .formatted(
                        role,
                        life.toSeconds(),
                        threads.early(),
                        threads.late(),
                        descriptors.early(),
                        descriptors.late(),
                        heapBytes.early() / 1e6,
                        heapBytes.late() / 1e6);
    }

    private static Change change(List<Vitals> all, ToLongFunction<Vitals> figure) {
        int third = all.size() / 3;
        return new Change(
                median(all.subList(0, third), figure), median(all.subList(all.size() - third, all.size()), figure));
    }

    private static long median(List<Vitals> part, ToLongFunction<Vitals> figure) {
        return part.stream().mapToLong(figure).sorted().toArray()[part.size() / 2];
    }
}
