package io.rabbitoutbox.amqp;

import com.rabbitmq.client.AMQP;

/** What to do about a refusal, as the end of its message. */
final class Advice {
    private Advice() {}

    static String on(Throwable refusal, BrokerVersion version) {
        if (BrokerErrors.failedPrecondition(refusal, "inequivalent arg ")) {
            return ". It was left as it is. Describe it as it is, use existing(...) to take it as it is, or choose a new name.";
        } else if (BrokerErrors.failedPrecondition(refusal, "cannot declare queue ")) {
            return ". Raise the limit on queues, or use fewer delays: each has a queue, beside the dead, due and capture queues.";
        } else if (BrokerErrors.failedPrecondition(refusal, "invalid arg '" + QueueReceiver.PRIORITY + "'")) {
            return ". It " + Topology.IS_A_STREAM;
        } else if (BrokerErrors.code(refusal) != AMQP.ACCESS_REFUSED) {
            return "";
        } else if (BrokerErrors.refusesDefaultExchange(refusal)) {
            return ". Grant write on amq.default, through which retries and dead letters go.";
        } else if (!BrokerErrors.refusesDeclaration(refusal)) {
            return ". Grant the permission.";
        } else if (version.needsConfigureToVerify()) {
            return ". RabbitMQ " + version.number() + " asks for the configure permission even to check that a name"
                    + " exists. Grant it, or upgrade to 4.2.7, 4.3.1 or later.";
        }
        return ". Grant the permission or, if this login may not configure, use verifyOnly().";
    }
}
