package io.rabbitoutbox.jdbc;

import io.rabbitoutbox.spi.RelayStore;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** Those of the relay's statements whose whole shape differs between databases, here in standard SQL. */
class RelayQueries {
    final String freshRows;

    RelayQueries(String freshRows) {
        this.freshRows = freshRows;
    }

    /** See {@link RelayStore#fresh}. The conditions are those of the lease. */
    List<RelayStore.Row> fresh(
            Session session,
            long serverRun,
            String conditions,
            List<RelayStore.Range> ranges,
            List<Long> skipped,
            int limit)
            throws SQLException {
        Dialect dialect = session.dialect();
        String inRanges = ranges.stream()
                .map(range -> "m.id BETWEEN " + range.from() + " AND " + range.to())
                .collect(Collectors.joining(" OR "));
        String notSkipped = skipped.isEmpty()
                ? ""
                // Adding zero keeps the optimiser from making a range of every gap in the list.
                : skipped.stream().map(String::valueOf).collect(Collectors.joining(",", " AND m.id + 0 NOT IN (", ")"));
        String sql = dialect.sql(freshRows + conditions + " AND {server} = ") + serverRun + " AND m.id >= "
                + ranges.get(0).from() + " AND (" + inRanges + ")" + notSkipped + dialect.sql(OutboxRows.FRESH_ORDER)
                + " LIMIT "
                + limit;
        // Not through Jdbi, which would cache each of these texts.
        try (Statement statement = session.connection().createStatement();
                ResultSet rows = statement.executeQuery(sql)) {
            return Columns.readAll(rows, dialect, OutboxRows::read);
        }
    }

    /** See {@link RelayStore#held}. */
    List<RelayStore.Row> held(Session session, List<Long> holdIds, long fromId, int limit) {
        return session.query(OutboxRows.held("{in :holds}"))
                .list("holds", holdIds)
                .bind("from", fromId)
                .bind("limit", limit)
                .read(OutboxRows::read);
    }

    /** See {@link RelayStore#writers}. */
    Optional<RelayStore.Writers> writers(Database database, long aboveId) {
        return Optional.empty();
    }

    /** Deletes rows that the broker has confirmed, unless the server has changed since they were read. */
    void deleteConfirmed(Database database, long serverRun, List<Long> ids) {
        database.write(session -> {
            if (ServerRun.read(session) == serverRun) {
                session.delete("outbox_message", ids);
            }
        });
    }
}
