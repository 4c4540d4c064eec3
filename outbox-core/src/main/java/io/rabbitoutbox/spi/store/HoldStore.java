package io.rabbitoutbox.spi.store;

import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A subscription's holds: lines of messages that wait in the database. One holds a key whose first message failed, with
 * the later messages behind it; another holds one message without a key, which was replayed or has
 * asked for its own delay. Each changes under the lock of its row.
 */
public interface HoldStore {
    /** The next time that a hold is due. */
    record NextDue(Instant dueAt, Instant now) implements Due {}

    /**
     * A hold that one instance works on.
     *
     * @param token changes when the claim ends or the database fails over, which makes a late finish harmless
     * @param headId the message that the attempts belong to
     * @param requested how many of those have asked for their own delay
     * @param suspect whether an earlier claim ended without a finish, as in a crash
     */
    record Claimed(
            long id, long token, @Nullable String key, long headId, int attempts, int requested, boolean suspect) {}

    /** A message in a hold. */
    record Held(long id, Received received) {}

    /**
     * The first message of a hold is to be tried again later.
     *
     * @param requested how many of the attempts have asked for their own delay
     * @param error null for a message that is stored without having failed
     */
    record Retry(
            Duration delay,
            int attempts,
            int requested,
            @Nullable String error) {
        /** A retry of a message whose attempts have all been steps of the ladder. */
        public Retry(Duration delay, int attempts, String error) {
            this(delay, attempts, 0, error);
        }
    }

    /**
     * How far a claim got.
     *
     * @param done the messages that need nothing more
     * @param failed the message after those, if it failed; then it is either retried or parked
     */
    record Progress(
            List<Long> done,
            @Nullable Held failed,
            @Nullable Retry retry,
            @Nullable Parked parked) {}

    /** Stores messages of one key behind its hold, and says whether it still has one. */
    boolean join(Subscriber subscriber, String key, List<Received> messages);

    /**
     * Stores a message first in a new hold, and says whether it did. A message with a key joins its key's hold if there is
     * one, and is dropped if it has been handled since.
     */
    boolean retry(Subscriber subscriber, Received message, Retry retry);

    /** Holds the message's key and parks the message, unless it has been handled since. Says whether it parked it. */
    boolean park(Parked parked);

    /**
     * For each of the named subscriptions, the hold that is due first from the given time on. A subscription without one
     * is left out. This takes one statement, which reads one index entry for each subscription.
     */
    Map<String, NextDue> nextDue(Collection<String> subscriptions, @Nullable Instant from);

    /** Claims due holds, which stay hidden from other instances for the given time. */
    List<Claimed> claim(Subscriber subscriber, Instant from, int limit, Duration hiddenFor);

    /** Keeps claims hidden for longer. */
    void renew(Collection<Claimed> claims, Duration hiddenFor);

    /** The first messages of a hold, bounded in number and bytes. */
    List<Held> read(Claimed claim);

    /** Records the progress, ends the claim, deletes the hold if it is empty, and says whether it parked a message. */
    boolean finish(Claimed claim, Progress progress);
}
