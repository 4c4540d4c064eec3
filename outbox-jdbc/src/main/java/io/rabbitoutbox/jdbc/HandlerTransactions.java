package io.rabbitoutbox.jdbc;

import java.sql.Connection;

/** Runs the transactions of a subscription's handlers, so that a framework's repositories can take part in them. */
@FunctionalInterface
public interface HandlerTransactions {
    /** What runs in one transaction. */
    @FunctionalInterface
    interface Work {
        /** Does the work on the transaction's connection. */
        void run(Connection connection) throws Exception;
    }

    /**
     * Runs the work in a new transaction on the store's database. It must return only if that has committed, and roll
     * back and rethrow whatever the work throws.
     *
     * @throws java.util.concurrent.TimeoutException if the framework has ended the transaction at a time limit. That is a
     *     failed attempt, whereas a connection that is closed under the handler would pass for an outage.
     */
    void inTransaction(Work work) throws Exception;

    /**
     * Whether a return from {@link #inTransaction} is proof of the commit, as it is by default. If not, the store reads the
     * inbox row after each one, before the message is acknowledged.
     */
    default boolean provesCommit() {
        return true;
    }

    /**
     * Is called on the transaction's thread after each handler that shares it with others. A framework that keeps
     * entities in memory should write them out and forget them here, so that the next handler starts as it would alone.
     */
    default void afterSharingHandler() throws Exception {}
}
