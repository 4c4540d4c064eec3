package io.rabbitoutbox.monitor;

import java.util.List;

/** A running relay. */
public interface RelayInfo {
    /** Its name, which is new at each start. */
    String name();

    /** Whether it has a connection to the broker. */
    boolean connected();

    /** The partitions that it owns. A standby has none. */
    List<Integer> partitions();
}
