package io.rabbitoutbox.spi.store;

import io.rabbitoutbox.parking.ParkingPort;
import java.util.List;

/** The parking table. */
public interface ParkingStore extends ParkingPort {
    /** Parks those of the messages that are neither parked nor handled, and returns them. It holds no key. */
    List<Parked> park(List<Parked> messages);
}
