package io.rabbitoutbox.monitor;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A running relay. */
public interface RelayInfo {
    /** What a relay does at the moment. */
    enum Role {
        /** It owns partitions, and publishes their messages. */
        ACTIVE,
        /** It is ready to take over. */
        STANDBY,
        /** It has no connection to the broker. */
        NO_BROKER,
        /** An operator has paused the relays. */
        PAUSED
    }

    /** Its name, which is new at each start. */
    String name();

    /** The name of its machine or container. It is null for a relay of version 0.1.0. */
    @Nullable
    String host();

    /** What it does at the moment. */
    Role role();

    /** Whether it has a connection to the broker. */
    boolean connected();

    /** The partitions that it owns. A standby has none. */
    List<Integer> partitions();
}
