package io.rabbitoutbox.jdbc.outbox;

import io.rabbitoutbox.jdbc.sql.Lists;
import io.rabbitoutbox.spi.store.Lease;
import io.rabbitoutbox.spi.store.RelayStore.Range;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/** The conditions of the relay's reads that are written into a statement's text. They hold only numbers. */
final class ScanConditions {
    private static final int SHORT_RANGE = 32;

    private ScanConditions() {}

    /** Short ranges are listed id by id. After a range, but not after a single id, InnoDB walks on over deleted rows. */
    static String inRanges(List<Range> ranges) {
        List<String> parts = new ArrayList<>();
        List<Long> listed = new ArrayList<>();
        for (Range range : ranges) {
            if (range.to() - range.from() < SHORT_RANGE) {
                LongStream.rangeClosed(range.from(), range.to()).forEach(listed::add);
            } else {
                parts.add("m.id BETWEEN " + range.from() + " AND " + range.to());
            }
        }
        Lists.parts(listed).forEach(ids -> parts.add("m.id IN (" + join(ids, String::valueOf, ",") + ")"));
        return String.join(" OR ", parts);
    }

    /** The condition that keeps a query to the lease's partitions. */
    static String owned(Lease lease, String slot) {
        return lease.ownsAll()
                ? ""
                : "AND MOD(" + slot + ", " + lease.partitions() + ") IN ("
                        + join(lease.epochs().keySet(), String::valueOf, ", ") + ")";
    }

    static <T> String join(Collection<T> values, Function<T, String> text, String separator) {
        return values.stream().map(text).collect(Collectors.joining(separator));
    }
}
