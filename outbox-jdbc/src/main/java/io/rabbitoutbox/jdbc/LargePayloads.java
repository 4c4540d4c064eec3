package io.rabbitoutbox.jdbc;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.spi.Unstorable;
import java.sql.Connection;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Inserts message rows whose payload would not fit a statement. MySQL and MariaDB end the connection on one over
 * {@code max_allowed_packet}, and their drivers' escaping can double a payload, so a large one goes ahead in pieces.
 * Each statement here starts its parameters with {@link MessageColumns#MARKS}.
 */
final class LargePayloads {
    private static final int PIECE_BYTES = 1 << 20;
    private static final int PAYLOAD = 7;
    private static final String VARIABLE = "@rabbitoutbox_payload";
    private static final Pattern MARKS = Pattern.compile(MessageColumns.MARKS, Pattern.LITERAL);

    private LargePayloads() {}

    static boolean isLarge(Dialect dialect, byte[] payload) {
        return payload.length > PIECE_BYTES && dialect.limitsPackets();
    }

    /** Like {@link Session#batch}, for rows of any size. */
    static <T> void batch(Session session, String sql, List<T> items, Function<T, List<@Nullable Object>> values) {
        Dialect dialect = session.dialect();
        List<List<@Nullable Object>> small = new ArrayList<>();
        for (T item : items) {
            List<@Nullable Object> row = values.apply(item);
            if (!isLarge(dialect, payload(row))) {
                small.add(row);
                continue;
            }
            session.batch(sql, small, earlier -> earlier);
            small.clear();
            try {
                insert(session.connection(), dialect, sql, row);
            } catch (SQLDataException e) {
                throw new Unstorable(SqlErrors.describe(e));
            } catch (SQLException e) {
                throw SqlErrors.translate(e, dialect.tables());
            }
        }
        session.batch(sql, small, row -> row);
    }

    /** Inserts one large row. If the server cannot hold it, nothing is written and the transaction stays usable. */
    static void insert(Connection connection, Dialect dialect, String sql, List<@Nullable Object> row)
            throws SQLException {
        byte[] payload = payload(row);
        long limit = new Plain(dialect)
                .sql("SELECT @@max_allowed_packet")
                .read(connection, Columns::number)
                .get(0);
        if (payload.length > limit) {
            throw new SQLDataException(
                    "A payload of " + payload.length
                            + " bytes cannot be stored until max_allowed_packet is raised from " + limit,
                    "22001");
        }
        List<@Nullable Object> rest = new ArrayList<>(row);
        rest.remove(PAYLOAD);
        try (Variable variable = () -> Dialect.execute(connection, "SET " + VARIABLE + " = NULL")) {
            for (int from = 0; from < payload.length; from += PIECE_BYTES) {
                new Plain(dialect)
                        .rendered(
                                "SET " + VARIABLE + " = CONCAT(" + (from == 0 ? "" : VARIABLE + ", ")
                                        + "CAST(? AS BINARY))",
                                List.of(Arrays.copyOfRange(
                                        payload, from, Math.min(payload.length, from + PIECE_BYTES))))
                        .execute(connection);
            }
            String staged = MARKS.matcher(sql).replaceFirst(Plain.repeat("?", PAYLOAD) + ", " + VARIABLE);
            new Plain(dialect).rendered(dialect.sql(staged), rest).execute(connection);
        }
    }

    private static byte[] payload(List<@Nullable Object> row) {
        return (byte[]) requireNonNull(row.get(PAYLOAD));
    }

    /** Closing it frees the server's memory. */
    private interface Variable extends AutoCloseable {
        @Override
        void close() throws SQLException;
    }
}
