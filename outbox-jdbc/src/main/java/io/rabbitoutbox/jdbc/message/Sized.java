package io.rabbitoutbox.jdbc.message;

import io.rabbitoutbox.jdbc.sql.Columns;
import java.sql.SQLException;
import java.util.List;
import java.util.function.ToLongFunction;

/** A row's id and size, read ahead of its content so that a batch can be bounded in bytes. */
public record Sized(long id, long bytes) {
    public static Sized read(Columns row) throws SQLException {
        return new Sized(row.number("id"), row.number("bytes"));
    }

    /** The first items that fit the budget, and at least one. */
    public static <T> List<T> within(List<T> items, long budget, ToLongFunction<T> size) {
        long bytes = 0;
        for (int i = 0; i < items.size(); i++) {
            bytes += size.applyAsLong(items.get(i));
            if (i > 0 && bytes > budget) {
                return items.subList(0, i);
            }
        }
        return items;
    }

    public static List<Long> idsWithin(List<Sized> rows, long budget) {
        return within(rows, budget, Sized::bytes).stream().map(Sized::id).toList();
    }
}
