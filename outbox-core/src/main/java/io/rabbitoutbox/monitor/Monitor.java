package io.rabbitoutbox.monitor;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.internal.Problems;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.spi.LeaseStore;
import io.rabbitoutbox.spi.Store;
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

    /** The largest groups among the matching parked messages. This reads all that match. */
    public List<ParkedGroup> parkedGroups(ParkedFilter filter, int limit) {
        return store.monitor().parkedGroups(filter, checkedLimit(limit));
    }

    /** The row numbers, above the given one, of matching messages whose error has a {@link ParkedGroup#pattern}. */
    public List<Long> parkedLike(ParkedFilter filter, String pattern, long afterId, int limit) {
        return store.monitor().parkedLike(filter, pattern, afterId, checkedLimit(limit));
    }

    /** The messages whose time has not come, soonest first. */
    public List<ScheduledMessage> scheduled(int limit) {
        return store.monitor().scheduled(null, checkedLimit(limit));
    }

    /** Whether a message with this id waits for its time. */
    public boolean isScheduled(String messageId) {
        return !store.monitor()
                .scheduled(requireNonNull(messageId, "messageId"), 1)
                .isEmpty();
    }

    /** The names of up to 100 subscriptions that have inbox rows or have lately parked a message. */
    public List<String> subscriptions() {
        return store.monitor().subscriptions();
    }

    /** The exchanges that the oldest 1,000 messages in the outbox go to. */
    public List<String> destinations() {
        return store.monitor().destinations();
    }

    /**
     * The database's running estimate of rows written to the outbox, good for a rate only: it includes rollbacks, can
     * lag by seconds, and can start again from zero.
     */
    public long written() {
        return store.monitor().written();
    }

    /** Tries every kind of statement on the tables, changing no row, and describes each one that is refused. */
    public List<String> refusedStatements() {
        return store.monitor().refusedStatements();
    }

    /** The running relays. */
    public List<RelayInfo> relays() {
        LeaseStore.View view = store.leases().view();
        return view.members().stream()
                .<RelayInfo>map(member -> new Running(
                        member.name(),
                        member.ready(),
                        view.partitions().stream()
                                .filter(partition ->
                                        member.ready() && member.name().equals(partition.owner()))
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

    private record Running(String name, boolean ready, List<Integer> partitions) implements RelayInfo {}
}
