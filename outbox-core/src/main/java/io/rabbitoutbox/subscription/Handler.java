package io.rabbitoutbox.subscription;

import java.sql.Connection;

/**
 * Handles a message in the transaction that records its id. Several threads call it at once.
 *
 * @param <T> the payload's type
 */
@FunctionalInterface
public interface Handler<T> {
    /**
     * Returning commits, and throwing rolls back and climbs the retry ladder. Write and enqueue on the given
     * connection; it refuses to commit or roll back, and ignores {@code close}. If its SQL ends the transaction
     * all the same, as DDL does on MySQL, a failure parks the message at once, since part of the work may stand.
     *
     * @throws PermanentFailure to park the message at once
     * @throws RetryLater to choose the delay
     */
    void handle(Delivery<T> delivery, Connection transaction) throws Exception;
}
