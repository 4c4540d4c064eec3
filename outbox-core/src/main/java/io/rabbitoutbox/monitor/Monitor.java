package io.rabbitoutbox.monitor;

import io.rabbitoutbox.Store;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.validation.Problems;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Answers an operator's questions about a store. It is thread-safe and needs only the database. */
public final class Monitor {
    private final MonitorPort store;

    private Monitor(MonitorPort store) {
        this.store = store;
    }

    /** A monitor of a store. */
    public static Monitor of(Store store) {
        return new Monitor(store.port(MonitorPort.class));
    }

    /** The backlog with exact counts, whose cost grows with it. */
    public Backlog backlog() {
        return backlog(Long.MAX_VALUE);
    }

    /** The backlog with counts that stop at a cap, which bounds the cost. */
    public Backlog backlog(long cap) {
        return store.backlog(checkedCap(cap));
    }

    /** The keys that relays and ordered subscriptions hold, oldest first. */
    public List<HeldKey> heldKeys(int limit) {
        return heldKeys(null, limit).items();
    }

    /** The held keys from a position that an earlier {@linkplain Page#next page} gave, or from the start for null. */
    public Page<HeldKey> heldKeys(@Nullable String position, int limit) {
        return store.heldKeys(position, checkedLimit(limit));
    }

    /** How many keys are held, counted up to a cap. */
    public long heldKeyCount(long cap) {
        return store.heldKeyCount(checkedCap(cap));
    }

    /** The 20 destinations with the most failures, among the oldest 1,000 messages that wait for a relay's retry. */
    public List<FailingDestination> failingDestinations() {
        return store.failingDestinations();
    }

    /** How many messages are parked for every cause, each counted up to a cap. */
    public Map<ParkCause, Long> parkedByCause(long cap) {
        return store.parkedByCause(checkedCap(cap));
    }

    /** The messages whose time has not come, soonest first. */
    public List<ScheduledMessage> scheduled(int limit) {
        return scheduled(null, limit).items();
    }

    /** The scheduled messages from a position that an earlier {@linkplain Page#next page} gave, or from the start for null. */
    public Page<ScheduledMessage> scheduled(@Nullable String position, int limit) {
        return store.scheduled(position, checkedLimit(limit));
    }

    /** The running relays. */
    public List<RelayInfo> relays() {
        return store.relays();
    }

    private static long checkedCap(long cap) {
        new Problems("Monitor").checkRange("cap", cap, 1, Long.MAX_VALUE).throwIfAny();
        return cap;
    }

    private static int checkedLimit(int limit) {
        new Problems("Monitor").checkRange("limit", limit, 1, 10_000).throwIfAny();
        return limit;
    }
}
