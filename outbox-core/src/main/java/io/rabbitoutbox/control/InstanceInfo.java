package io.rabbitoutbox.control;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A running instance of a subscription. One that has died is listed for up to 15 s more. */
public interface InstanceInfo {
    /** Its id, which is new at each start. */
    String id();

    /** The name of its machine or container. */
    String host();

    /** When it started. */
    Instant startedAt();

    /** Its work queue. Instances can differ in this during a rolling deploy. */
    String queue();

    /** Since when its circuit breaker has been open, or null. */
    @Nullable
    Instant breakerOpenSince();
}
