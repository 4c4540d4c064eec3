package io.rabbitoutbox.jdbc.outbox;

import static io.rabbitoutbox.jdbc.outbox.ScanConditions.inRanges;
import static io.rabbitoutbox.jdbc.outbox.ScanConditions.owned;
import static io.rabbitoutbox.jdbc.sql.Columns.byName;
import static java.util.Objects.requireNonNullElse;

import io.rabbitoutbox.jdbc.schema.ServerRun;
import io.rabbitoutbox.jdbc.sql.Database;
import io.rabbitoutbox.jdbc.sql.Dialect;
import io.rabbitoutbox.jdbc.sql.MySqlDialect;
import io.rabbitoutbox.jdbc.sql.Statements;
import io.rabbitoutbox.spi.store.Lease;
import io.rabbitoutbox.spi.store.RelayStore.DirtyRead;
import io.rabbitoutbox.spi.store.RelayStore.Range;
import io.rabbitoutbox.spi.store.RelayStore.Writers;
import java.sql.Connection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** Asks the database which transactions may still commit a row in the scan's gaps. */
final class OpenWriters {
    private static final int IN_USE_CHECKS = 5;

    private final Database database;

    OpenWriters(Database database) {
        this.database = database;
    }

    Optional<Writers> writers(long aboveId) {
        Statements statements = database.dialect().statements();
        if (!statements.has("relay.writers")) {
            return Optional.empty();
        }
        record Holder(
                long highestId,
                @Nullable String transaction,
                long pid,
                @Nullable String xid) {}
        List<Holder> holders = database.poll(handle -> handle.createQuery("relay.writers")
                .bind("above", aboveId)
                .bind("table", statements.render("outbox_message"))
                .map(byName(row -> new Holder(
                        row.number("highest_id"),
                        row.optionalText("virtualtransaction"),
                        row.number("pid"),
                        row.optionalText("xid"))))
                .list());
        // A prepared transaction has no process, and has changed its name since it was seen.
        if (holders.stream().anyMatch(holder -> holder.transaction != null && holder.pid == 0)) {
            return Optional.empty();
        }
        Map<String, String> open = new HashMap<>();
        for (Holder holder : holders) {
            if (holder.transaction != null) {
                open.put(holder.transaction, requireNonNullElse(holder.xid, ""));
            }
        }
        return Optional.of(new Writers(Math.max(aboveId, holders.get(0).highestId), open));
    }

    /**
     * A statement draws an id before it writes the row. So once no statement is using the table, each id drawn earlier
     * is on a row that a dirty read sees, or will never be on one.
     */
    Optional<DirtyRead> dirtyRead(Lease lease, List<Range> ranges, int limit) {
        if (!(database.dialect() instanceof MySqlDialect mysql) || !mysql.takesAllWrites()) {
            return Optional.empty();
        }
        return database.inTransaction(handle -> {
            Connection connection = handle.getConnection();
            Dialect.execute(connection, "SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED");
            // A driver may skip the commit if no transaction has started, and the next one would then get this level.
            Dialect.execute(connection, "START TRANSACTION");
            long next = mysql.nextId(handle, "outbox_message");
            if (next == Long.MAX_VALUE || !isUnused(handle) || ServerRun.read(handle) != lease.serverRun()) {
                return Optional.empty();
            }
            List<Long> ids = mysql.plain("relay.dirty_read")
                    .define("from", ranges.get(0).from())
                    .define("below", next)
                    .define("ranges", inRanges(ranges))
                    .define("owned", owned(lease, mysql.statements().get("slot")))
                    .define("limit", limit)
                    .read(connection, row -> row.number("id"));
            return Optional.of(new DirtyRead(ids.size() == limit ? ids.get(limit - 1) : next - 1, ids));
        });
    }

    /** Whether there is a moment at which no statement is using the outbox. */
    private boolean isUnused(Handle handle) {
        for (int look = 0; look < IN_USE_CHECKS; look++) {
            List<Long> users = handle.createQuery("relay.table_users")
                    .bind("schema", database.tables().schema())
                    .bind("table", database.tables().prefix() + "message")
                    .map(byName(row -> row.number("In_use")))
                    .list();
            if (!users.isEmpty() && users.stream().allMatch(count -> count == 0)) {
                return true;
            }
        }
        return false;
    }
}
