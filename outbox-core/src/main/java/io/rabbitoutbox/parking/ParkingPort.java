package io.rabbitoutbox.parking;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.actions.Actor;
import java.util.List;
import java.util.Optional;

/** What {@link Parking} needs from a store. Applications do not use it. */
public interface ParkingPort {
    /**
     * One transaction of a bulk operation.
     *
     * @param lastId the id to go on after, or 0 if nothing matched
     * @param skipped the messages left because the inbox may have forgotten them
     * @param actionId the operation's entry in the log, or 0 while it has changed nothing
     */
    record Batch(long lastId, int done, int skipped, long actionId) {}

    /** What is left of a bulk operation: the matching messages after its last batch, up to an id. */
    record Remaining(Conditions filter, long afterId, long upToId, Actor actor, long actionId) {
        /** What is left after a further batch. */
        public Remaining after(Batch batch) {
            return new Remaining(filter, batch.lastId, upToId, actor, batch.actionId);
        }
    }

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

    /** Moves the first of the messages back to where they failed. */
    Batch replay(Remaining messages, boolean force);

    /** Like {@link #replay}, with a correction. It keeps the originals. */
    Batch mend(Remaining messages, Correction correction, boolean force);

    /** The message that a row held before it was mended, while that is kept. */
    Optional<Message> original(long id);

    /** Deletes the first of the messages, records them in their inbox and frees their keys. */
    Batch discard(Remaining messages);
}
