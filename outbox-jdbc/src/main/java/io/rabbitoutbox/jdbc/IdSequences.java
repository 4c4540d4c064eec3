package io.rabbitoutbox.jdbc;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.SetupException;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.slf4j.LoggerFactory;

/**
 * Keeps new ids above those that are in use, since ids decide the order. A logical migration, a data-only restore or a
 * TRUNCATE can leave a sequence behind its rows.
 */
final class IdSequences {
    private static final String OUTBOX = "outbox_message";
    private static final String HELD = "outbox_held_message";
    private static final List<String> OTHERS = List.of(HELD, "outbox_subscription_hold", "outbox_parked");

    /** Room for the ids that writers draw while a sequence is being raised. */
    private static final long MARGIN = 100_000;

    /** Ends a transaction that has drawn too low an id. */
    private static final class Behind extends OutboxException {
        private static final long serialVersionUID = 1;

        Behind() {
            super("The ids of held messages have started again");
        }
    }

    private final Database database;

    IdSequences(Database database) {
        this.database = database;
    }

    void raiseAll() {
        raiseOutbox();
        raiseOthers();
    }

    /** Says whether the sequence was behind. The rows written since it fell behind move after the earlier ones. */
    boolean raiseOutbox() {
        if (!database.lone(IdSequences::outboxHasStartedAgain)) {
            return false;
        }
        raise(OUTBOX, session -> {
            session.dialect().lockOutWriters(session);
            if (outboxHasStartedAgain(session)) {
                long highest = highestInOutbox(session);
                moveNewRows(session, highest);
                // Every relay then forgets the ids that it has read.
                session.update("UPDATE outbox_lease SET epoch = epoch + 1").execute();
                session.dialect().setNextId(session, OUTBOX, 2 * highest + MARGIN);
            }
        });
        return true;
    }

    /** Runs a transaction that inserts received messages, and once more if a sequence had to be raised for it. */
    <T> T inserting(Database.Work<T> work) {
        try {
            return database.transaction(work);
        } catch (OutboxException e) {
            if ((e instanceof Behind || SqlErrors.hasDuplicate(e)) && raiseOthers()) {
                return database.transaction(work);
            }
            throw e;
        }
    }

    /** Call it before adding to a hold, whose new messages would otherwise go before its first and be missed. */
    static void requireRisingInHolds(Session session) {
        if (isBehind(session, HELD)) {
            throw new Behind();
        }
    }

    private boolean raiseOthers() {
        List<String> behind = database.lone(session ->
                OTHERS.stream().filter(table -> isBehind(session, table)).toList());
        for (String table : behind) {
            raise(table, session -> session.dialect().setNextId(session, table, highest(session, table) + MARGIN));
        }
        return !behind.isEmpty();
    }

    private void raise(String table, Database.Writes repair) {
        String problem = "The ids of " + database.dialect().sql(table) + " have started again below those in use, as"
                + " after a restore or a move without the sequences";
        try {
            database.write(repair);
        } catch (SetupException e) {
            throw new SetupException(problem + ", and this login may not raise them. Migrate as the tables' owner,"
                    + " which puts them back in order. " + e.getMessage());
        }
        LoggerFactory.getLogger(JdbcStore.class).warn("{}. They have been raised.", problem);
    }

    /** A sequence that has caught up again shows in a row that is younger than a hold but has no higher id. */
    private static boolean outboxHasStartedAgain(Session session) {
        return isBehind(session, OUTBOX, highestInOutbox(session))
                || session.query("SELECT 1 FROM (SELECT m.id, m.created_at FROM " + OutboxRows.LINE + " WHERE "
                                + OutboxRows.IS_FRESH + OutboxRows.FRESH_ORDER + " LIMIT 1) oldest,"
                                + " (SELECT id, created_at FROM outbox_relay_hold ORDER BY id DESC LIMIT 1) newest"
                                + " WHERE oldest.id <= newest.id AND oldest.created_at > newest.created_at")
                        .first(Columns::count)
                        .isPresent();
    }

    /**
     * The new rows are those below the sequence that are younger than the last row above it. With no row above it, they
     * are all that are in no hold.
     */
    private static void moveNewRows(Session session, long highest) throws SQLException {
        long next = session.dialect().nextId(session, OUTBOX);
        Optional<Instant> lastOld = session.query(
                        "SELECT created_at FROM outbox_message WHERE id >= :next ORDER BY id DESC LIMIT 1")
                .bind("next", next)
                .first(Columns::time);
        Plain move = new Plain(session.dialect()).sql("UPDATE outbox_message SET id = id + ? WHERE id > 0", highest);
        lastOld.ifPresentOrElse(
                time -> move.sql(" AND id < ? AND created_at > ?", next, time),
                () -> move.sql(" AND id <= ? AND hold_id IS NULL", highest));
        move.execute(session.connection());
    }

    /** A hold is named after a row, and its head may be a parked row that a replay puts back with its old id. */
    private static long highestInOutbox(Session session) {
        return Math.max(
                highest(session, OUTBOX),
                session.query("SELECT MAX(GREATEST(id, head_id - 1, CASE WHEN due_at IS NULL THEN head_id ELSE 0 END))"
                                + " FROM outbox_relay_hold")
                        .read(Columns::number)
                        .get(0));
    }

    private static boolean isBehind(Session session, String table) {
        return !session.dialect().keepsIdsAboveRows() && isBehind(session, table, highest(session, table));
    }

    /** The highest id must be read first, so that a writer in between cannot make the sequence look behind. */
    private static boolean isBehind(Session session, String table, long highest) {
        return highest > 0 && session.dialect().nextId(session, table) <= highest;
    }

    private static long highest(Session session, String table) {
        return session.query("SELECT MAX(id) FROM " + table)
                .read(Columns::number)
                .get(0);
    }
}
