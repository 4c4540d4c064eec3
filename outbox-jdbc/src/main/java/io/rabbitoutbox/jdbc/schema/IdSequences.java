package io.rabbitoutbox.jdbc.schema;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.jdbc.sql.Database;
import io.rabbitoutbox.jdbc.sql.Dialect;
import io.rabbitoutbox.jdbc.sql.SqlErrors;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.HandleCallback;
import org.jdbi.v3.core.HandleConsumer;

/**
 * Keeps new ids above those that are in use, since ids decide the order. A logical migration, a data-only restore or a
 * TRUNCATE can leave a sequence behind its rows.
 */
public final class IdSequences {
    private static final String OUTBOX = "outbox_message";
    private static final String HELD = "outbox_held_message";
    private static final List<String> OTHERS =
            List.of(HELD, "outbox_subscription_hold", "outbox_parked", "outbox_action_log", "outbox_message_log");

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

    public IdSequences(Database database) {
        this.database = database;
    }

    void raiseAll() {
        raiseOutbox();
        raiseOthers();
    }

    /** Says whether the sequence was behind. The rows written since it fell behind move after the earlier ones. */
    public boolean raiseOutbox() {
        if (!database.withHandle(IdSequences::outboxHasStartedAgain)) {
            return false;
        }
        raise(OUTBOX, handle -> {
            Dialect.of(handle).plain("ids.lock_out_writers").execute(handle.getConnection());
            if (outboxHasStartedAgain(handle)) {
                long highest = highestInOutbox(handle);
                moveNewRows(handle, highest);
                // Every relay then forgets the ids that it has read.
                handle.execute("ids.end_leases");
                setNextId(handle, OUTBOX, 2 * highest + MARGIN);
            }
        });
        return true;
    }

    /** Runs a transaction that inserts received messages, and once more if a sequence had to be raised for it. */
    public <T> T inserting(HandleCallback<T, SQLException> work) {
        try {
            return database.inTransaction(work);
        } catch (OutboxException e) {
            if ((e instanceof Behind || SqlErrors.hasDuplicate(e)) && raiseOthers()) {
                return database.inTransaction(work);
            }
            throw e;
        }
    }

    /** Call it before adding to a hold, whose new messages would otherwise go before its first and be missed. */
    public static void requireRisingInHolds(Handle handle) {
        if (isBehind(handle, HELD)) {
            throw new Behind();
        }
    }

    private boolean raiseOthers() {
        List<String> behind = database.withHandle(handle ->
                OTHERS.stream().filter(table -> isBehind(handle, table)).toList());
        for (String table : behind) {
            raise(table, handle -> setNextId(handle, table, highest(handle, table) + MARGIN));
        }
        return !behind.isEmpty();
    }

    private void raise(String table, HandleConsumer<SQLException> repair) {
        String problem = "The ids of " + database.dialect().statements().render(table)
                + " have started again below those in use, as after a restore or a move without the sequences";
        try {
            database.useTransaction(repair);
        } catch (SetupException e) {
            throw new SetupException(
                    SetupException.Code.DATABASE_REFUSED,
                    problem + ", and this login may not raise them. " + e.getMessage() + ".",
                    "Migrate as the tables' owner, which puts them back in order.");
        }
        Migrations.LOG.warn("{}. They have been raised.", problem);
    }

    private static void setNextId(Handle handle, String table, long id) throws SQLException {
        Dialect dialect = Dialect.of(handle);
        for (String sql : Scripts.statements(dialect.statements().get("ids.raise " + table))) {
            dialect.plain(sql).define("id", id).execute(handle.getConnection());
        }
    }

    private static boolean outboxHasStartedAgain(Handle handle) {
        return isBehind(handle, OUTBOX, highestInOutbox(handle))
                || handle.createQuery("ids.younger_but_lower").mapTo(int.class).one() > 0;
    }

    /**
     * The new rows are those below the sequence that are younger than the last row above it. With no row above it, they
     * are all that are in no hold.
     */
    private static void moveNewRows(Handle handle, long highest) {
        long next = Dialect.of(handle).nextId(handle, OUTBOX);
        Optional<Instant> lastOld = handle.createQuery("ids.last_old_row")
                .bind("next", next)
                .mapTo(Instant.class)
                .findOne();
        handle.createUpdate(lastOld.isPresent() ? "ids.move_younger_rows" : "ids.move_rows_in_no_hold")
                .bind("highest", highest)
                .bind("next", next)
                .bind("time", lastOld.orElse(null))
                .execute();
    }

    private static long highestInOutbox(Handle handle) {
        return Math.max(
                highest(handle, OUTBOX),
                handle.createQuery("ids.highest_elsewhere").mapTo(long.class).one());
    }

    private static boolean isBehind(Handle handle, String table) {
        return !Dialect.of(handle).keepsIdsAboveRows() && isBehind(handle, table, highest(handle, table));
    }

    /** The highest id must be read first, so that a writer in between cannot make the sequence look behind. */
    private static boolean isBehind(Handle handle, String table, long highest) {
        return highest > 0 && Dialect.of(handle).nextId(handle, table) <= highest;
    }

    private static long highest(Handle handle, String table) {
        return handle.createQuery("highest_id " + table).mapTo(long.class).one();
    }
}
