package io.rabbitoutbox.amqp.versions;

import java.util.Map;
import java.util.Set;

/** Every decision that depends on the version of RabbitMQ. */
public record BrokerVersion(String number) {
    /** Whether a quorum queue that is deleted and at once declared again can keep consumers that receive nothing. */
    boolean leavesConsumersDeaf() {
        return isRabbit3();
    }

    /** The arguments of a consumer that wants no deliveries. RabbitMQ 4 has none, and delivers the first message. */
    public Map<String, Object> noDeliveries() {
        return isRabbit3() ? Map.of("x-credit", Map.of("credit", 0L, "drain", false)) : Map.of();
    }

    /** Whether a consumer with {@link #noDeliveries} that nacks all it got still uses up a message's delivery limit. */
    public boolean countsUnwantedDeliveries() {
        return number.matches("4\\.[012]\\..*");
    }

    /** Whether a passive declaration needs the configure permission. */
    public boolean needsConfigureToVerify() {
        return Set.of("4.2.6", "4.3.0").contains(number.split("[-+]", 2)[0]);
    }

    private boolean isRabbit3() {
        return number.startsWith("3.");
    }
}
