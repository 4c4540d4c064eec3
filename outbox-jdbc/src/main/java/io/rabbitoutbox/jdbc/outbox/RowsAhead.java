package io.rabbitoutbox.jdbc.outbox;

import static io.rabbitoutbox.jdbc.sql.Columns.byName;

import io.rabbitoutbox.spi.store.RelayStore;
import io.rabbitoutbox.text.Text;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** Searches for fresh rows that may be sent before those that come earlier. */
final class RowsAhead {
    private static final int LONGEST_ROUTE = 600;

    private record Found(long id, @Nullable String key) {}

    private RowsAhead() {}

    static RelayStore.Ahead find(
            Handle handle, String owned, long position, long from, RelayStore.Obstacles obstacles, int limit) {
        long highest = handle.createQuery("highest_id outbox_message")
                .mapTo(long.class)
                .one();
        List<Found> rows = handle.createQuery("relay.ahead")
                .define("owned", owned)
                .bind("from", from)
                .bindList("keys", sqlList(obstacles.keys()))
                .bindList("exchanges", sqlList(obstacles.exchanges()))
                .bindList("routes", sqlList(obstacles.routes()))
                .bind("limit", limit)
                .map(byName(row -> new Found(row.number("id"), row.optionalText("ordering_key"))))
                .list();
        Map<String, Long> firstOther = firstOtherRows(handle, position, rows);
        boolean full = rows.size() == limit;
        return new RelayStore.Ahead(
                rows.stream()
                        .filter(row ->
                                row.key == null || row.id < firstOther.getOrDefault(unpadded(row.key), Long.MAX_VALUE))
                        .map(Found::id)
                        .toList(),
                full ? rows.get(limit - 1).id : highest,
                full);
    }

    /** A key's ids follow its commits, so this later snapshot has every earlier row of the keys that were found. */
    private static Map<String, Long> firstOtherRows(Handle handle, long position, List<Found> rows) {
        List<Found> keyed = rows.stream()
                .filter(row -> row.key != null && !row.key.isEmpty())
                .toList();
        Map<String, Long> first = new HashMap<>();
        if (!keyed.isEmpty()) {
            handle.createQuery("relay.first_of_keys")
                    .bind("from", position)
                    .bind("to", keyed.get(keyed.size() - 1).id)
                    .bindList("keys", keyed.stream().map(Found::key).distinct().toList())
                    .bindList("ids", keyed.stream().map(Found::id).toList())
                    .map(byName(row -> Map.entry(unpadded(row.text("ordering_key")), row.number("id"))))
                    .forEach(row -> first.merge(row.getKey(), row.getValue(), Math::min));
        }
        return first;
    }

    /** MySQL groups keys that differ in trailing spaces. Taking them for one key only delays a row. */
    private static String unpadded(String key) {
        return key.stripTrailing();
    }

    /** SQL has no empty list. A row that happens to match the filler is only left to the scan. */
    private static List<String> sqlList(List<String> names) {
        return Stream.concat(Stream.of("\1"), names.stream().map(name -> Text.storable(name, LONGEST_ROUTE)))
                .toList();
    }
}
