package io.rabbitoutbox.jdbc;

import java.util.ArrayList;
import java.util.List;

/** Finds what an administrator can change on PostgreSQL's tables without any statement of ours failing. */
final class PostgresChecks {
    /** Row-level security is harmless if a policy allows this login everything and none restricts it. */
    private static final String HIDING_ROWS = """
            SELECT name FROM unnest(CAST(:tables AS text[])) name
            WHERE row_security_active(name) AND NOT COALESCE((
                SELECT bool_and(p.polpermissive) AND bool_or(p.polcmd = '*' AND pg_get_expr(p.polqual, p.polrelid) = 'true')
                FROM pg_policy p
                WHERE p.polrelid = CAST(name AS regclass) AND EXISTS (
                    SELECT 1 FROM unnest(p.polroles) role WHERE CASE WHEN role = 0 THEN true ELSE pg_has_role(role, 'USAGE') END)
            ), false)""";

    private static final String UNORDERED_SEQUENCES = """
            SELECT CAST(CAST(seqrelid AS regclass) AS text) FROM pg_sequence
            WHERE seqrelid IN (CAST(pg_get_serial_sequence('outbox_message', 'id') AS regclass),
                               CAST(pg_get_serial_sequence('outbox_held_message', 'id') AS regclass))
              AND (seqcache > 1 OR seqincrement < 0 OR seqcycle)""";

    private static final String TRIGGER = """
            SELECT 1 FROM pg_trigger
            WHERE tgrelid = CAST('outbox_message' AS regclass) AND tgname = 'outbox_message_prepare' AND tgenabled IN ('O', 'A')""";

    private static final String UNREADABLE_SEQUENCES = """
            SELECT name FROM unnest(ARRAY[pg_get_serial_sequence('outbox_message', 'id'),
                                          pg_get_serial_sequence('outbox_held_message', 'id')]) name
            WHERE NOT has_sequence_privilege(name, 'SELECT, USAGE')""";

    private PostgresChecks() {}

    /** What would lose or reorder the library's own messages. */
    static List<String> obstacles(Session session) {
        List<String> tables = Tables.A_COLUMN_OF_EACH.keySet().stream()
                .map(suffix -> session.dialect().sql(Tables.DEFAULT_PREFIX + suffix))
                .sorted()
                .toList();
        List<String> found = new ArrayList<>(session.query(HIDING_ROWS)
                .list("tables", tables)
                .read(row ->
                        "Row-level security hides rows of " + row.text() + " from this login. Give it BYPASSRLS, or"
                                + " a policy FOR ALL USING (true) and no restrictive one."));
        found.addAll(session.query(UNORDERED_SEQUENCES)
                .read(row -> "A sequence gives out ids out of order, which would reorder messages. Run: ALTER SEQUENCE "
                        + row.text() + " CACHE 1 INCREMENT 1 NO CYCLE"));
        return found;
    }

    /** The safeguards that are missing. */
    static List<String> weaknesses(Session session) {
        List<String> found = new ArrayList<>(session.query(UNREADABLE_SEQUENCES)
                .read(row -> "Ids that start again would go unnoticed. Run: GRANT SELECT ON SEQUENCE " + row.text()
                        + " TO PUBLIC"));
        if (session.query(TRIGGER).first(Columns::count).isEmpty()) {
            found.add(session.dialect()
                    .sql("The trigger outbox_message_prepare is missing or disabled, so programs that enqueue with a"
                            + " plain INSERT keep a key's order only if they lock the key themselves."));
        }
        return found;
    }
}
