package io.rabbitoutbox.monitor;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A message that waits in the outbox for its time, and can still be cancelled. */
public interface ScheduledMessage {
    /** The id by which it is cancelled. */
    String messageId();

    /** The exchange that it will go to. */
    String exchange();

    /** Its routing key. */
    String routingKey();

    /** Its ordering key. */
    @Nullable
    String orderingKey();

    /** When it becomes due. */
    Instant deliverAt();
}
