package io.rabbitoutbox.jdbc;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.spi.Lease;
import io.rabbitoutbox.spi.RelayStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Records a relay's changes in one transaction, which holds its lease rows so that no takeover can come between. */
final class RelayChanges {
    private final Session session;

    RelayChanges(Session session) {
        this.session = session;
    }

    boolean record(Lease lease, RelayStore.Changes changes) {
        if (!isCurrent(lease, " FOR UPDATE")) {
            return false;
        }
        session.batch(
                "INSERT INTO outbox_relay_hold (id, ordering_key, slot) VALUES (?, ?, ?)",
                changes.created(),
                hold -> Arrays.asList(hold.id(), hold.orderingKey(), hold.slot()));
        join(changes.joining());
        List<Long> orphaned = park(changes.parked());
        Set<Long> released = release(changes.releasedIfEmpty());
        setStates(changes.states().stream()
                .filter(state -> !released.contains(state.id()))
                .toList());
        resume(session, orphaned);
        return true;
    }

    /** Lets holds go on whose first message is no longer parked. */
    static void resume(Session session, List<Long> holdIds) {
        session.updateIds(
                "UPDATE outbox_relay_hold {update PRIMARY} SET lane = " + RelayStore.READY_LANE
                        + ", due_at = {now}, head_id = 0, attempts = 0, error = NULL WHERE id {in :ids}",
                holdIds);
    }

    boolean isCurrent(Lease lease) {
        return isCurrent(lease, "");
    }

    private boolean isCurrent(Lease lease, String lock) {
        Map<Integer, Long> epochs = new HashMap<>();
        session.query("""
                        SELECT partition_no, epoch FROM outbox_lease {index PRIMARY}
                        WHERE partition_no {in :partitions} AND owner = :owner AND {server} = :server ORDER BY partition_no""" + lock)
                .list(
                        "partitions",
                        lease.epochs().keySet().stream().map(Long::valueOf).toList())
                .bind("owner", lease.owner())
                .bind("server", lease.serverRun())
                .read(row -> Map.entry(row.count(), row.number()))
                .forEach(row -> epochs.put(row.getKey(), row.getValue()));
        return epochs.equals(lease.epochs());
    }

    private void join(Map<Long, List<Long>> joining) {
        List<Long> alone = new ArrayList<>();
        List<List<Long>> few = new ArrayList<>();
        joining.forEach((hold, rows) -> {
            if (rows.equals(List.of(hold))) {
                alone.add(hold);
            } else if (rows.size() <= 4) {
                rows.forEach(row -> few.add(List.of(hold, row)));
            } else {
                session.inParts(
                        rows,
                        part -> session.update(
                                        "UPDATE outbox_message {update PRIMARY} SET hold_id = :hold WHERE id {in :ids}")
                                .bind("hold", hold)
                                .list("ids", part)
                                .execute());
            }
        });
        session.updateIds("UPDATE outbox_message {update PRIMARY} SET hold_id = id WHERE id {in :ids}", alone);
        session.batch("UPDATE outbox_message SET hold_id = ? WHERE id = ?", few, pair -> pair);
    }

    /** Returns the holds whose row is gone, because an earlier owner's confirm has deleted it. */
    private List<Long> park(List<RelayStore.Park> parks) {
        Set<Long> present = new HashSet<>();
        session.inParts(
                parks.stream().map(RelayStore.Park::rowId).toList(),
                part -> present.addAll(session.query("SELECT id FROM outbox_message WHERE id {in :ids}")
                        .list("ids", part)
                        .read(Columns::number)));
        record Reason(ParkCause cause, int attempts, String error, boolean holdsKey) {}
        Map<Reason, List<Long>> byReason = parks.stream()
                .collect(Collectors.groupingBy(
                        park -> new Reason(
                                park.cause(), park.attempts(), park.error(), park.holdId() != RelayStore.NO_HOLD),
                        LinkedHashMap::new,
                        Collectors.mapping(RelayStore.Park::rowId, Collectors.toList())));
        // Copied by SQL, since a row may be one that cannot be decoded or is too large to load.
        byReason.forEach((reason, ids) -> session.inParts(
                ids,
                part -> session.update("INSERT INTO outbox_parked (row_id, hold_id, cause, attempts, error, "
                                + MessageColumns.NAMES
                                + ") SELECT id, " + (reason.holdsKey ? "hold_id" : "NULL")
                                + ", :cause, :attempts, :error, " + MessageColumns.NAMES
                                + " FROM outbox_message WHERE id {in :ids} ORDER BY id")
                        .bind("cause", reason.cause.name())
                        .bind("attempts", reason.attempts)
                        .bind("error", ParkedRows.error(reason.error))
                        .list("ids", part)
                        .execute()));
        if (session.delete("outbox_message", present.stream().sorted().toList()) != present.size()) {
            throw new OutboxException("Another relay has sent a message that was being parked");
        }
        return parks.stream()
                .filter(park -> park.holdId() != RelayStore.NO_HOLD && !present.contains(park.rowId()))
                .map(RelayStore.Park::holdId)
                .toList();
    }

    /** Only the owner adds rows to a hold that is not parked, so one that is empty now stays empty. */
    private Set<Long> release(List<Long> holdIds) {
        List<Long> empty = new ArrayList<>();
        session.inParts(
                holdIds,
                part -> empty.addAll(session.query("SELECT h.id FROM outbox_relay_hold h"
                                + " WHERE h.id {in :ids} AND (SELECT m.id FROM " + OutboxRows.LINE
                                + " WHERE m.hold_id = h.id LIMIT 1) IS NULL")
                        .list("ids", part)
                        .read(Columns::number)));
        session.delete("outbox_relay_hold", empty);
        return Set.copyOf(empty);
    }

    private void setStates(List<RelayStore.HoldState> states) {
        // The due time of a parked hold is null, as is any time plus null.
        session.batch(
                "UPDATE outbox_relay_hold SET lane = ?, due_at = {now + ?}, head_id = ?, attempts = ?, error = ? WHERE id = ?",
                states,
                state -> {
                    Duration dueIn = state.dueIn();
                    String error = state.error();
                    return Arrays.asList(
                            state.lane(),
                            dueIn == null ? null : Dialect.micros(dueIn),
                            state.headId(),
                            state.attempts(),
                            error == null ? null : ParkedRows.error(error),
                            state.id());
                });
    }
}
