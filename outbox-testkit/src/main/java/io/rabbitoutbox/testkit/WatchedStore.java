package io.rabbitoutbox.testkit;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.jdbc.admin.Timetable;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.parking.Parking;
import io.rabbitoutbox.spi.Outgoing;
import io.rabbitoutbox.spi.store.RelayStore;
import io.rabbitoutbox.spi.store.StorePorts;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A store as the kit sees it. The database's clock cannot be stopped, so each due time is moved to a far future where
 * it stands for a time of the test, and moved to the present when the test gets there.
 */
final class WatchedStore {
    private static final Instant TIME_ZERO = Instant.parse("5000-01-01T00:00:00Z");

    private final StorePorts store;
    private final Timetable timetable;
    private final Timeline timeline;
    private Set<Long> seen = Set.of();
    private Optional<Duration> nextDue = Optional.empty();
    private volatile boolean written;

    WatchedStore(StorePorts store, Timeline timeline) {
        this.store = store;
        this.timetable = store.port(Timetable.class);
        this.timeline = timeline;
        store.wakeups().listen(committed -> written = true);
    }

    boolean isWritten() {
        return written;
    }

    /** Reports the outbox rows that are new since the last look, and brings the due times in line with the test's. */
    void look(Consumer<Message> enqueued) {
        written = false;
        List<Timetable.Wait> waits = timetable.waits();
        List<Long> ids = timetable.outboxIds();
        List<Long> added = ids.stream().filter(id -> !seen.contains(id)).toList();
        seen = Set.copyOf(ids);
        if (!added.isEmpty()) {
            Map<Long, Instant> times = waits.stream()
                    .filter(wait -> wait.kind() == Timetable.Kind.SCHEDULED)
                    .collect(Collectors.toMap(Timetable.Wait::id, Timetable.Wait::dueAt));
            new TreeMap<>(store.relay().load(added))
                    .forEach((id, row) -> decode(row, times.get(id)).ifPresent(enqueued));
        }
        List<Duration> pending = new ArrayList<>();
        waits.forEach(wait -> align(wait).ifPresent(pending::add));
        nextDue = pending.stream().min(Comparator.naturalOrder());
    }

    /** The test's time at which something in the tables comes due, as of the last look. */
    Optional<Duration> nextDue() {
        return nextDue;
    }

    void clear() {
        timetable.clear();
    }

    List<ParkedMessage> parked() {
        return Parking.of(store).list(ParkedFilter.all(), Integer.MAX_VALUE);
    }

    /** Returns the test's time at which it is due, unless that has come. */
    private Optional<Duration> align(Timetable.Wait wait) {
        if (wait.dueAt().isBefore(TIME_ZERO)) {
            if (wait.nanosLeft() == 0) {
                return Optional.empty();
            }
            Duration due = timeline.now().plus(Duration.between(wait.now(), wait.dueAt()));
            timetable.move(wait, TIME_ZERO.plus(due).truncatedTo(ChronoUnit.MICROS));
            return Optional.of(due);
        }
        Duration due = Duration.between(TIME_ZERO, wait.dueAt());
        if (due.compareTo(timeline.now()) > 0) {
            return Optional.of(due);
        }
        timetable.move(wait, wait.now());
        return Optional.empty();
    }

    private static Optional<Message> decode(RelayStore.Content row, @Nullable Instant deliverAt) {
        try {
            Outgoing outgoing = row.decode(Integer.MAX_VALUE);
            Message message = outgoing.message();
            if (outgoing.rung() != null) {
                return Optional.of(message.withDelay(outgoing.rung()));
            }
            return Optional.of(deliverAt == null ? message : message.withDeliverAt(deliverAt));
        } catch (IllegalArgumentException e) {
            // A row written by SQL that is no message. The relay parks it, with this reason.
            return Optional.empty();
        }
    }
}
