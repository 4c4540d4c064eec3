package io.rabbitoutbox.sidecar.web;

import static java.util.stream.Collectors.toMap;

import io.rabbitoutbox.jdbc.ParkedErrors;
import io.rabbitoutbox.jdbc.ParkedErrors.Range;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/**
 * Counts the groups among the parked messages that contain a text. Grouping a million errors takes many seconds,
 * so it remembers the groups of each range of ids, reads only the ranges that have changed, and can answer with a part of
 * the count. It is thread-safe.
 */
final class GroupCounter {
    static final Duration UNTIL_COUNTED = Duration.ofDays(1);
    private static final int MAX_GROUPS = 100;

    /** The newest range changes all the time while messages are being parked, so a call must get further than that. */
    private static final int LEAST_READS = 2;

    /**
     * What has been counted.
     *
     * @param groups the largest first
     * @param counting whether ranges are left for the next call, so that counts may be too low
     * @param more whether there are smaller groups, in which case counts may be too low as well
     */
    record Count(List<Group> groups, boolean counting, boolean more) {}

    /** The largest groups of one range. */
    private record Part(Map<GroupKey, Group> groups, boolean more) {
        boolean mayHave(GroupKey key) {
            return more || groups.containsKey(key);
        }
    }

    private final ParkedErrors errors;
    private final String text;
    private final Map<Range, Part> parts = new ConcurrentHashMap<>();

    GroupCounter(ParkedErrors errors, String text) {
        this.errors = errors;
        this.text = text;
    }

    Count all(Duration time) {
        Map<GroupKey, Group> sum = new HashMap<>();
        List<Range> ranges = ranges();
        boolean done = visit(
                ranges, time, range -> part(range).groups.forEach((key, group) -> sum.merge(key, group, Group::plus)));
        boolean more = sum.size() > MAX_GROUPS || parts.values().stream().anyMatch(Part::more);
        return new Count(largest(sum.values()), !done, more);
    }

    /** Counts one group among the given ranges, however small it is. */
    Count one(GroupKey key, List<Range> ranges, Duration time) {
        Map<GroupKey, Group> sum = new HashMap<>();
        boolean done = visit(ranges, time, range -> {
            Part part = part(range);
            Map<GroupKey, Group> groups = part.more && !part.groups.containsKey(key) ? read(range) : part.groups;
            Optional.ofNullable(groups.get(key)).ifPresent(group -> sum.merge(key, group, Group::plus));
        });
        return new Count(List.copyOf(sum.values()), !done, false);
    }

    /** The ranges that the table has now. The others are forgotten. */
    List<Range> ranges() {
        List<Range> ranges = errors.ranges(Long.MAX_VALUE);
        parts.keySet().retainAll(Set.copyOf(ranges));
        return ranges;
    }

    List<Range> rangesUpTo(long id) {
        return errors.ranges(id);
    }

    /** False if the range has been counted and has no member of the group. */
    boolean mayHave(Range range, GroupKey key) {
        Part part = parts.get(range);
        return part == null || part.mayHave(key);
    }

    /** Visits the newest ranges first. Once the time is up it leaves out those that it would have to read, and says so. */
    private boolean visit(List<Range> ranges, Duration time, Consumer<Range> visitor) {
        long deadline = System.nanoTime() + time.toNanos();
        int read = 0;
        boolean all = true;
        for (int i = ranges.size() - 1; i >= 0; i--) {
            Range range = ranges.get(i);
            if (parts.containsKey(range) || read++ < LEAST_READS || System.nanoTime() - deadline < 0) {
                visitor.accept(range);
            } else {
                all = false;
            }
        }
        return all;
    }

    private Part part(Range range) {
        Part part = parts.get(range);
        if (part == null) {
            Collection<Group> groups = read(range).values();
            part = new Part(
                    largest(groups).stream().collect(toMap(Group::key, group -> group)), groups.size() > MAX_GROUPS);
            parts.put(range, part);
        }
        return part;
    }

    private Map<GroupKey, Group> read(Range range) {
        return errors.lines(range, text).stream()
                .map(Group::of)
                .collect(toMap(Group::key, group -> group, Group::plus));
    }

    private static List<Group> largest(Collection<Group> groups) {
        return groups.stream()
                .sorted(Comparator.comparingLong(Group::count)
                        .thenComparingLong(Group::lastId)
                        .reversed())
                .limit(MAX_GROUPS)
                .toList();
    }
}
