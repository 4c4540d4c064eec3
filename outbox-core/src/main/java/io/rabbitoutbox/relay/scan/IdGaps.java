package io.rabbitoutbox.relay.scan;

import io.rabbitoutbox.spi.RelayStore;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The ids that may still turn up as fresh rows. Ids are drawn at insert but appear at commit, so a read must cover the
 * gaps behind it as well as the ids ahead. Reading only these spares it the rows already sent, whose remains PostgreSQL
 * keeps while an old snapshot is open.
 */
final class IdGaps {
    static final List<RelayStore.Range> EVERYTHING = List.of(new RelayStore.Range(1, Long.MAX_VALUE));

    private static final int OVERLAP = 16;
    private static final int MAX_GAPS = 256;
    private static final int MAX_GAPS_THAT_NEVER_CLOSE = 16;

    private List<RelayStore.Range> ranges = EVERYTHING;

    /** Sorted and disjoint. The last one is open-ended. */
    List<RelayStore.Range> ranges() {
        return ranges;
    }

    /** With some of the ids that were seen last. If ids have started again and caught up, a read finds new rows there. */
    List<RelayStore.Range> rangesWithOverlap() {
        List<RelayStore.Range> wider = new ArrayList<>(ranges);
        int last = wider.size() - 1;
        long lowest = last == 0 ? 1 : wider.get(last - 1).to() + 1;
        wider.set(last, new RelayStore.Range(Math.max(lowest, wider.get(last).from() - OVERLAP), Long.MAX_VALUE));
        return wider;
    }

    boolean contains(long id) {
        // From the end, where nearly all rows are.
        int at = ranges.size() - 1;
        while (at > 0 && ranges.get(at).from() > id) {
            at--;
        }
        return ranges.get(at).from() <= id && id <= ranges.get(at).to();
    }

    /**
     * Takes in the result of a read of the ranges.
     *
     * @param full whether the read stopped at its limit, and so says nothing of later ids
     * @param endedUpTo before the read began, every id up to this was known to be committed or abandoned; negative if the
     *     database cannot tell
     */
    void read(List<RelayStore.Row> rows, boolean full, long endedUpTo) {
        long closedUpTo = full ? Math.min(endedUpTo, rows.get(rows.size() - 1).id()) : endedUpTo;
        List<RelayStore.Range> left = new ArrayList<>();
        int next = 0;
        for (RelayStore.Range range : ranges) {
            long from = Math.max(range.from(), closedUpTo + 1);
            for (; next < rows.size() && rows.get(next).id() <= range.to(); next++) {
                long seen = rows.get(next).id();
                if (from < seen) {
                    left.add(new RelayStore.Range(from, seen - 1));
                }
                from = Math.max(from, seen + 1);
            }
            if (from <= range.to()) {
                left.add(new RelayStore.Range(from, range.to()));
            }
        }
        ranges = endedUpTo < 0 ? mergeOldest(left) : mergeNearest(left);
    }

    /** If the database cannot tell that a gap stays empty, it never closes. So the old ones become one range that reaches back to the start. */
    private static List<RelayStore.Range> mergeOldest(List<RelayStore.Range> ranges) {
        int excess = ranges.size() - MAX_GAPS_THAT_NEVER_CLOSE;
        if (excess > 0) {
            ranges.set(
                    excess,
                    new RelayStore.Range(
                            ranges.get(0).from(), ranges.get(excess).to()));
            ranges.subList(0, excess).clear();
        }
        return ranges;
    }

    /** Merging takes in the ids between two gaps again, so choose where those are fewest. */
    private static List<RelayStore.Range> mergeNearest(List<RelayStore.Range> ranges) {
        int excess = ranges.size() - MAX_GAPS;
        if (excess <= 0) {
            return ranges;
        }
        Set<Integer> joinedToPrevious = IntStream.range(1, ranges.size())
                .boxed()
                .sorted(Comparator.comparingLong(
                        i -> ranges.get(i).from() - ranges.get(i - 1).to()))
                .limit(excess)
                .collect(Collectors.toSet());
        List<RelayStore.Range> merged = new ArrayList<>();
        for (int i = 0; i < ranges.size(); i++) {
            RelayStore.Range first = joinedToPrevious.contains(i) ? merged.remove(merged.size() - 1) : ranges.get(i);
            merged.add(new RelayStore.Range(first.from(), ranges.get(i).to()));
        }
        return merged;
    }
}
