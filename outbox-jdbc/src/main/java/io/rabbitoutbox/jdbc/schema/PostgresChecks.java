package io.rabbitoutbox.jdbc.schema;

import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.jdbc.sql.Dialect;
import io.rabbitoutbox.jdbc.sql.PostgresDialect;
import io.rabbitoutbox.jdbc.sql.Tables;
import java.util.ArrayList;
import java.util.List;
import org.jdbi.v3.core.Handle;

/** Finds what an administrator can change on PostgreSQL's tables without any statement of ours failing. */
public final class PostgresChecks {
    private PostgresChecks() {}

    /** Returns what would lose or reorder the library's own messages. On other databases that is nothing. */
    public static List<SetupException> obstacles(Handle handle) {
        List<SetupException> found = new ArrayList<>();
        if (Dialect.of(handle) instanceof PostgresDialect dialect) {
            List<String> tables = Tables.A_COLUMN_OF_EACH.keySet().stream()
                    .map(suffix -> dialect.statements().render(Tables.DEFAULT_PREFIX + suffix))
                    .sorted()
                    .toList();
            for (String table : handle.createQuery("check.tables_that_hide_rows")
                    .bind("tables", tables)
                    .mapTo(String.class)
                    .list()) {
                found.add(new SetupException(
                        SetupException.Code.DATABASE_UNSUPPORTED,
                        "Row-level security hides rows of " + table + " from this login.",
                        "Give it BYPASSRLS, or a policy FOR ALL USING (true) and no restrictive one."));
            }
            for (String sequence : handle.createQuery("check.unordered_sequences")
                    .mapTo(String.class)
                    .list()) {
                found.add(new SetupException(
                        SetupException.Code.DATABASE_UNSUPPORTED,
                        "A sequence gives out ids out of order, which would reorder messages.",
                        "Run: ALTER SEQUENCE " + sequence + " CACHE 1 INCREMENT 1 NO CYCLE"));
            }
        }
        return found;
    }

    /** Describes the safeguards that are missing. */
    public static List<String> weaknesses(Handle handle) {
        List<String> found = new ArrayList<>();
        for (String sequence : handle.createQuery("check.unreadable_sequences")
                .mapTo(String.class)
                .list()) {
            found.add("Ids that start again would go unnoticed. Run: GRANT SELECT ON SEQUENCE " + sequence
                    + " TO PUBLIC");
        }
        if (handle.createQuery("check.triggers").mapTo(int.class).one() == 0) {
            found.add(Dialect.of(handle)
                    .statements()
                    .render("The trigger outbox_message_prepare is missing or disabled, so programs that enqueue with a"
                            + " plain INSERT keep a key's order only if they lock the key themselves."));
        }
        return found;
    }
}
