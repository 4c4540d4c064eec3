package io.rabbitoutbox.amqp.versions;

import io.rabbitoutbox.runtime.Deadline;
import java.time.Duration;
import java.util.function.BooleanSupplier;

/**
 * Says when a silent consumer can no longer be trusted. If a quorum queue is deleted and at once declared again,
 * RabbitMQ 3 may neither cancel its consumers nor deliver to them, and nothing tells them from those of an empty queue.
 */
public final class DeafConsumerCheck {
    private static final Duration LONGEST = Duration.ofSeconds(5);

    private final boolean brokerLosesConsumers;
    private final BooleanSupplier queueAnswers;
    private volatile Deadline trustedUntil = Deadline.after(LONGEST);

    public DeafConsumerCheck(BrokerVersion version, BooleanSupplier queueAnswers) {
        this.brokerLosesConsumers = version.isRabbit3();
        this.queueAnswers = queueAnswers;
    }

    public void broken() {
        trustedUntil = Deadline.after(LONGEST);
    }

    /** Not while the queue has no leader: consuming from it would then end the connection that others share. */
    public boolean isSuspicious() {
        if (!brokerLosesConsumers || !trustedUntil.hasPassed()) {
            return false;
        }
        boolean answers = queueAnswers.getAsBoolean();
        boolean stillSilent = trustedUntil.hasPassed();
        broken();
        return answers && stillSilent;
    }
}
