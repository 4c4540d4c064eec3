package io.rabbitoutbox.spi.store;

import java.util.Map;

/**
 * The partitions that one relay owns. A row's partition is its slot modulo the number of partitions.
 *
 * @param epochs for each owned partition, a number that grows whenever its owner changes
 * @param serverRun changes whenever the database may give out ids again, as after a failover. A lease reads and changes
 *     rows only during the run in which it was seen.
 */
public record Lease(String owner, int partitions, Map<Integer, Long> epochs, long serverRun) {
    /** Whether it covers every row. */
    public boolean ownsAll() {
        return epochs.size() == partitions;
    }
}
