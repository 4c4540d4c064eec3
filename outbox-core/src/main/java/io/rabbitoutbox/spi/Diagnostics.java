package io.rabbitoutbox.spi;

import java.util.List;
import java.util.Optional;

/** What the sidecar asks about a store that it knows only by its tables. */
public interface Diagnostics {
    /** The names of up to 100 subscriptions that have inbox rows or have lately parked a message. */
    List<String> subscriptions();

    /** Whether a message with this id waits for its time. */
    boolean isScheduled(String messageId);

    /** The exchanges that the oldest 1,000 messages in the outbox go to. */
    List<String> destinations();

    /**
     * The database's running estimate of rows written to the outbox, good for a rate only: it includes rollbacks, can
     * lag by seconds, and can start again from zero.
     */
    long written();

    /** Tries every kind of statement on the tables, changing no row, and describes each one that is refused. */
    List<String> refusedStatements();

    /** Describes each setting or missing safeguard that can lose or reorder messages. A text may have several lines. */
    List<String> problems();

    /** The SQL with which an administrator creates the triggers, if a MySQL or MariaDB outbox lacks them. */
    Optional<String> missingTriggersSql();
}
