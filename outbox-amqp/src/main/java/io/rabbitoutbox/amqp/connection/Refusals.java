package io.rabbitoutbox.amqp.connection;

import com.rabbitmq.client.AMQP;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.SetupException.Code;
import io.rabbitoutbox.amqp.versions.BrokerVersion;

/** Gives a request that the broker refused a code and a remedy. */
public final class Refusals {
    public static final String NO_STREAMS = "The consumers of a stream skip what was sent while they were down."
            + " Give the subscription a quorum queue with the same bindings.";

    private static final String OTHER_ALTERNATE = "inequivalent arg 'alternate-exchange' ";
    private static final String SHARE = "If other programs declare it too, add shared() to its description. Otherwise"
            + " give it the same choice for the unroutable everywhere.";

    private Refusals() {}

    public static boolean isAboutAlternateExchange(SetupException refusal) {
        return refusal.remedy().equals(SHARE);
    }

    static SetupException explain(String doing, Throwable refusal, BrokerVersion version) {
        String problem = "The broker refused to " + doing + ": " + BrokerErrors.describe(refusal) + ".";
        if (BrokerErrors.isMissing(refusal)) {
            return new SetupException(Code.NOT_DECLARED, problem, "Declare it, or correct its name.");
        } else if (BrokerErrors.failedPrecondition(refusal, "inequivalent arg ")) {
            return new SetupException(
                    Code.DECLARED_DIFFERENTLY,
                    problem + " It was left as it is.",
                    BrokerErrors.failedPrecondition(refusal, OTHER_ALTERNATE)
                            ? SHARE
                            : "Describe it as it is, use existing(...) to take it as it is, or choose a new name.");
        } else if (BrokerErrors.failedPrecondition(refusal, "cannot declare queue ")) {
            return refused(
                    problem,
                    "Raise the limit on queues, or use fewer delays: each has a queue, beside the dead, due and capture queues.");
        } else if (BrokerErrors.failedPrecondition(refusal, "invalid arg 'x-priority'")) {
            return refused(problem + " It is a stream.", NO_STREAMS);
        } else if (BrokerErrors.code(refusal) != AMQP.ACCESS_REFUSED) {
            return refused(problem, "");
        } else if (BrokerErrors.refusesDefaultExchange(refusal)) {
            return refused(problem, "Grant write on amq.default, through which retries and dead letters go.");
        } else if (!BrokerErrors.refusesDeclaration(refusal)) {
            return refused(problem, "Grant the permission.");
        } else if (version.needsConfigureToVerify()) {
            return refused(
                    problem,
                    "RabbitMQ " + version.number() + " asks for the configure permission even to check that a name"
                            + " exists. Grant it, or upgrade to 4.2.7, 4.3.1 or later.");
        }
        return new SetupException(
                Code.MAY_NOT_DECLARE,
                problem,
                "Grant the permission or, if this login may not configure, use verifyOnly().");
    }

    private static SetupException refused(String problem, String remedy) {
        return new SetupException(Code.BROKER_REFUSED, problem, remedy);
    }
}
