package io.rabbitoutbox.testkit;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;

/** The test's time, which starts at zero, and the messages that wait for it in the broker's rungs. */
final class Timeline {
    private final NavigableMap<Duration, List<Runnable>> alarms = new TreeMap<>();
    private Duration now = Duration.ZERO;

    Duration now() {
        return now;
    }

    void after(Duration delay, Runnable action) {
        alarms.computeIfAbsent(now.plus(delay), due -> new ArrayList<>()).add(action);
    }

    void clear() {
        alarms.clear();
    }

    Optional<Duration> nextDue() {
        return Optional.ofNullable(alarms.ceilingKey(now));
    }

    void moveTo(Duration time) {
        now = time;
        while (!alarms.isEmpty() && alarms.firstKey().compareTo(now) <= 0) {
            alarms.pollFirstEntry().getValue().forEach(Runnable::run);
        }
    }
}
