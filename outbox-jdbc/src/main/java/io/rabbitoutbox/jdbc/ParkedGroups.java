package io.rabbitoutbox.jdbc;

import io.rabbitoutbox.internal.Text;
import io.rabbitoutbox.monitor.ParkedGroup;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedFilter;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Groups parked messages by error. One SQL expression forms a group and finds its members, so the two agree. */
final class ParkedGroups {
    /** A run of hex digits and dashes with a digit in it: a number, a UUID or a date. */
    private static final String NUMBER = "'[0-9a-f-]*[0-9][0-9a-f-]*'";

    private record Group(
            ParkCause cause,
            @Nullable String subscription,
            String exchange,
            String pattern,
            String example,
            long count,
            long lastId,
            Instant lastParkedAt)
            implements ParkedGroup {
        @Override
        public String toString() {
            return count + " parked as " + cause;
        }
    }

    private ParkedGroups() {}

    static List<ParkedGroup> largest(Session session, ParkedFilter filter, int limit) {
        String sql = """
                SELECT cause, subscription, exchange, shape, MIN(first_line), COUNT(*), MAX(id), MAX(parked_at)
                FROM (SELECT id, parked_at, cause, subscription, exchange, $line AS first_line, $pattern AS shape
                    FROM outbox_parked m WHERE $filter) matching
                GROUP BY cause, subscription, exchange, shape ORDER BY COUNT(*) DESC, MIN(id) LIMIT :limit""";
        Dialect dialect = session.dialect();
        return ParkedQuery.of(
                        session, sql.replace("$line", firstLine(dialect)).replace("$pattern", pattern(dialect)), filter)
                .bind("limit", limit)
                .<ParkedGroup>read(row -> new Group(
                        ParkCause.valueOf(row.text()),
                        row.optionalText(),
                        row.text(),
                        row.text(),
                        row.text(),
                        row.number(),
                        row.number(),
                        row.time()));
    }

    static List<Long> members(Session session, ParkedFilter filter, String pattern, long afterId, int limit) {
        Dialect dialect = session.dialect();
        String sql = "SELECT id FROM outbox_parked m WHERE $filter AND id > :after AND " + pattern(dialect) + " = "
                + dialect.asText(":pattern") + " ORDER BY id LIMIT :limit";
        return ParkedQuery.of(session, sql, filter)
                .bind("after", afterId)
                .bind("pattern", Text.storable(pattern, Integer.MAX_VALUE))
                .bind("limit", limit)
                .read(Columns::number);
    }

    private static String firstLine(Dialect dialect) {
        if (dialect instanceof PostgresDialect) {
            return "split_part(LEFT(m.error, 200), chr(10), 1)";
        }
        return dialect instanceof MySqlDialect
                ? "SUBSTRING_INDEX(LEFT(m.error, 200), _utf8mb4 x'0A', 1)"
                : "REGEXP_REPLACE(LEFT(m.error, 200), CONCAT(CHAR(10), '.*'), '', 'n')";
    }

    private static String pattern(Dialect dialect) {
        return "REGEXP_REPLACE(" + firstLine(dialect) + ", " + NUMBER + ", '#'"
                + (dialect instanceof PostgresDialect ? ", 'g')" : ")");
    }
}
