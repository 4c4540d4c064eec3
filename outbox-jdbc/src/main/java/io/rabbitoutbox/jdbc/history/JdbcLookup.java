package io.rabbitoutbox.jdbc.history;

import io.rabbitoutbox.jdbc.sql.Database;
import io.rabbitoutbox.jdbc.sql.Lists;
import io.rabbitoutbox.lookup.LookupPort;
import io.rabbitoutbox.lookup.Trace;
import io.rabbitoutbox.text.Text;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.statement.Query;
import org.jspecify.annotations.Nullable;

/**
 * Finds the rows of a look-up, which {@link EventReader} then reads. It uses an index where there is one. The happy path must
 * not pay for more, so for the rest it reads both ends of a table, and says if that left rows out.
 */
public final class JdbcLookup implements LookupPort {
    private static final int ROWS_AT_EACH_END = 25_000;
    private static final int ROWS_FOR_A_WORD = 100;
    private static final int ROWS_FOR_IDS = 2000;
    private static final int MOST_SUBSCRIPTIONS = 500;

    /** The tables with numbered rows, in the order in which a message moves, so that one on its way is not missed. */
    enum Table {
        MESSAGE("messages in the outbox", "held keys and scheduled messages"),
        SENT_MESSAGE("kept messages", null),
        HELD_MESSAGE("messages that subscriptions hold", "ids and held keys"),
        PARKED("parked messages", "ids and keys"),
        MESSAGE_LOG("failures and actions", null);

        private final String rows;

        /** What its indexes find, or null if they find everything. */
        private final @Nullable String indexed;

        Table(String rows, @Nullable String indexed) {
            this.rows = rows;
            this.indexed = indexed;
        }

        String suffix() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    private record Range(long from, long to) {}

    private final Database database;
    private final String name;

