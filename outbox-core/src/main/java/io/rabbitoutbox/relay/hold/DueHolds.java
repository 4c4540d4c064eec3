package io.rabbitoutbox.relay.hold;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.relay.publish.InFlight;
import io.rabbitoutbox.relay.publish.KeySequence;
import io.rabbitoutbox.spi.store.Lease;
import io.rabbitoutbox.spi.store.RelayStore;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;

/**
 * Reads the rows of holds that are due, and puts them in flight again. The holds of one destination share a number, their
 * lane. The lanes take turns, so that a backlog for one destination delays neither fresh rows nor the retries for another.
 */
public final class DueHolds {
    private static final int HELD_ROWS = 2048;
    private static final int ROUND_ROWS = 1024;
    private static final int PAGE_ROWS = 128;
    private static final int ROUNDS_PER_STEP = 8;

    /** Beyond this many lanes, destinations share one per exchange, since routing keys can be countless. */
    private static final int MAX_LANES = 256;

    private static final long OPERATOR_POLL_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final long MIN_POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private static final Duration LOCKED_PAUSE = Duration.ofSeconds(2);
    private static final String LOCKED = "another transaction has locked its row";
    private static final String TAKEN_OVER = "Another relay has taken over";

    private final RelayStore store;
    private final Lease lease;
    private final InFlight inFlight;
    private final LockedRows locks;
    private final Runnable blockedByLock;
    private final LongSupplier clock;

    /** The lane that was served last is at the end. */
    private final Map<Integer, DestinationBackoff> lanes = new LinkedHashMap<>();

    private boolean discovered;

    public DueHolds(
            RelayStore store,
            Lease lease,
            InFlight inFlight,
            LockedRows locks,
            Runnable blockedByLock,
            LongSupplier clock) {
        this.store = store;
        this.lease = lease;
        this.inFlight = inFlight;
        this.locks = locks;
        this.blockedByLock = blockedByLock;
        this.clock = clock;
        lane(RelayStore.READY_LANE).roundSize = DestinationBackoff.MAX_ROUND;
    }

    /** Returned messages already wait for their retry delay, so all routing keys of an exchange can share one lane. */
    public static int forFault(Message message) {
        return laneId("fault", message.exchange());
    }

    public int forBackPressure(Message message) {
        int id = laneId(message.exchange(), message.routingKey());
        if (!lanes.containsKey(id) && lanes.size() >= MAX_LANES) {
            id = laneId("full", message.exchange());
        }
        if (!lanes.containsKey(id)) {
            lane(id).pause(clock.getAsLong());
        }
        return id;
    }

    /** Notes that a hold has been given this state. */
    public void noteDueTime(RelayStore.HoldState state) {
        Duration dueIn = state.dueIn();
        if (dueIn != null) {
            DestinationBackoff lane = lane(state.lane());
            long at = clock.getAsLong() + dueIn.toNanos();
            lane.dueAt = at - lane.dueAt < 0 ? at : lane.dueAt;
        }
    }

    /** Notes that a sequence is no longer in flight. */
    public void sequenceEnded(KeySequence sequence) {
        if (sequence.lane != null) {
            DestinationBackoff lane = lane(sequence.lane);
            boolean refused = HoldDecisions.isBackPressure(sequence.failure)
                    && lane.id
                            == forBackPressure(
                                    requireNonNull(sequence.head().outgoing).message());
            lane.sequenceEnded(sequence.nextId != 0, refused, clock.getAsLong());
        }
    }

    /** Runs the rounds that are due, and returns the nanoseconds until the next. */
    public long step() {
        if (!discovered) {
            store.lanes().forEach(this::lane);
            discovered = true;
        }
        int rounds = 0;
        for (DestinationBackoff lane : List.copyOf(lanes.values())) {
            if (rounds < ROUNDS_PER_STEP && lane.nanosUntilRound(clock.getAsLong()) == 0 && room() >= PAGE_ROWS) {
                rounds++;
                lanes.remove(lane.id);
                if (round(lane)) {
                    lanes.put(lane.id, lane);
                }
            }
        }
        long now = clock.getAsLong();
        return room() < PAGE_ROWS
                ? Long.MAX_VALUE
                : lanes.values().stream()
                        .mapToLong(lane -> lane.nanosUntilRound(now))
                        .min()
                        .orElse(Long.MAX_VALUE);
    }

