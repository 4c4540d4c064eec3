package io.rabbitoutbox.amqp;

import java.util.Set;

/** What differs between the versions of RabbitMQ. */
record BrokerVersion(String number) {
    boolean isRabbit3() {
        return number.startsWith("3.");
    }

    /** Whether a delivery that is given back by a nack counts towards the queue's delivery limit. */
    boolean countsNacks() {
        return isRabbit3() || number.matches("4\\.[012]\\..*");
    }

    /** Whether a passive declaration needs the configure permission. */
    boolean needsConfigureToVerify() {
        return Set.of("4.2.6", "4.3.0").contains(number.split("[-+]", 2)[0]);
    }
}
