package io.rabbitoutbox.sidecar.text;

import io.rabbitoutbox.text.Text;
import java.io.PrintWriter;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Lays out text for people. Control characters are spelled out, so that a message cannot steer the terminal. */
public final class Terminal {
    private static final int CELL_CHARS = 48;
    private static final int LAST_CELL_CHARS = 100;

    private Terminal() {}

    /** Prints columns under their titles, and nothing if there are no rows. Long cells are cut, but for the first. */
    public static <T> void table(
            PrintWriter out, List<String> titles, List<T> items, Function<T, @Nullable Object[]> cells) {
        if (items.isEmpty()) {
            return;
        }
        List<List<String>> rows = new ArrayList<>(List.of(titles));
        int last = titles.size() - 1;
        for (T item : items) {
            @Nullable Object[] values = cells.apply(item);
            rows.add(IntStream.rangeClosed(0, last)
                    .mapToObj(column -> Text.storable(
                            cell(values[column]),
                            column == 0 ? Integer.MAX_VALUE : column == last ? LAST_CELL_CHARS : CELL_CHARS))
                    .toList());
        }
        int[] widths = IntStream.range(0, last)
                .map(column -> rows.stream()
                        .mapToInt(row -> row.get(column).length())
                        .max()
                        .orElseThrow())
                .toArray();
        for (List<String> row : rows) {
            StringBuilder line = new StringBuilder();
            for (int column = 0; column < last; column++) {
                line.append(row.get(column))
                        .append(" ".repeat(widths[column] - row.get(column).length() + 2));
            }
            out.println(line.append(row.get(last)));
        }
    }

    public static @Nullable Object[] row(@Nullable Object... cells) {
        return cells;
    }

    public static void field(PrintWriter out, String name, @Nullable Object value) {
        out.printf("%-16s %s%n", Text.line(name), cell(value));
    }

    /** Keeps line breaks and indentation. */
    public static String lines(String text) {
        return Stream.of(text.split("\n", -1))
                .map(line -> Text.line(line.replace("\t", "    ")))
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
                : Objects.toString(value, "");
        return text.isEmpty() ? "-" : Text.line(text);
    }
}