    public JdbcLookup(Database database, String name) {
        this.database = database;
        this.name = name;
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public Search search() {
        return new TableSearch();
    }

    private final class TableSearch implements Search {
        private final EventReader reader = new EventReader(name);
        private final Map<Table, Set<Long>> seen = new EnumMap<>(Table.class);
        private final Map<Table, List<Range>> ends = new EnumMap<>(Table.class);
        private final Set<Trace.Gap> gaps = new LinkedHashSet<>();
        private @Nullable List<String> subscriptions;

        @Override
        public List<Event> byKeyOrCorrelation(String word) {
            return database.withHandle(handle -> inEachTable(
                    handle,
                    table -> byKey(handle, table, Text.key(word)),
                    table -> byCorrelation(handle, table, word)));
        }

        @Override
        public List<Event> byIds(List<String> ids) {
            return database.withHandle(handle -> {
                List<Event> events = inEachTable(
                        handle,
                        table -> byId(handle, table, ids),
                        table -> byCause(handle, table, JsonTexts.withForms(ids)));
                subscriptions(handle).forEach(each -> events.addAll(reader.handled(handle, each, ids)));
                return events;
            });
        }

        @Override
        public List<Trace.Gap> gaps() {
            Optional<Instant> oldest = database.withHandle(handle ->
                    handle.createQuery("lookup.kept_since").mapTo(Instant.class).findOne());
            note(
                    Trace.Gap.Kind.NOT_KEPT,
                    oldest.map(time ->
                                    "Sent messages are kept only since " + time.truncatedTo(ChronoUnit.SECONDS) + ".")
                            .orElse(
                                    "No sent messages are kept, so one that went out at its first attempt left no trace here."));
            return List.copyOf(gaps);
        }

        private List<Event> inEachTable(
                Handle handle, Function<Table, List<Long>> find, Function<Table, List<Long>> findMore) {
            List<Event> events = new ArrayList<>();
            for (Table table : Table.values()) {
                List<Long> rows = Stream.concat(find.apply(table).stream(), findMore.apply(table).stream())
                        .sorted()
                        .filter(seen.computeIfAbsent(table, any -> new HashSet<>())::add)
                        .toList();
                events.addAll(reader.read(handle, table, rows));
            }
            return events;
        }

        /** Of waiting messages it takes the first, which the others wait for, and otherwise the latest. */
        private List<Long> byKey(Handle handle, Table table, String key) {
            if (table != Table.HELD_MESSAGE) {
                String statement = (table.indexed == null ? "lookup.by_key " : "lookup.by_key_in_") + table.suffix();
                return ids(table, handle.createQuery(statement).bind("word", key), ROWS_FOR_A_WORD);
            }
            return ids(table, handle.createQuery("lookup.holds_of_key").bind("word", key), ROWS_FOR_A_WORD).stream()
                    .map(hold -> handle.createQuery("hold.first_rows")
                            .bind("hold", hold)
                            .bind("from", Long.MIN_VALUE))
                    .flatMap(query -> ids(table, query, ROWS_FOR_A_WORD).stream())
                    .toList();
        }

        /** A scan also finds the keys that no index has. */
        private List<Long> byCorrelation(Handle handle, Table table, String word) {
            if (table.indexed != null) {
                return scan(handle, table, "lookup.scan_for_word", JsonTexts.withForms(List.of(word)), ROWS_FOR_A_WORD);
            }
            return JsonTexts.forms(word).stream()
                    .map(form -> handle.createQuery("lookup.by_correlation " + table.suffix())
                            .bind("word", form))
                    .flatMap(query -> ids(table, query, ROWS_FOR_A_WORD).stream())
                    .toList();
        }

        private List<Long> byId(Handle handle, Table table, List<String> ids) {
            String statement = (table == Table.MESSAGE ? "lookup.by_id_in_" : "lookup.by_id ") + table.suffix();
            return ids(table, Lists.bind(handle.createQuery(statement), ids), ROWS_FOR_IDS);
        }

        /** A scan also finds the ids that no index has. */
        private List<Long> byCause(Handle handle, Table table, List<String> ids) {
            return table.indexed != null
                    ? scan(handle, table, "lookup.scan_for_ids", ids, ROWS_FOR_IDS)
                    : ids(
                            table,
                            Lists.bind(handle.createQuery("lookup.by_cause " + table.suffix()), ids),
                            ROWS_FOR_IDS);
        }

        private List<Long> scan(Handle handle, Table table, String statement, List<String> values, int limit) {
            List<Long> rows = new ArrayList<>();
            for (Range range : ends.computeIfAbsent(table, any -> ends(handle, table))) {
                Query query = handle.createQuery(statement + " " + table.suffix());
                rows.addAll(ids(
                        table,
                        Lists.bind(query, values).bind("from", range.from).bind("to", range.to),
                        limit));
            }
            return rows;
        }

        private List<Range> ends(Handle handle, Table table) {
            Optional<Long> low = idAtDepth(handle, table, "ASC");
            Optional<Long> high = low.isEmpty() ? low : idAtDepth(handle, table, "DESC");
            if (low.isEmpty() || high.isEmpty() || low.get() > high.get()) {
                return List.of(new Range(Long.MIN_VALUE, Long.MAX_VALUE));
            }
            note(
                    Trace.Gap.Kind.PARTLY_SEARCHED,
                    String.format(
                            Locale.ROOT,
                            "Of the %s, only the oldest and the newest %,d were searched in full, and the others only for %s.",
                            table.rows,
                            ROWS_AT_EACH_END,
                            table.indexed));
            return List.of(new Range(Long.MIN_VALUE, low.get() - 1), new Range(high.get() + 1, Long.MAX_VALUE));
        }

        private Optional<Long> idAtDepth(Handle handle, Table table, String direction) {
            return handle.createQuery("lookup.id_at_depth " + table.suffix())
                    .define("direction", direction)
                    .bind("depth", ROWS_AT_EACH_END)
                    .mapTo(long.class)
                    .findOne();
        }

        private List<Long> ids(Table table, Query query, int limit) {
            List<Long> ids = query.bind("limit", limit + 1).mapTo(long.class).list();
            if (ids.size() > limit) {
                note(Trace.Gap.Kind.CUT_SHORT, "More " + table.rows + " match than are shown.");
            }
            return ids.subList(0, Math.min(limit, ids.size()));
        }

        /** The inbox's key starts with the subscription, so each must be asked by name. */
        private List<String> subscriptions(Handle handle) {
            if (subscriptions == null) {
                subscriptions = new ArrayList<>();
                for (Optional<String> next = subscriptionAfter(handle, "");
                        next.isPresent();
                        next = subscriptionAfter(handle, next.get())) {
                    if (subscriptions.size() == MOST_SUBSCRIPTIONS) {
                        note(
                                Trace.Gap.Kind.PARTLY_SEARCHED,
                                "Only the inboxes of the first " + MOST_SUBSCRIPTIONS
                                        + " subscriptions were searched.");
                        break;
                    }
                    subscriptions.add(next.get());
                }
            }
            return subscriptions;
        }

        private Optional<String> subscriptionAfter(Handle handle, String previous) {
            return handle.createQuery("diagnostics.next_subscription")
                    .bind("after", previous)
                    .mapTo(String.class)
                    .findOne();
        }

        private void note(Trace.Gap.Kind kind, String text) {
            gaps.add(new Gap(name, kind, text));
        }
    }
}
