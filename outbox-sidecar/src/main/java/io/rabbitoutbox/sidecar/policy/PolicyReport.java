package io.rabbitoutbox.sidecar.policy;

import java.util.List;
import java.util.Map;

/**
 * What only the management API shows of an outbox's queues and exchanges.
 *
 * @param unacknowledged by queue, for those of which the broker has statistics
 */
public record PolicyReport(List<Risk> risks, Map<String, Long> unacknowledged) {
    /**
     * A harmful policy or a missing binding.
     *
     * @param severe whether it breaks a guarantee
     */
    public record Risk(boolean severe, String subject, String detail, String fix) {}
}
