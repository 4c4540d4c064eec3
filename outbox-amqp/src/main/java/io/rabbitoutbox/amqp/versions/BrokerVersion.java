package io.rabbitoutbox.amqp.versions;

import java.util.Set;

/** What differs between the versions of RabbitMQ. */
public record BrokerVersion(String number) {
    public boolean isRabbit3() {
        return number.startsWith("3.");
    }

    /** Whether a delivery that is given back by a nack counts towards the queue's delivery limit. */
    public boolean countsNacks() {
        return isRabbit3() || number.matches("4\\.[012]\\..*");
    }

    /** Whether a passive declaration needs the configure permission. */
    public boolean needsConfigureToVerify() {
        return Set.of("4.2.6", "4.3.0").contains(number.split("[-+]", 2)[0]);
    }
}
