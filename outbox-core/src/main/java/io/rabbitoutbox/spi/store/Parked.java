package io.rabbitoutbox.spi.store;

import io.rabbitoutbox.parking.ParkCause;
import org.jspecify.annotations.Nullable;

/**
 * A received message to put in the parking table.
 *
 * @param subscriber null for a captured message
 */
public record Parked(@Nullable Subscriber subscriber, Received received, ParkCause cause, int attempts, String error) {
    /** The subscription's name, or the empty string. */
    public String subscriptionName() {
        return subscriber == null ? "" : subscriber.name();
    }
}
