package io.rabbitoutbox.monitor;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** An ordering key whose messages wait for the first of them. */
public interface HeldKey {
    /** The ordered subscription that holds it, or null if the relay does. */
    @Nullable
    String subscription();

    /** The ordering key. */
    String orderingKey();

    /** The id of the message that the others wait for. */
    @Nullable
    String messageId();

    /** That message's row in the parking table, or null if it is not parked. */
    @Nullable
    Long parkedId();

    /** How many of that message's attempts failed. */
    int attempts();

    /** Its last failure, or null if the key is only catching up. It can quote the payload. */
    @Nullable
    String error();

    /** How many messages of the key wait, not counting a parked one. The count stops at 100,000. */
    long waiting();

    /** Since when the key has been held. */
    Instant since();

    /** When that message is tried next, or null if it is parked. */
    @Nullable
    Instant nextAttemptAt();
}
