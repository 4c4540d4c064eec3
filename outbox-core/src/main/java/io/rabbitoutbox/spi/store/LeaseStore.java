package io.rabbitoutbox.spi.store;

import io.rabbitoutbox.spi.broker.Publisher;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Which relays are alive and who owns each partition, by the database's clock. */
public interface LeaseStore {
    /**
     * A relay whose heartbeat has not run out.
     *
     * @param connected whether it can publish; one that cannot owns nothing
     * @param destination where it publishes, as {@link Publisher#destination} says, if that is known
     */
    record Member(
            String name,
            int partitions,
            boolean connected,
            @Nullable String destination) {}

    /** A partition and its last owner, who may have died. */
    record Partition(int number, @Nullable String owner, long epoch) {}

    /**
     * The living relays, all partitions, and the {@linkplain Lease#serverRun run of the server} that answered.
     *
     * @param paused whether an operator has paused the relays
     */
    record View(List<Member> members, List<Partition> partitions, long serverRun, boolean paused) {}

    /** Keeps a relay alive for the given time, or longer while connections are slow to get, and returns for how long. */
    Duration heartbeat(Member member, Duration lifetime);

    /** Reads the current state. */
    View view();

    /** Changes a partition's owner unless its epoch has moved on, and says whether it did. */
    boolean assign(Partition partition, @Nullable String owner);

    /** Replaces the partitions with this many unowned ones. */
    void repartition(int partitions);

    /** Removes a relay, which frees its partitions, and any that died long ago. */
    void leave(String name);
}
