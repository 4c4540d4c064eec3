package io.rabbitoutbox.spi.store;

import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.spi.Outgoing;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The relay's view of the outbox. A row is <em>fresh</em>, <em>scheduled</em>, or in a <em>hold</em>. A hold is a line
 * of rows that wait: one failed message, or all waiting messages of one ordering key. No read waits for a writer,
 * and a delete or a record soon gives up with {@link RowsLocked}.
 */
public interface RelayStore {
    /** Stands for "in no hold". */
    long NO_HOLD = 0;

    /** The lane of holds that are due without a pause. Operators' replays and discards put holds here. */
    int READY_LANE = 0;

    /** Rows up to this size come with their content. */
    int INLINE_BYTES = 4096;

    /** Ids from and to, both included. */
    record Range(long from, long to) {}

    /**
     * A stored message.
     *
     * @param holdId the hold that it is in or, for a fresh row, the hold on its key
     * @param slot the number that decides its partition
     * @param content null if the row is too large to come inline
     */
    record Row(
            long id,
            @Nullable String orderingKey,
            long holdId,
            long slot,
            long bytes,
            @Nullable Content content) {}

    /** A row's columns, not yet decoded. */
    interface Content {
        /** Decodes them, or throws IllegalArgumentException with the reason why they cannot be published. */
        Outgoing decode(int maxPayloadBytes);
    }

    /**
     * Who may still commit an id up to the highest one.
     *
     * @param open the transactions that could write to the outbox after the id was seen, each with its xid, which
     *     changes no later than its rows become visible
     */
    record Writers(long highestId, Map<String, String> open) {}

    /** Up to an id, these are the only fresh rows that can still commit. Some may have done so. */
    record DirtyRead(long upTo, List<Long> ids) {}

    /**
     * What the rows that must wait have in common.
     *
     * @param routes each is an exchange, a space and a routing key
     */
    record Obstacles(List<String> keys, List<String> exchanges, List<String> routes) {}

    /** The rows that a search has found, how far it came, and whether it stopped at its limit. */
    record Ahead(List<Long> ids, long searchedUpTo, boolean full) {}

    /** A row that another transaction has locked. */
    record Locked(long id, @Nullable String orderingKey, boolean fresh) {}

    /** The next scheduled message. */
    record NextScheduled(Instant dueAt, Instant now) implements Due {}

    /**
     * A hold that is not parked.
     *
     * @param headId no row of the hold is expected below this id
     * @param attempts the failures charged to the row with that id
     */
    record DueHold(long id, long headId, int attempts, Instant dueAt, Instant now) implements Due {}

    /** A hold to create, whose state is then set by a {@link HoldState}. */
    record NewHold(long id, @Nullable String orderingKey, long slot) {}

    /**
     * A hold's new state.
     *
     * @param dueIn null while its first message is parked
     */
    record HoldState(
            long id,
            int lane,
            @Nullable Duration dueIn,
            long headId,
            int attempts,
            @Nullable String error) {
        /** The state of a hold that can go on at once. */
        public static HoldState ready(long holdId, long headId) {
            return new HoldState(holdId, READY_LANE, Duration.ZERO, headId, 0, null);
        }
    }

    /**
     * A row to move to the parking table.
     *
     * @param holdId the hold that the row is in and that waits for it, which becomes due instead if the row is gone
     */
    record Park(long rowId, long holdId, ParkCause cause, int attempts, String error) {}

    /**
     * What a relay records in one transaction. Holds are released after rows have joined them or been parked.
     *
     * @param joining the rows to put in each hold
     * @param releasedIfEmpty holds to delete if they have no rows
     */
    record Changes(
            List<NewHold> created,
            Map<Long, List<Long>> joining,
            List<HoldState> states,
            List<Park> parked,
            List<Long> releasedIfEmpty) {
        /** No changes yet, in mutable collections. */
        public Changes() {
            this(new ArrayList<>(), new LinkedHashMap<>(), new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
        }

        /** Whether there is nothing to record. */
        public boolean isEmpty() {
            return joining.isEmpty() && states.isEmpty() && parked.isEmpty() && releasedIfEmpty.isEmpty();
        }
    }

    /** The lease's fresh rows in the sorted ranges, except the skipped ones, in id order and from one snapshot. */
    List<Row> fresh(Lease lease, List<Range> ranges, List<Long> skipped, int limit);

    /** Whether no row of any kind has this id or a higher one. It costs less than any other read. */
    boolean isEmptyFrom(long id);

    /** The open writers, with the highest id above the given one, or empty if this database cannot tell now. */
    Optional<Writers> writers(long aboveId);

    /** The lease's fresh rows in the sorted ranges, uncommitted ones too, or empty if this database cannot tell now. */
    Optional<DirtyRead> dirtyRead(Lease lease, List<Range> ranges, int limit);

    /**
     * Searches the lease's fresh rows from an id on, in id order, for those that meet no obstacle. It leaves a row out
     * if its key has an earlier fresh one, from the position on, that the search has not found. Its cost is not bounded.
     */
    Ahead ahead(Lease lease, long position, long from, Obstacles obstacles, int limit);

    /** Those of the rows that another transaction has locked. */
    List<Locked> locked(List<Long> ids);

    /** Those of the holds that another transaction has locked. */
    List<Long> lockedHolds(List<Long> ids);

    /** The content of those rows that still exist. */
    Map<Long, Content> load(List<Long> ids);

    /** Deletes confirmed rows that were read under a lease. A confirm stays true, so only its server run must be current. */
    void delete(Lease lease, List<Long> ids);

    /** Throws {@link io.rabbitoutbox.SetupException} if the tables are set up in a way that hides or reorders rows. */
    void requireSoundTables();

    /** If new ids are below those of waiting rows, this puts them back in order, ends all leases and throws. */
    void requireRisingIds();

    /** Records the changes if the lease is still current, and says whether it was. */
    boolean record(Lease lease, Changes changes);

    /** Whether the lease is still current, and so was during every earlier read. */
    boolean owns(Lease lease);

    /** The lanes that have holds which are not parked. */
    List<Integer> lanes();

    /** The lease's holds in a lane, by due time from the given time on. Some may not be due yet. */
    List<DueHold> holds(Lease lease, int lane, @Nullable Instant from, int limit);

    /** The rows of the holds from an id on, ordered by hold and id. */
    List<Row> held(List<Long> holdIds, long fromId, int limit);

    /** The earliest scheduled message from the given time on, or nothing. */
    List<NextScheduled> nextScheduled(@Nullable Instant from);

    /** Makes due messages fresh, with new ids and in order of their times, and returns how many. */
    int promote(Instant from, int limit);

    /**
     * Deletes idle key locks among some of those after the given key.
     *
     * @return the key to go on after, or null at the end
     */
    @Nullable
    String purgeKeyLocks(String after);
}
