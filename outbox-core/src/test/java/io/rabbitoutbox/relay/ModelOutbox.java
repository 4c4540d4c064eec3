package io.rabbitoutbox.relay;

import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.spi.Outgoing;
import io.rabbitoutbox.spi.store.DatabasePool;
import io.rabbitoutbox.spi.store.Lease;
import io.rabbitoutbox.spi.store.RelayStore;
import io.rabbitoutbox.spi.store.RowsLocked;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The outbox's tables in memory. Before and after each operation the rest of the world gets a turn. */
class ModelOutbox implements RelayStore, DatabasePool {
    /** A committed message. */
    static final class Stored {
        final long id;
        final Message message;
        final boolean large;
        long holdId;

        Stored(long id, Message message, boolean large) {
            this.id = id;
            this.message = message;
            this.large = large;
        }
    }

    private static final class Hold {
        int lane;
        Instant dueAt;
        long headId;
        int attempts;
    }

    final NavigableMap<Long, Stored> rows = new TreeMap<>();
    final List<Stored> parked = new ArrayList<>();
    final Set<String> openWriters = new HashSet<>();
    final NavigableMap<Long, Stored> uncommitted = new TreeMap<>();
    final Set<Long> locked = new HashSet<>();
    final Set<Long> lockedHolds = new HashSet<>();

    /** As under InnoDB's gap locks, which no row shows. */
    boolean refusesNewHolds;

    boolean allowsDirtyReads;
    long lastId;
    long epoch;

    private final Map<Long, Hold> holds = new TreeMap<>();
    private final Map<String, Long> holdsByKey = new HashMap<>();
    private final LongSupplier clock;
    private final Runnable world;
    private final boolean knowsWriters;

    ModelOutbox(LongSupplier clock, Runnable world, boolean knowsWriters) {
        this.clock = clock;
        this.world = world;
        this.knowsWriters = knowsWriters;
    }

    boolean isEmpty() {
        return rows.isEmpty() && parked.isEmpty() && holds.isEmpty();
    }

    void unlockAll() {
        locked.clear();
        lockedHolds.clear();
        refusesNewHolds = false;
    }

    /** An operator's replay or discard of a parked message. */
    void unpark(Stored row, boolean replay) {
        parked.remove(row);
        if (row.holdId != NO_HOLD) {
            resume(row.holdId);
        }
        if (replay) {
            Stored again = row.holdId != NO_HOLD ? row : new Stored(++lastId, row.message, row.large);
            rows.put(again.id, again);
        }
    }

    @Override
    public Optional<Throwable> failure() {
        return Optional.empty();
    }

    @Override
    public <T> T waitingOnce(Supplier<T> work) {
        return work.get();
    }

    @Override
    public List<Row> fresh(Lease lease, List<Range> ranges, List<Long> skipped, int limit) {
        Set<Long> skip = new HashSet<>(skipped);
        return atomically(() -> ranges.stream()
                .flatMap(range -> rows.subMap(range.from(), true, range.to(), true).values().stream())
                .filter(row -> row.holdId == NO_HOLD && !skip.contains(row.id))
                .limit(limit)
                .map(row -> read(row, holdOn(row.message.orderingKey())))
                .toList());
    }

    @Override
    public boolean isEmptyFrom(long id) {
        return atomically(() -> rows.tailMap(id).isEmpty());
    }

    @Override
    public Optional<Writers> writers(long aboveId) {
        return atomically(() -> Optional.of(new Writers(
                        Math.max(aboveId, rows.isEmpty() ? 0 : rows.lastKey()),
                        openWriters.stream().collect(Collectors.toMap(name -> name, name -> ""))))
                .filter(writers -> knowsWriters));
    }

    @Override
    public Optional<DirtyRead> dirtyRead(Lease lease, List<Range> ranges, int limit) {
        return atomically(() -> Optional.of(new DirtyRead(
                        lastId,
                        Stream.concat(rows.keySet().stream(), uncommitted.keySet().stream())
                                .sorted()
                                .toList()))
                .filter(read -> allowsDirtyReads));
    }

    /** Any row may be missed, and the obstacles decide only which. */
    @Override
    public Ahead ahead(Lease lease, long position, long from, Obstacles obstacles, int limit) {
        return atomically(() -> {
            Set<String> behindOthers = new HashSet<>();
            List<Long> ids = new ArrayList<>();
            for (Stored row : rows.tailMap(position).values()) {
                String key = row.message.orderingKey();
                boolean meetsNone = row.id >= from
                        && (key == null || !obstacles.keys().contains(key))
                        && !obstacles.routes().contains("x " + row.message.routingKey());
                if (row.holdId == NO_HOLD && meetsNone && !behindOthers.contains(key)) {
                    ids.add(row.id);
                } else if (row.holdId == NO_HOLD && key != null) {
                    behindOthers.add(key);
                }
            }
            return new Ahead(ids, lastId, false);
        });
    }

    @Override
    public List<Locked> locked(List<Long> ids) {
        return atomically(() -> ids.stream()
                .filter(id -> locked.contains(id) && rows.containsKey(id))
                .distinct()
                .map(rows::get)
                .map(row -> new Locked(row.id, row.message.orderingKey(), row.holdId == NO_HOLD))
                .toList());
    }

    @Override
    public List<Long> lockedHolds(List<Long> ids) {
        return atomically(() -> ids.stream().filter(this::isLockedHold).toList());
    }

