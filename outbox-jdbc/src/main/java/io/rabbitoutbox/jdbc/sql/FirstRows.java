package io.rabbitoutbox.jdbc.sql;

import static io.rabbitoutbox.jdbc.sql.Columns.byName;

import java.util.List;
import java.util.function.UnaryOperator;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.statement.Query;

/** Runs a query that locks the first rows of an order, up to a limit. */
public final class FirstRows {
    private FirstRows() {}

    /**
     * H2 locks every match, whatever the limit. So there the query first runs without locking, to find the last value
     * within the limit, and then locks only up to that value.
     *
     * @param column the selected column that decides the order
     */
    public static <T> List<T> lock(
            Handle handle, String statement, String column, UnaryOperator<Query> bind, Columns.Reader<T> reader) {
        Dialect dialect = Dialect.of(handle);
        if (!(dialect instanceof H2Dialect)) {
            return bind.apply(handle.createQuery(statement)).map(byName(reader)).list();
        }
        String sql = dialect.statements().get(statement);
        List<Object> values = bind.apply(handle.createQuery(sql.substring(0, sql.indexOf("FOR UPDATE"))))
                .map((row, context) -> row.getObject(column))
                .list();
        if (values.isEmpty()) {
            return List.of();
        }
        return bind.apply(handle.createQuery(sql.replace("ORDER BY", "AND " + column + " <= :last ORDER BY")))
                .bind("last", values.get(values.size() - 1))
                .map(byName(reader))
                .list();
    }
}
