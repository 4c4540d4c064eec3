package io.rabbitoutbox.amqp.versions;

import io.rabbitoutbox.runtime.Deadline;
import java.time.Duration;
import java.util.function.BooleanSupplier;

/**
 * Says when a silent consumer can no longer be trusted. If a quorum queue is deleted and at once declared again,
 * RabbitMQ 3 may neither cancel its consumers nor deliver to them, and nothing tells them from those of an empty queue.
 */
public final class DeafConsumerCheck {
    private static final Duration LONGEST_SILENCE = Duration.ofSeconds(5);

    private final boolean brokerLosesConsumers;
    private final BooleanSupplier queueAnswers;
    private volatile Deadline trustedUntil = Deadline.after(LONGEST_SILENCE);

    public DeafConsumerCheck(BrokerVersion version, BooleanSupplier queueAnswers) {
        this.brokerLosesConsumers = version.leavesConsumersDeaf();
        this.queueAnswers = queueAnswers;
    }

    public void trustAgain() {
        trustedUntil = Deadline.after(LONGEST_SILENCE);
    }

    /** It says no while the queue has no leader, because consuming from it would then end the connection that others share. */
    public boolean mayBeDeaf() {
        if (!brokerLosesConsumers || !trustedUntil.hasPassed()) {
            return false;
        }
        boolean answers = queueAnswers.getAsBoolean();
        boolean stillSilent = trustedUntil.hasPassed();
        trustAgain();
        return answers && stillSilent;
    }
}
