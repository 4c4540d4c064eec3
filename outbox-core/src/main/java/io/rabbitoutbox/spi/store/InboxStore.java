package io.rabbitoutbox.spi.store;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The ids that each subscription has handled, and the transactions in which handlers run. */
public interface InboxStore {
    /**
     * What a transaction found.
     *
     * @param fresh the ids that had not been handled
     * @param heldKeys the ordering keys that have a hold
     * @param unfinished the ids that another attempt's handler has committed by itself, without completing since
     */
    record Claim(Set<String> fresh, Set<String> heldKeys, Set<String> unfinished) {
        /** Whether a message with this id is a duplicate. */
        public boolean isHandled(@Nullable String id) {
            return id != null && !fresh.contains(id) && !unfinished.contains(id);
        }
    }

    /** Work on the caller's transaction. */
    interface Work<E extends Exception> {
        /** Does the work. */
        void run() throws E;
    }

    /**
     * What is kept of a request with its id.
     *
     * @param request a digest, which is empty for an id that was recorded without one
     */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    record Answer(String request, byte[] result) {}

    /** Work on the caller's transaction that answers a request. */
    interface Answering<E extends Exception> {
        /** Does the work. */
        Answer run() throws E;
    }

    /** A handler's open transaction. */
    interface Transaction {
        /**
         * Inserts the ids, waiting for other transactions that inserted one of them, and then looks for holds.
         *
         * @throws InboxBusy if that wait is more than brief
         */
        Claim claim(Subscriber subscriber, Collection<String> ids, Collection<String> keys) throws SQLException;

        /** The connection for the handler, which cannot end the transaction through it. */
        Connection connection();

        /**
         * From another thread, ends the running statement and the transaction, and gives up the connection, which then
         * refuses all use. A commit that has begun may still succeed.
         */
        void abort();
    }

    /** The work of one transaction. */
    interface Body {
        /** Does the work. Throwing rolls it back. */
        void run(Transaction transaction) throws Exception;
    }

    /**
     * Runs the body and commits. It returns only if the claimed ids were committed with the body's writes.
     *
     * @throws TransientFailure if its own connection broke or it lost a race, and not for such a failure elsewhere
     * @throws TransactionEnded if it failed after the handler's own SQL had ended the transaction
     */
    void transact(Body body) throws Exception;

    /** Called within {@link #transact} after each of several handlers that share the transaction. */
    default void afterSharingHandler() throws Exception {}

    /**
     * Inserts an id on the caller's connection and runs the work, unless the id has been handled. It returns true only
     * if the work has run and the transaction can still commit the id.
     */
    <E extends Exception> boolean runOnce(Connection transaction, Subscriber subscriber, String id, Work<E> work)
            throws SQLException, E;

    /**
     * Like {@link #runOnce}, and keeps the work's answer with the id. It returns that, or for a duplicate the earlier one.
     *
     * @throws InboxBusy if another transaction has the id for more than a moment, or the caller's cannot see its answer
     */
    <E extends Exception> Answer answerOnce(Connection transaction, Subscriber subscriber, String id, Answering<E> work)
            throws SQLException, E;

    /** Forgets those of the ids that are unfinished, so that their messages are handled as new. Parking does so too. */
    void forgetUnfinished(Subscriber subscriber, Collection<String> ids);

    /** What the instances of an ordered subscription must agree on. */
    OrderStore order();

    /** Answers like {@link Transaction#claim} but writes nothing. */
    Claim look(Subscriber subscriber, Collection<String> ids, Collection<String> keys);

    /** Those of the ids that an open transaction has claimed. This hardly waits, and writes nothing. */
    Set<String> busy(Subscriber subscriber, Collection<String> ids);

    /** How often the handling of each message was noted to start and never to end. Those with no note are left out. */
    Map<String, Integer> unendedStarts(Subscriber subscriber, Collection<String> ids);

    /** Commits that number for each id, where 0 leaves no row. Repeating it after a lost reply changes nothing. */
    void setUnendedStarts(Subscriber subscriber, Collection<String> ids, int starts);

    /** Deletes some ids whose retention has passed and that no held message has, and says whether more may be left. */
    boolean purge();
}
