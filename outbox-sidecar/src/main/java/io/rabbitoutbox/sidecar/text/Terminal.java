package io.rabbitoutbox.sidecar.text;

import io.rabbitoutbox.logging.Printable;
import java.io.PrintWriter;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Lays out text for people. Control characters are spelled out, so that a message cannot steer the terminal. */
public final class Terminal {
    private static final int CELL_CHARS = 48;
    private static final int LAST_CELL_CHARS = 100;

    private Terminal() {}

    /** Prints columns under their titles, and nothing if there are no rows. Long cells are cut, except in the first column. */
    public static <T> void table(
            PrintWriter out, List<String> titles, List<T> items, Function<T, @Nullable Object[]> cells) {
        if (items.isEmpty()) {
            return;
        }
        List<List<@Nullable Object>> rows = new ArrayList<>();
        rows.add(new ArrayList<>(titles));
        items.forEach(item -> rows.add(Arrays.asList(cells.apply(item))));
        StringJoiner format = new StringJoiner("  ", "", "%n");
        for (int column = 0; column < titles.size(); column++) {
            boolean last = column == titles.size() - 1;
            int most = column == 0 ? Integer.MAX_VALUE : last ? LAST_CELL_CHARS : CELL_CHARS;
            int width = 1;
            for (List<@Nullable Object> row : rows) {
                String text = StringUtils.abbreviate(cell(row.get(column)), most);
                row.set(column, text);
                width = Math.max(width, text.length());
            }
            format.add(last ? "%s" : "%-" + width + "s");
        }
        rows.forEach(row -> out.printf(format.toString(), row.toArray()));
    }

    public static @Nullable Object[] row(@Nullable Object... cells) {
        return cells;
    }

    public static void field(PrintWriter out, String name, @Nullable Object value) {
        out.printf("%-16s %s%n", Printable.line(name), cell(value));
    }

    /** Keeps line breaks and indentation. */
    public static String lines(String text) {
        return Stream.of(text.split("\n", -1))
                .map(line -> Printable.line(line.replace("\t", "    ")))
                .collect(Collectors.joining("\n"));
    }

    public static String firstLine(@Nullable String text) {
        return text == null ? "" : text.lines().findFirst().orElse("");
    }

    public static String messages(long count) {
        return String.format(Locale.ROOT, "%,d message%s", count, count == 1 ? "" : "s");
    }

    private static String cell(@Nullable Object value) {
        String text = value instanceof Instant time
                ? time.truncatedTo(ChronoUnit.SECONDS).toString()
                : value instanceof Enum<?> choice ? Parse.name(choice) : Objects.toString(value, "");
        return text.isEmpty() ? "-" : Printable.line(text);
    }
}
