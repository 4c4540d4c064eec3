package io.rabbitoutbox.control;

import java.util.List;

/** What {@link Control#retire} has done. */
public interface Retired {
    /** The queues that are gone. */
    List<QueueInfo> queues();

    /** The bindings that are gone. */
    List<BindingInfo> bindings();

    /** How many messages were moved to the queues in use. */
    long moved();

    /** How many messages were parked. */
    long parked();
}
