package io.rabbitoutbox.jdbc;

import static io.rabbitoutbox.jdbc.sql.Columns.byName;

import io.rabbitoutbox.jdbc.admin.ParkedQuery;
import io.rabbitoutbox.jdbc.sql.Database;
import io.rabbitoutbox.jdbc.sql.Dialect;
import io.rabbitoutbox.parking.Conditions;
import io.rabbitoutbox.parking.ParkCause;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Reads the errors of the parking table in ranges of 10,000 ids, so that the sidecar need not read again those that have
 * not changed. Applications do not use it, and it can change in any release.
 */
public final class ParkedErrors {
    /** The rows of one range. A parked row never changes, so an equal range has the same errors. */
    public record Range(long firstId, long lastId, long count, long idSum) {}

    /**
     * The messages of one group whose errors have the same first line.
     *
     * @param pattern the line with # for each number, as {@link io.rabbitoutbox.parking.ParkedGroup#pattern} has it
     */
    public record Line(
            ParkCause cause,
            @Nullable String subscription,
            String exchange,
            String pattern,
            String text,
            long count,
            long lastId,
            Instant lastParkedAt) {}

    private final Database database;

    ParkedErrors(Database database) {
        this.database = database;
    }

    /** The ranges that have rows with ids up to the given one, in order. This reads only the ids. */
    public List<Range> ranges(long upToId) {
        return database.withHandle(handle -> handle.createQuery("diagnostics.parked_ranges")
                .bind("upTo", upToId)
                .map(byName(row -> new Range(
                        row.number("first_id"), row.number("last_id"), row.number("total"), row.number("id_sum"))))
                .list());
    }

    /** The first lines of the errors in a range, of those messages that contain a text. */
    public List<Line> lines(Range range, String containing) {
        Conditions filter = new Conditions(containing.isEmpty() ? Map.of() : Map.of(Conditions.Field.TEXT, containing));
        return database.withHandle(handle -> ParkedQuery.filtered(
                        handle.createQuery("diagnostics.parked_errors"), Dialect.of(handle), filter)
                .bind("first", range.firstId)
                .bind("last", range.lastId)
                .map(byName(row -> new Line(
                        ParkCause.valueOf(row.text("cause")),
                        row.optionalText("subscription"),
                        row.text("exchange"),
                        row.text("shape"),
                        row.text("error"),
                        row.number("total"),
                        row.number("last_id"),
                        row.time("last_parked_at"))))
                .list());
    }
}
