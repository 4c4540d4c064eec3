package io.rabbitoutbox.jdbc;

import io.rabbitoutbox.parking.Conditions;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedGroup;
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

    static List<ParkedGroup> largest(Session session, Conditions filter, int limit) {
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

    /** The pattern of the parked row m. */
    static String pattern(Dialect dialect) {
        return dialect.replaceAll(firstLine(dialect), NUMBER, "'#'");
    }

    private static String firstLine(Dialect dialect) {
        return dialect.firstLine("LEFT(m.error, 200)");
    }
}
