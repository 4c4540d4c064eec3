package io.rabbitoutbox.spi;

import java.util.Map;

/**
 * The partitions that one relay owns. A row's partition is its slot modulo the number of partitions.
 *
 * @param epochs for each owned partition, a number that grows whenever its owner changes
 */
public record Lease(String owner, int partitions, Map<Integer, Long> epochs) {
    /** Whether it covers every row. */
    public boolean ownsAll() {
        return epochs.size() == partitions;
    }
}
