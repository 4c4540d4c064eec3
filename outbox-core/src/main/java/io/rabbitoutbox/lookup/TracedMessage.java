package io.rabbitoutbox.lookup;

import org.jspecify.annotations.Nullable;

/** What names the message of an event. The inbox knows only the id, and the rest is then null. */
public interface TracedMessage {
    /** Its id, or null if it came from another client without one. */
    @Nullable
    String messageId();

    /** The exchange that it goes to. */
    @Nullable
    String exchange();

    /** Its routing key. */
    @Nullable
    String routingKey();

    /** Its ordering key. */
    @Nullable
    String orderingKey();

    /** Its correlation id. */
    @Nullable
    String correlationId();

    /** The id of the message whose handler enqueued it. */
    @Nullable
    String causedBy();
}
