package io.rabbitoutbox.parking;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A row of the parking table, without payload and headers; {@link Parking#message} reads those. */
public interface ParkedMessage {
    /** The row's number, by which it is inspected, replayed or discarded. */
    long id();

    /** Why it was parked. */
    ParkCause cause();

    /** The subscription that parked it, or null if a relay did. */
    @Nullable
    String subscription();

    /** The id by which duplicates of it are known. */
    @Nullable
    String messageId();

    /** The exchange that its producer named. */
    String exchange();

    /** The routing key that its producer gave. */
    String routingKey();

    /** Its ordering key. */
    @Nullable
    String orderingKey();

    /** Whether later messages of its key wait until it is replayed or discarded. */
    boolean holdsKey();

    /** How many attempts failed. */
    int attempts();

    /** The last failure, cut to 4,000 characters. It can quote the payload. */
    String error();

    /** When it was parked. */
    Instant parkedAt();

    /** The size of its payload. */
    long payloadBytes();
}