    @Override
    public Map<Long, Content> load(List<Long> ids) {
        return atomically(() -> ids.stream()
                .filter(rows::containsKey)
                .collect(Collectors.toMap(id -> id, id -> content(rows.get(id)), (first, same) -> first)));
    }

    @Override
    public void delete(Lease lease, List<Long> ids) {
        atomically(() -> {
            requireUnlocked(ids);
            return rows.keySet().removeAll(Set.copyOf(ids));
        });
    }

    @Override
    public void requireSoundTables() {}

    @Override
    public void requireRisingIds() {}

    @Override
    public boolean record(Lease lease, Changes changes) {
        return atomically(() -> {
            if (owns(lease)) {
                apply(changes);
            }
            return owns(lease);
        });
    }

    @Override
    public boolean owns(Lease lease) {
        return lease.epochs().get(0) == epoch;
    }

    @Override
    public List<Integer> lanes() {
        return atomically(
                () -> holds.values().stream().map(hold -> hold.lane).distinct().toList());
    }

    @Override
    public List<DueHold> holds(Lease lease, int lane, Instant from, int limit) {
        return atomically(() -> holds.entrySet().stream()
                .filter(hold -> hold.getValue().lane == lane && hold.getValue().dueAt != null)
                .map(hold -> new DueHold(
                        hold.getKey(), hold.getValue().headId, hold.getValue().attempts, hold.getValue().dueAt, now()))
                .filter(hold -> from == null || !hold.dueAt().isBefore(from))
                .sorted(Comparator.comparing(DueHold::dueAt))
                .limit(limit)
                .toList());
    }

    @Override
    public List<Row> held(List<Long> holdIds, long fromId, int limit) {
        Set<Long> wanted = new HashSet<>(holdIds);
        return atomically(() -> rows.tailMap(fromId).values().stream()
                .filter(row -> wanted.contains(row.holdId))
                .sorted(Comparator.comparingLong(row -> row.holdId))
                .limit(limit)
                .map(row -> read(row, row.holdId))
                .toList());
    }

    @Override
    public List<NextScheduled> nextScheduled(Instant from) {
        return List.of();
    }

    @Override
    public int promote(Instant from, int limit) {
        throw new AssertionError("Nothing is scheduled");
    }

    @Override
    public String purgeKeyLocks(String after) {
        throw new AssertionError("A session does not purge");
    }

    private void requireUnlocked(List<Long> ids) {
        if (ids.stream().anyMatch(id -> locked.contains(id) && rows.containsKey(id))) {
            throw new RowsLocked(new SQLException());
        }
    }

    private boolean isLockedHold(long id) {
        return lockedHolds.contains(id) && holds.containsKey(id);
    }

    private void apply(Changes changes) {
        if ((refusesNewHolds && !changes.created().isEmpty())
                || changes.states().stream().map(HoldState::id).anyMatch(this::isLockedHold)
                || changes.releasedIfEmpty().stream().anyMatch(this::isLockedHold)) {
            throw new RowsLocked(new SQLException());
        }
        changes.joining().values().forEach(this::requireUnlocked);
        requireUnlocked(changes.parked().stream().map(Park::rowId).toList());
        for (NewHold hold : changes.created()) {
            assertThat(holdOn(hold.orderingKey())).as("a second hold on a key").isEqualTo(NO_HOLD);
            assertThat(holds.put(hold.id(), new Hold())).isNull();
            holdsByKey.put(hold.orderingKey(), hold.id());
        }
        changes.joining()
                .forEach((hold, ids) ->
                        ids.stream().filter(rows::containsKey).forEach(id -> rows.get(id).holdId = hold));
        List<Long> orphaned = new ArrayList<>();
        for (Park park : changes.parked()) {
            Stored row = rows.remove(park.rowId());
            if (row != null) {
                row.holdId = park.holdId();
                parked.add(row);
            } else if (park.holdId() != NO_HOLD) {
                orphaned.add(park.holdId());
            }
        }
        if (!changes.releasedIfEmpty().isEmpty()) {
            Set<Long> empty = new HashSet<>(changes.releasedIfEmpty());
            rows.values().forEach(row -> empty.remove(row.holdId));
            holds.keySet().removeAll(empty);
            holdsByKey.values().removeAll(empty);
        }
        changes.states().stream().filter(state -> holds.containsKey(state.id())).forEach(this::set);
        orphaned.forEach(this::resume);
    }

    private void resume(long holdId) {
        set(RelayStore.HoldState.ready(holdId, 0));
    }

    private void set(HoldState state) {
        Hold hold = holds.get(state.id());
        hold.lane = state.lane();
        hold.dueAt = state.dueIn() == null ? null : now().plus(state.dueIn());
        hold.headId = state.headId();
        hold.attempts = state.attempts();
    }

    private long holdOn(String key) {
        return key == null ? NO_HOLD : holdsByKey.getOrDefault(key, NO_HOLD);
    }

    private static Row read(Stored row, long holdId) {
        return new Row(
                row.id, row.message.orderingKey(), holdId, 0, row.large ? 3 << 20 : 1, row.large ? null : content(row));
    }

    private static Content content(Stored row) {
        return maxPayloadBytes -> new Outgoing(row.message, null);
    }

    private Instant now() {
        return Instant.ofEpochSecond(1_000_000, clock.getAsLong());
    }

    private <T> T atomically(Supplier<T> operation) {
        world.run();
        T result = operation.get();
        world.run();
        return result;
    }
}
