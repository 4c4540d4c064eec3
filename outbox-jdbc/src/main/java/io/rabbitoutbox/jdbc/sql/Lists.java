package io.rabbitoutbox.jdbc.sql;

import static io.rabbitoutbox.jdbc.sql.Columns.byName;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.statement.PreparedBatch;
import org.jdbi.v3.core.statement.Query;
import org.jdbi.v3.core.statement.SqlStatement;
import org.jdbi.v3.core.statement.Update;

/** Runs statements for many values. Most of them have the values as <code>{in_list}</code>. */
public final class Lists {
    /** MariaDB turns a list of a thousand into a subquery, which may then scan the table. */
    private static final int PART = 512;

    private Lists() {}

    /** Splits values into parts that are short enough for one statement. */
    public static <T> List<List<T>> parts(List<T> values) {
        return IntStream.iterate(0, from -> from < values.size(), from -> from + PART)
                .mapToObj(from -> values.subList(from, Math.min(values.size(), from + PART)))
                .toList();
    }

    /** Runs the query for each part of the values, and not at all if there are none. */
    public static <T> List<T> read(List<?> values, Supplier<Query> query, Columns.Reader<T> reader) {
        List<T> rows = new ArrayList<>();
        parts(values)
                .forEach(part ->
                        rows.addAll(bind(query.get(), part).map(byName(reader)).list()));
        return rows;
    }

    /** Runs the update for each part of the values, and not at all if there are none. */
    public static void update(List<?> values, Supplier<Update> update) {
        parts(values).forEach(part -> bind(update.get(), part).execute());
    }

    /** Binds all of the values, which are either numbers or texts. */
    public static <S extends SqlStatement<S>> S bind(S statement, List<?> values) {
        if (!(JdbiHandles.dialect(statement.getConfig()) instanceof MySqlDialect)) {
            return statement.bind("list", values);
        } else if (values.isEmpty()) {
            return statement.define("list", "NULL");
        }
        // The last value is repeated up to a power of two, so that few different texts are parsed and cached.
        int size = values.size() == 1 ? 1 : Integer.highestOneBit(values.size() - 1) * 2;
        return statement.bindList(
                "list",
                IntStream.range(0, size)
                        .mapToObj(i -> values.get(Math.min(i, values.size() - 1)))
                        .toList());
    }

    /** Runs a statement once for each item, in as few round trips as the driver can. */
    public static <T> void batch(
            Handle handle, String statement, Collection<T> items, BiFunction<PreparedBatch, T, PreparedBatch> bind) {
        if (!items.isEmpty()) {
            try (PreparedBatch batch = handle.prepareBatch(statement)) {
                items.forEach(item -> bind.apply(batch, item).add());
                batch.execute();
            }
        }
    }

    /** A query whose repeated part appears once for each of the rows of values, of which there is at least one. */
    public static Query repeated(Handle handle, String statement, List<? extends List<?>> rows) {
        return handle.select(
                Statements.repeat(Dialect.of(handle).statements().get(statement), rows.size()),
                rows.stream().flatMap(List::stream).toArray());
    }

    /** Deletes a table's rows by id, locks no others, and returns how many existed. */
    public static int deleteByIds(Handle handle, String table, List<Long> ids) {
        return ids.isEmpty()
                ? 0
                : handle.createUpdate("delete_by_ids " + table).bind("ids", ids).execute();
    }

    /** Runs a delete for primary keys of text columns, as a batch unless this database's statement takes many keys. */
    public static void deleteByKeys(Handle handle, String statement, List<List<String>> keys) throws SQLException {
        Dialect dialect = Dialect.of(handle);
        if (Statements.hasRepeatedPart(dialect.statements().get(statement))) {
            for (List<List<String>> part : parts(keys)) {
                dialect.plain(statement, part).execute(handle.getConnection());
            }
        } else {
            batch(handle, statement, keys, (batch, key) -> {
                IntStream.range(0, key.size()).forEach(i -> batch.bind(i, key.get(i)));
                return batch;
            });
        }
    }
}