    /** Says whether the lane is still needed. */
    private boolean round(DestinationBackoff lane) {
        int extra = locks.extraHoldsToRead();
        List<RelayStore.DueHold> holds =
                lane.cursor.read(from -> store.holds(lease, lane.id, from, lane.roundSize + extra));
        long now = clock.getAsLong();
        Map<Long, RelayStore.DueHold> byDueTime = new LinkedHashMap<>();
        long nextIn = OPERATOR_POLL_NANOS;
        for (RelayStore.DueHold hold : holds) {
            if (hold.nanosLeft() > 0) {
                nextIn = Math.max(MIN_POLL_NANOS, hold.nanosLeft());
                break;
            } else if (!inFlight.isActive(hold.id())) {
                byDueTime.put(hold.id(), hold);
            }
        }
        if (locks.removeLockedHolds(byDueTime.keySet())) {
            blockedByLock.run();
            nextIn = locks.extraHoldsToRead() > extra ? 0 : Math.min(nextIn, OPERATOR_POLL_NANOS);
        }
        NavigableMap<Long, RelayStore.DueHold> due = new TreeMap<>();
        byDueTime.values().stream().limit(lane.roundSize).forEach(hold -> due.put(hold.id(), hold));
        boolean ready = lane.id == RelayStore.READY_LANE;
        lane.dueAt = due.isEmpty() ? now + (ready ? Math.min(nextIn, OPERATOR_POLL_NANOS) : nextIn) : now;
        if (!due.isEmpty()) {
            NavigableMap<Long, RelayStore.DueHold> unserved = due.tailMap(lane.servedUpTo, false);
            read(lane, unserved.isEmpty() ? due : unserved);
        }
        // If the database's clock has stepped back, only a read from the start sees every hold.
        return ready || !holds.isEmpty() || !lane.cursor.lastReadWasWhole();
    }

    private void read(DestinationBackoff lane, NavigableMap<Long, RelayStore.DueHold> due) {
        RelayStore.Changes unsent = new RelayStore.Changes();
        int budget = Math.min(ROUND_ROWS, room());
        while (!due.isEmpty() && budget >= PAGE_ROWS) {
            long fromId = due.values().stream()
                    .mapToLong(RelayStore.DueHold::headId)
                    .min()
                    .orElseThrow();
            List<RelayStore.Row> page = store.held(List.copyOf(due.keySet()), fromId, PAGE_ROWS);
            if (!store.owns(lease)) {
                // The new owner may have parked a head, and these would be its followers.
                throw new OutboxException(TAKEN_OVER);
            }
            Set<Long> locked = locks.lockedAmong(page);
            budget -= page.size();
            long cutHold = page.size() == PAGE_ROWS ? page.get(PAGE_ROWS - 1).holdId() : Long.MAX_VALUE;
            Map<Long, List<RelayStore.Row>> byHold =
                    page.stream().collect(Collectors.groupingBy(RelayStore.Row::holdId));
            while (!due.isEmpty() && due.firstKey() <= cutHold) {
                RelayStore.DueHold hold = due.pollFirstEntry().getValue();
                List<RelayStore.Row> rows = byHold.get(hold.id());
                if (rows == null) {
                    // If the hold is not empty after all, its rows are below the head, so look from the start.
                    unsent.releasedIfEmpty().add(hold.id());
                    unsent.states().add(RelayStore.HoldState.ready(hold.id(), 0));
                } else if (rows.stream().anyMatch(row -> locked.contains(row.id()))) {
                    if (!rows.stream().allMatch(locks::isConfirmed)) {
                        blockedByLock.run();
                    }
                    unsent.states()
                            .add(new RelayStore.HoldState(
                                    hold.id(), lane.id, LOCKED_PAUSE, hold.headId(), hold.attempts(), LOCKED));
                } else {
                    admit(lane, hold, rows, hold.id() != cutHold);
                }
                lane.servedUpTo = due.isEmpty() ? 0 : hold.id();
            }
        }
        if (!unsent.isEmpty()) {
            // If a hold turns out to be locked, the next round leaves it out.
            if (locks.record(unsent) == LockedRows.Recorded.LEASE_REFUSED) {
                throw new OutboxException(TAKEN_OVER);
            }
            if (lane.id != RelayStore.READY_LANE) {
                // Some of these holds have moved to the ready lane, which would otherwise not look for up to a second.
                unsent.states().forEach(this::noteDueTime);
            }
        }
    }

    private void admit(DestinationBackoff lane, RelayStore.DueHold hold, List<RelayStore.Row> rows, boolean complete) {
        RelayStore.Row head = rows.get(0);
        KeySequence sequence = new KeySequence(head.orderingKey());
        sequence.holdId = hold.id();
        sequence.lane = lane.id;
        sequence.complete = complete;
        sequence.attempts = head.id() == hold.headId() ? hold.attempts() : 0;
        lane.took(rows.size());
        inFlight.admit(sequence, rows);
    }

    /** One page is allowed whatever the memory, or fresh rows could keep all holds waiting. */
    private int room() {
        int rows = lanes.values().stream().mapToInt(DestinationBackoff::rows).sum();
        return Math.min(HELD_ROWS - rows, Math.max(rows == 0 ? PAGE_ROWS : 0, inFlight.rowsThatFit()));
    }

    private DestinationBackoff lane(int id) {
        return lanes.computeIfAbsent(id, key -> new DestinationBackoff(key, clock));
    }

    /** The number is positive, so it is never the ready lane. Destinations whose numbers collide only share a back-off. */
    private static int laneId(String first, String second) {
        return Math.floorMod((first + '\0' + second).hashCode(), Integer.MAX_VALUE - 1) + 1;
    }
}
