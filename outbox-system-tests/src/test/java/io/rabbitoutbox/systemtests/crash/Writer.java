package io.rabbitoutbox.systemtests.crash;

import io.rabbitoutbox.Outbox;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs business transactions, and journals each before it begins and when its outcome is known. */
final class Writer {
    static final int NO_SEAT = -1;

    private static final Logger LOG = LoggerFactory.getLogger(Writer.class);
    private static final long TRANSACTIONS_PER_PROCESS = 100_000_000;
    private static final long NOTES_PER_TRANSACTION = 1000;

    /** How a transaction is meant to end. */
    enum Ending {
        COMMIT,
        /** So that rows with later ids become visible first. */
        COMMIT_LATE,
        ROLL_BACK
    }

    private final String run;
    private final int seat;
    private final DataSource pool;
    private final Outbox outbox;
    private final Journal<History.Transaction> journal;
    private final AtomicLong lastId;

    Writer(RunFolder folder, int seat, int process, DataSource pool, Outbox outbox) {
        this.run = folder.run();
        this.seat = seat;
        this.pool = pool;
        this.outbox = outbox;
        this.journal = folder.transactions(process);
        this.lastId = new AtomicLong(process * TRANSACTIONS_PER_PROCESS);
    }

    /** Numbers the drafts and enqueues them in one transaction. */
    History.Transaction write(List<Note> drafts, Ending ending) throws InterruptedException {
        long id = lastId.incrementAndGet();
        List<Note> notes = IntStream.range(0, drafts.size())
                .mapToObj(i -> drafts.get(i).numbered(id * NOTES_PER_TRANSACTION + i))
                .toList();
        journal.append(new History.Transaction(id, notes, History.Outcome.UNKNOWN));
        History.Outcome outcome = History.Outcome.ROLLED_BACK;
        try (Connection connection = pool.getConnection()) {
            connection.setAutoCommit(false);
            outbox.enqueue(
                    connection, notes.stream().map(note -> note.message(run)).toList());
            Books.addTransaction(connection, id, seat, notes.size());
            if (ending == Ending.ROLL_BACK) {
                connection.rollback();
            } else {
                Thread.sleep(ending == Ending.COMMIT_LATE ? 50 : 0);
                outcome = History.Outcome.UNKNOWN;
                connection.commit();
                outcome = History.Outcome.COMMITTED;
            }
        } catch (SQLException e) {
            LOG.warn("Transaction {} is {}: {}", id, outcome, e.toString());
        }
        History.Transaction ended = new History.Transaction(id, notes, outcome);
        journal.append(ended);
        return ended;
    }
}
