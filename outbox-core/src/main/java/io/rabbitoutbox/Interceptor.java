package io.rabbitoutbox;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Runs around the enqueues and the handlers of a store, as for a tenant's context. Several threads call it at once.
 *
 * <p>Each method must throw, or else proceed once before it returns, on its own thread. Returning without that counts as
 * throwing. It may replace an exception with another, but catching one does not undo the failure.
 */
public interface Interceptor {
    /** One call of {@code enqueue}. */
    interface Enqueueing {
        /** The messages, which have their ids and what they inherit from a message that is being handled. */
        List<Message> messages();

        /** Goes on to check and write what the function makes of each message. */
        void proceed(UnaryOperator<Message> change) throws SQLException;

        /** Goes on to check and write the messages as they are. */
        default void proceed() throws SQLException {
            proceed(UnaryOperator.identity());
        }
    }

    /** One transaction of a subscription, or one call of a handler in it. */
    interface Handling {
        /** The subscription's name. */
        String subscription();

        /** One message, or several in a batch. These agree in the store's passed headers, and can differ in all else. */
        List<Message> messages();

        /**
         * The value that all the messages have in a passed header, as text, or null if they lack it.
         *
         * @throws OutboxException if the store does not pass that header, since a batch could then mix its values
         */
        @Nullable
        String header(String name);

        /** The handler's connection. It is null around the transaction, and for an external handler. */
        @Nullable
        Connection connection();

        /** Goes on, and throws what the handler or the commit throws. */
        void proceed() throws Exception;
    }

    /** Runs around an enqueue, in the caller's transaction. What it throws reaches the caller. */
    default void aroundEnqueue(Enqueueing enqueueing) throws SQLException {
        enqueueing.proceed();
    }

    /**
     * Runs around each attempt, from before its connection is borrowed until after its commit. That includes an external
     * handler's, and one that calls no handler because its message is a duplicate or must wait for its key. Throwing fails
     * the attempt as a handler would, except after the commit, when it is only logged.
     */
    default void aroundTransaction(Handling handling) throws Exception {
        handling.proceed();
    }

    /** Runs around each call of a handler, inside its transaction. Throwing fails the attempt as the handler would. */
    default void aroundHandler(Handling handling) throws Exception {
        handling.proceed();
    }
}
