package io.rabbitoutbox.monitor;

import io.rabbitoutbox.Store;
import io.rabbitoutbox.internal.Problems;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.spi.LeaseStore;
import io.rabbitoutbox.spi.StorePorts;
import java.util.List;
import java.util.Map;

/** Answers an operator's questions about a store. It is thread-safe and needs only the database. */
public final class Monitor {
    private final StorePorts store;

    private Monitor(StorePorts store) {
        this.store = store;
    }

    /** A monitor of a store. */
    public static Monitor of(Store store) {
        return new Monitor(store.ports());
    }

    /** The backlog with exact counts, whose cost grows with it. */
    public Backlog backlog() {
        return backlog(Long.MAX_VALUE);
    }

    /** The backlog with counts that stop at a cap, which bounds the cost. */
    public Backlog backlog(long cap) {
        return store.monitor().backlog(checkedCap(cap));
    }

    /** The keys that relays and ordered subscriptions hold, oldest first. */
    public List<HeldKey> heldKeys(int limit) {
        return store.monitor().heldKeys(checkedLimit(limit));
    }

    /** How many messages are parked for every cause, each counted up to a cap. */
    public Map<ParkCause, Long> parkedByCause(long cap) {
        return store.monitor().parkedByCause(checkedCap(cap));
    }

    /** The messages whose time has not come, soonest first. */
    public List<ScheduledMessage> scheduled(int limit) {
        return store.monitor().scheduled(checkedLimit(limit));
    }

    /** The running relays. */
    public List<RelayInfo> relays() {
        LeaseStore.View view = store.leases().view();
        return view.members().stream()
                .<RelayInfo>map(member -> new Running(
                        member.name(),
                        member.connected(),
                        view.partitions().stream()
                                .filter(partition ->
                                        member.connected() && member.name().equals(partition.owner()))
                                .map(LeaseStore.Partition::number)
                                .toList()))
                .toList();
    }

    private static long checkedCap(long cap) {
        new Problems("Monitor").checkRange("cap", cap, 1, Long.MAX_VALUE).throwIfAny();
        return cap;
    }

    private static int checkedLimit(int limit) {
        new Problems("Monitor").checkRange("limit", limit, 1, 10_000).throwIfAny();
        return limit;
    }

    private record Running(String name, boolean connected, List<Integer> partitions) implements RelayInfo {}
}
