package io.rabbitoutbox.jdbc.message;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.jdbc.sql.Dialect;
import io.rabbitoutbox.jdbc.sql.MySqlDialect;
import io.rabbitoutbox.jdbc.sql.PlainSql;
import io.rabbitoutbox.jdbc.sql.SqlErrors;
import io.rabbitoutbox.spi.store.Unstorable;
import java.sql.Connection;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** Inserts messages in order, many in each statement. Each row starts with the values of {@link MessageColumns}. */
public final class MessageInserts {
    private static final int ROWS_PER_STATEMENT = 250;
    private static final int BYTES_PER_STATEMENT = 1 << 20;
    private static final String TOO_LARGE = "22001";

    private MessageInserts() {}

    /** Inserts received messages, and throws {@link Unstorable} if one is too large for the server. */
    public static void insert(Handle handle, String statement, List<List<@Nullable Object>> rows) throws SQLException {
        Dialect dialect = Dialect.of(handle);
        try {
            insert(handle.getConnection(), dialect, new PlainSql(dialect), statement, rows);
        } catch (SQLDataException e) {
            if (TOO_LARGE.equals(e.getSQLState())) {
                throw new Unstorable(SqlErrors.describe(e));
            }
            throw e;
        }
    }

    /** Inserts the rows. On PostgreSQL, statements that the caller has begun go ahead in the first round trip. */
    public static void insert(
            Connection connection, Dialect dialect, PlainSql begun, String statement, List<List<@Nullable Object>> rows)
            throws SQLException {
        for (int from = 0; from < rows.size(); ) {
            List<List<@Nullable Object>> part = Sized.within(
                    rows.subList(from, Math.min(rows.size(), from + ROWS_PER_STATEMENT)),
                    BYTES_PER_STATEMENT,
                    MessageInserts::roughBytes);
            if (dialect instanceof MySqlDialect && payload(part.get(0)).length > BYTES_PER_STATEMENT) {
                insertInPieces(connection, dialect, statement, part.get(0));
            } else {
                (from == 0 ? begun : new PlainSql(dialect)).add(statement, part).execute(connection);
            }
            from += part.size();
        }
    }

    /**
     * MySQL and MariaDB end the connection on a statement over max_allowed_packet, which is 16 MiB on MariaDB, and their
     * drivers' escaping can double a payload. So a large one is put together in a variable. If the server cannot hold
     * it at all, nothing is written and the transaction stays usable.
     */
    private static void insertInPieces(
            Connection connection, Dialect dialect, String statement, List<@Nullable Object> row) throws SQLException {
        byte[] payload = payload(row);
        long limit = dialect.plain("payload.limit")
                .read(connection, result -> result.number("bytes"))
                .get(0);
        if (payload.length > limit) {
            throw new SQLDataException(
                    "A payload of " + payload.length
                            + " bytes cannot be stored until max_allowed_packet is raised from " + limit,
                    TOO_LARGE);
        }
        List<@Nullable Object> others = new ArrayList<>(row);
        others.remove(MessageColumns.PAYLOAD);
        String insert = dialect.statements()
                .get(statement)
                .replaceFirst("((?:\\?, ){" + MessageColumns.PAYLOAD + "})\\?", "$1@rabbitoutbox_payload");
        try (Dialect.Restore free = () -> dialect.plain("payload.free").execute(connection)) {
            for (int from = 0; from < payload.length; from += BYTES_PER_STATEMENT) {
                byte[] piece = Arrays.copyOfRange(payload, from, Math.min(payload.length, from + BYTES_PER_STATEMENT));
                dialect.plain(from == 0 ? "payload.start" : "payload.append", (Object) piece)
                        .execute(connection);
            }
            dialect.plain(insert, List.of(others)).execute(connection);
        }
    }

    private static long roughBytes(List<@Nullable Object> row) {
        long bytes = payload(row).length;
        for (Object value : row) {
            bytes += value instanceof String text ? text.length() : 0;
        }
        return bytes;
    }

    private static byte[] payload(List<@Nullable Object> row) {
        return (byte[]) requireNonNull(row.get(MessageColumns.PAYLOAD));
    }
}
