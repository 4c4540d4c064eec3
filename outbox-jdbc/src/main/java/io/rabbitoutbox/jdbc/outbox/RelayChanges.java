package io.rabbitoutbox.jdbc.outbox;

import static io.rabbitoutbox.jdbc.sql.Columns.byName;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.jdbc.message.MessageColumns;
import io.rabbitoutbox.jdbc.sql.Lists;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.spi.store.Lease;
import io.rabbitoutbox.spi.store.RelayStore;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.statement.Query;

/** Records a relay's changes in one transaction, which locks its lease rows so that no takeover can come between. */
public final class RelayChanges {
    /** A hold with up to this many joining rows takes them in a batch that all such holds share. */
    private static final int FEW_ROWS = 4;

    private RelayChanges() {}

    /** Lets holds go on whose first message is no longer parked. */
    public static void resume(Handle handle, List<Long> holdIds) {
        Lists.update(holdIds, () -> handle.createUpdate("relay.resume_holds").bind("lane", RelayStore.READY_LANE));
    }

    static boolean record(Handle handle, Lease lease, RelayStore.Changes changes) {
        if (!isCurrent(handle.createQuery("relay.lock_epochs"), lease)) {
            return false;
        }
        Lists.batch(
                handle,
                "relay.create_hold",
                changes.created(),
                (batch, hold) -> batch.bind("id", hold.id())
                        .bind("key", hold.orderingKey())
                        .bind("slot", hold.slot()));
        join(handle, changes.joining());
        List<Long> orphaned = park(handle, changes.parked());
        Set<Long> released = release(handle, changes.releasedIfEmpty());
        List<RelayStore.HoldState> states = changes.states().stream()
                .filter(state -> !released.contains(state.id()))
                .toList();
        Lists.batch(
                handle,
                "relay.set_hold",
                states,
                (batch, state) -> batch.bind("id", state.id())
                        .bind("lane", state.lane())
                        .bind("dueIn", state.dueIn())
                        .bind("head", state.headId())
                        .bind("attempts", state.attempts())
                        .bind("error", MessageColumns.errorColumn(state.error())));
        resume(handle, orphaned);
        return true;
    }

    static boolean isCurrent(Query epochs, Lease lease) {
        return Lists.bind(
                        epochs,
                        lease.epochs().keySet().stream().map(Long::valueOf).toList())
                .bind("owner", lease.owner())
                .bind("serverRun", lease.serverRun())
                .map(byName(row -> Map.entry(row.integer("partition_no"), row.number("epoch"))))
                .set()
                .equals(lease.epochs().entrySet());
    }

    private static void join(Handle handle, Map<Long, List<Long>> joining) {
        record Joiner(long hold, long row) {}
        List<Long> alone = new ArrayList<>();
        List<Joiner> few = new ArrayList<>();
        joining.forEach((hold, rows) -> {
            if (rows.equals(List.of(hold))) {
                alone.add(hold);
            } else if (rows.size() <= FEW_ROWS) {
                rows.forEach(row -> few.add(new Joiner(hold, row)));
            } else {
                Lists.update(rows, () -> handle.createUpdate("relay.hold_rows").bind("hold", hold));
            }
        });
        Lists.update(alone, () -> handle.createUpdate("relay.hold_rows_alone"));
        Lists.batch(
                handle,
                "relay.hold_row",
                few,
                (batch, joiner) -> batch.bind("hold", joiner.hold).bind("id", joiner.row));
    }

    /** Returns the holds whose row is gone, because an earlier owner's confirm has deleted it. */
    private static List<Long> park(Handle handle, List<RelayStore.Park> parks) {
        SortedSet<Long> present = new TreeSet<>(Lists.read(
                parks.stream().map(RelayStore.Park::rowId).toList(),
                () -> handle.createQuery("relay.existing_rows"),
                row -> row.number("id")));
        record Reason(ParkCause cause, int attempts, String error, boolean holdsKey) {}
        Map<Reason, List<Long>> byReason = new LinkedHashMap<>();
        for (RelayStore.Park park : parks) {
            Reason reason =
                    new Reason(park.cause(), park.attempts(), park.error(), park.holdId() != RelayStore.NO_HOLD);
            byReason.computeIfAbsent(reason, key -> new ArrayList<>()).add(park.rowId());
        }
        byReason.forEach((reason, ids) -> Lists.update(
                ids,
                () -> handle.createUpdate("relay.park")
                        .bind("holdsKey", reason.holdsKey ? 1 : 0)
                        .bind("cause", reason.cause.name())
                        .bind("attempts", reason.attempts)
                        .bind("error", MessageColumns.errorColumn(reason.error))));
        if (Lists.deleteByIds(handle, "outbox_message", List.copyOf(present)) != present.size()) {
            throw new OutboxException("Another relay has sent a message that was being parked");
        }
        return parks.stream()
                .filter(park -> park.holdId() != RelayStore.NO_HOLD && !present.contains(park.rowId()))
                .map(RelayStore.Park::holdId)
                .toList();
    }

    /** Only the owner adds rows to a hold that is not parked, so one that is empty now stays empty. */
    private static Set<Long> release(Handle handle, List<Long> holdIds) {
        List<Long> empty = Lists.read(holdIds, () -> handle.createQuery("relay.empty_holds"), row -> row.number("id"));
        Lists.deleteByIds(handle, "outbox_relay_hold", empty);
        return Set.copyOf(empty);
    }
}
