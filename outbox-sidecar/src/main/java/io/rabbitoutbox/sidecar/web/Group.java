package io.rabbitoutbox.sidecar.web;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.rabbitoutbox.jdbc.ParkedErrors;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Parked messages that failed alike, and what differs between their errors.
 *
 * @param values for each # in the key's pattern, how many members have each value there; empty if there are many values
 */
record Group(
        @JsonUnwrapped GroupKey key, long count, long lastId, Instant lastParkedAt, List<Map<String, Long>> values) {
    private static final int MAX_VALUES = 6;

    /** What the database replaces by # in a pattern, and a # that the error has of its own. */
    private static final Pattern REPLACED = Pattern.compile("#|[0-9a-f-]*[0-9][0-9a-f-]*");

    static Group of(ParkedErrors.Line line) {
        List<Map<String, Long>> values = new ArrayList<>();
        for (Matcher value = REPLACED.matcher(line.text()); value.find(); ) {
            values.add(Map.of(value.group(), line.count()));
        }
        return new Group(GroupKey.of(line), line.count(), line.lastId(), line.lastParkedAt(), values);
    }

    Group plus(Group other) {
        return new Group(
                key,
                count + other.count,
                Math.max(lastId, other.lastId),
                lastParkedAt.isAfter(other.lastParkedAt) ? lastParkedAt : other.lastParkedAt,
                IntStream.range(0, Math.min(values.size(), other.values.size()))
                        .mapToObj(place -> sum(values.get(place), other.values.get(place)))
                        .toList());
    }

    private static Map<String, Long> sum(Map<String, Long> some, Map<String, Long> others) {
        if (some.isEmpty() || others.isEmpty()) {
            return Map.of();
        }
        Map<String, Long> sum = new TreeMap<>(some);
        others.forEach((value, count) -> sum.merge(value, count, Long::sum));
        return sum.size() > MAX_VALUES ? Map.of() : sum;
    }
}
