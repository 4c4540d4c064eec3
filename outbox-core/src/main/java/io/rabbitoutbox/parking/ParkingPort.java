package io.rabbitoutbox.parking;

import io.rabbitoutbox.Message;
import java.util.List;
import java.util.Optional;

/** What {@link Parking} needs from a store. Applications do not use it. */
public interface ParkingPort {
    /**
     * One transaction of a bulk operation.
     *
     * @param lastId the id to go on after, or 0 if nothing matched
     * @param skipped the messages left because the inbox may have forgotten them
     */
    record Batch(long lastId, int done, int skipped) {}

    /** Matching messages with ids above the given one, in id order. */
    List<ParkedMessage> list(Conditions filter, long afterId, int limit);

    /** How many messages match. */
    long count(Conditions filter);

    /** The largest groups among the matching messages. */
    List<ParkedGroup> groups(Conditions filter, int limit);

    /** The whole message, if it is still parked. */
    Optional<Message> message(long id);

    /** The highest id in the table, or 0. */
    long lastId();

    /** Moves some matching messages with ids in the range back to where they failed. */
    Batch replay(Conditions filter, long afterId, long upToId, boolean force);

    /** Deletes some matching messages with ids in the range, records them in their inbox and frees their keys. */
    Batch discard(Conditions filter, long afterId, long upToId);
}
