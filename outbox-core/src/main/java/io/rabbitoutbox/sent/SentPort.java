package io.rabbitoutbox.sent;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.actions.Actor;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** What {@link SentMessages} needs from a store. Applications do not use it. */
public interface SentPort {
    /** What a condition of a filter tests. */
    enum Field {
        /** An earliest time. */
        SINCE,
        /** A time that all are before. */
        BEFORE,
        /** An equal ordering key. */
        ORDERING_KEY,
        /** An equal message id. */
        MESSAGE_ID,
        /** An equal exchange name. */
        EXCHANGE,
        /** One of a list of types or routing keys. */
        TYPES,
        /** A highest row number. */
        UP_TO
    }

    /** Matching messages with ids above the given one, in id order. */
    List<SentMessage> list(Map<Field, Object> filter, long afterId, int limit);

    /** How many messages match. */
    SentCount count(Map<Field, Object> filter);

    /** The whole message, if it is still kept. */
    Optional<Message> message(long id);

    /** Copies the matching messages to the outbox in id order, for one queue or else for their exchanges, and returns how many. */
    long resend(Map<Field, Object> filter, @Nullable String queue, Actor actor, LongConsumer progress);
}
