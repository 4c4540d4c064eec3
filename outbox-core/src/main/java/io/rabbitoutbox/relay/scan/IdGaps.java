package io.rabbitoutbox.relay.scan;

import io.rabbitoutbox.spi.store.RelayStore;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The ids that may still turn up as fresh rows. Ids are drawn at insert but appear at commit, so a read must cover the
 * gaps behind it as well as the ids ahead. Reading only these spares it the rows already sent, whose remains PostgreSQL
 * keeps while an old snapshot is open.
 */
final class IdGaps {
    static final List<RelayStore.Range> EVERYTHING = List.of(new RelayStore.Range(1, Long.MAX_VALUE));

    private static final int OVERLAP = 16;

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

    /** The first id of the open-ended range. It goes back when a reopened or merged range joins that one. */
    long position() {
        return ranges.get(ranges.size() - 1).from();
    }

    long idsUpTo(long id) {
        return ranges.stream()
                .mapToLong(range -> Math.max(0, Math.min(id, range.to()) - range.from() + 1))
                .sum();
    }

    /** Takes out the rows that a read of the ranges has found. */
    void seen(List<RelayStore.Row> rows) {
        List<RelayStore.Range> left = new ArrayList<>();
        int next = 0;
        for (RelayStore.Range range : ranges) {
            long from = range.from();
            for (; next < rows.size() && rows.get(next).id() <= range.to(); next++) {
                long seen = rows.get(next).id();
                if (from < seen) {
                    left.add(new RelayStore.Range(from, seen - 1));
                }
                from = seen + 1;
            }
            if (from <= range.to()) {
                left.add(new RelayStore.Range(from, range.to()));
            }
        }
        ranges = left;
    }

    /** Takes out all ids up to one, except the given ones. */
    void close(long upTo, List<Long> except) {
        if (ranges.get(0).from() <= upTo) {
            ranges = union(Stream.concat(
                    except.stream().filter(id -> id <= upTo && contains(id)).map(id -> new RelayStore.Range(id, id)),
                    ranges.stream()
                            .filter(range -> range.to() > upTo)
                            .map(range -> new RelayStore.Range(Math.max(range.from(), upTo + 1), range.to()))));
        }
    }

    void reopen(RelayStore.Range range) {
        ranges = union(Stream.concat(Stream.of(range), ranges.stream()));
    }

    /** The gaps, and of the ids beyond them only the given ones. */
    List<RelayStore.Range> gapsAnd(List<Long> ids) {
        return union(Stream.concat(
                ranges.stream().limit(ranges.size() - 1L),
                ids.stream().filter(id -> id >= position()).map(id -> new RelayStore.Range(id, id))));
    }

    /** For gaps that never close. The old ones become one range that reaches back to the start. */
    void mergeOldest(int most) {
        int excess = ranges.size() - most;
        if (excess > 0) {
            reopen(new RelayStore.Range(ranges.get(0).from(), ranges.get(excess).to()));
        }
    }

    /** Merging takes in the ids between two gaps again, so choose where those are fewest. */
    void mergeNearest(int most) {
        int excess = ranges.size() - most;
        if (excess > 0) {
            Stream<RelayStore.Range> between = IntStream.range(1, ranges.size())
                    .mapToObj(i -> new RelayStore.Range(
                            ranges.get(i - 1).to() + 1, ranges.get(i).from() - 1))
                    .sorted(Comparator.comparingLong(range -> range.to() - range.from()))
                    .limit(excess);
            ranges = union(Stream.concat(ranges.stream(), between));
        }
    }

    private static List<RelayStore.Range> union(Stream<RelayStore.Range> parts) {
        List<RelayStore.Range> union = new ArrayList<>();
        parts.sorted(Comparator.comparingLong(RelayStore.Range::from)).forEachOrdered(part -> {
            int last = union.size() - 1;
            if (last < 0 || union.get(last).to() < part.from() - 1) {
                union.add(part);
            } else if (union.get(last).to() < part.to()) {
                union.set(last, new RelayStore.Range(union.get(last).from(), part.to()));
            }
        });
        return union;
    }
}
