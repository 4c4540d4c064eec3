package io.rabbitoutbox.monitor;

import java.time.Instant;

/** An exchange and routing key to which a relay could not publish, and will try again. */
public interface FailingDestination {
    /** The exchange. */
    String exchange();

    /** The routing key. */
    String routingKey();

    /** The broker's reason for one of the failures. */
    String error();

    /** How many messages wait for another attempt, at least. Those behind them in their keys are not counted. */
    long messages();

    /** The most attempts that one of them has spent. A full queue costs none. */
    int attempts();

    /** When the first of them is due. While a queue is full, attempts follow some seconds after that. */
    Instant nextAttemptAt();
}
