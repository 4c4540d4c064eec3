package io.rabbitoutbox.subscription;

import io.rabbitoutbox.spi.InboxStore;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Attempts that follow each other on one connection, each in a transaction of its own. That spares them the pool, and
 * lets a commit share its round trip with the next claim. A successor is taken only when the handler before it has
 * returned, so it can wait for that one's commit but never for its handler. The first failure ends the streak.
 */
final class Streak {
    /** Then the connection goes back, since others may be waiting for the pool. */
    private static final Duration LONGEST = Duration.ofMillis(25);

    private final InboxStore inbox;
    private final Turn turn;
    private final Predicate<Job> mayFollow;
    private final Consumer<Attempt> succeeded;
    private Attempt attempt;

    Streak(InboxStore inbox, Attempt first, Turn turn, Predicate<Job> mayFollow, Consumer<Attempt> succeeded) {
        this.inbox = inbox;
        this.attempt = first;
        this.turn = turn;
        this.mayFollow = mayFollow;
        this.succeeded = succeeded;
    }

    /** The attempt that has failed, after {@link #run} has thrown. All before it have succeeded. */
    Attempt last() {
        return attempt;
    }

    void run() throws Exception {
        if (attempt.isExternal()) {
            attempt.runOutsideTransaction();
        } else {
            inbox.transact(this::runIn);
        }
        succeeded.accept(attempt);
    }

    private void runIn(InboxStore.Transaction transaction) throws Exception {
        attempt.runIn(transaction);
    }
}
