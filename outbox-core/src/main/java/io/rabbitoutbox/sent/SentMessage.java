package io.rabbitoutbox.sent;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A kept message, without payload and headers; {@link SentMessages#message} reads those. */
public interface SentMessage {
    /** The row's number. Those of one ordering key rise in the key's order. */
    long id();

    /** The id that it has again when it is resent. */
    String messageId();

    /** The exchange that it went to. */
    String exchange();

    /** Its routing key. */
    String routingKey();

    /** Its ordering key. */
    @Nullable
    String orderingKey();

    /** When the relay noted the broker's confirm. */
    Instant sentAt();

    /** The size of its payload. */
    long payloadBytes();
}
