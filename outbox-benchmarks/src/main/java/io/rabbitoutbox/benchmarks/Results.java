package io.rabbitoutbox.benchmarks;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The figures of all rounds, and their table. */
final class Results {
    private final List<Case> cases;
    private final Map<String, Map<String, List<Double>>> figures = new HashMap<>();
    private final List<String> failed = new ArrayList<>();
    private final StringBuilder raw = new StringBuilder("case,round,size,figure,value\n");

    Results(List<Case> cases) {
        this.cases = cases;
    }

    void add(Case timed, int round, int size, Settings result) {
        result.values().forEach((unit, value) -> {
            raw.append("%s,%s,%s,%s,%s\n".formatted(timed.name(), round, size, unit, value));
            if (!unit.equals("duplicates")) {
                figures.computeIfAbsent(timed.name(), name -> new LinkedHashMap<>())
                        .computeIfAbsent(unit, name -> new ArrayList<>())
                        .add(Double.valueOf(value));
            }
        });
    }

    void fail(Case timed) {
        failed.add(timed.name());
    }

    boolean hasFailed(Case timed) {
        return failed.contains(timed.name());
    }

    /** NaN if there is no such figure. */
    double median(String name, String unit) {
        return median(sorted(rounds(name, unit)));
    }

    String csv() {
        return raw.toString();
    }

    String markdown() {
        StringBuilder table = new StringBuilder("""
                | Case | Unit | Median | Lowest to highest | Base | Case ÷ base | Base ÷ case | CPU µs: JVM, database, broker | Most stolen |
                |---|---|--:|--:|---|--:|--:|--:|--:|
                """);
        for (Case row : cases) {
            if (hasFailed(row)) {
                table.append("| ").append(row.name()).append(" | | FAILED |\n");
            } else {
                figures.getOrDefault(row.name(), Map.of()).keySet().stream()
                        .filter(unit -> !unit.equals(Stopwatch.STOLEN) && !Stopwatch.COSTS.contains(unit))
                        .forEach(unit -> table.append(line(row, unit)));
            }
        }
        return table.toString();
    }

    private String line(Case row, String unit) {
        double[] sorted = sorted(rounds(row.name(), unit));
        double ratio = ratio(row, unit);
        double[] stolen = sorted(rounds(row.name(), Stopwatch.STOLEN));
        String costs = Stopwatch.COSTS.stream()
                .map(cost -> String.format(Locale.ROOT, "%.0f", median(row.name(), cost)))
                .collect(Collectors.joining(", "));
        return "| %s | %s | %s | %s to %s | %s | %s |\n"
                .formatted(
                        row.name(),
                        unit.replace('_', ' '),
                        format(median(sorted)),
                        format(sorted[0]),
                        format(sorted[sorted.length - 1]),
                        Double.isNaN(ratio)
                                ? "| |"
                                : String.format(Locale.ROOT, "%s | %.2f | %.2f", row.base(), ratio, 1 / ratio),
                        stolen.length == 0 ? "|" : costs + " | " + Math.round(100 * stolen[stolen.length - 1]) + "%");
    }

    /** The median of the rounds' own ratios, since the machine's speed drifts from round to round. */
    private double ratio(Case row, String unit) {
        List<Double> own = rounds(row.name(), unit);
        List<Double> base = rounds(row.base(), unit);
        return median(IntStream.range(0, Math.min(own.size(), base.size()))
                .mapToDouble(round -> own.get(round) / base.get(round))
                .sorted()
                .toArray());
    }

    static String format(double value) {
        return String.format(Locale.ROOT, value < 100 ? "%.2f" : "%,.0f", value);
    }

    private List<Double> rounds(String name, String unit) {
        return figures.getOrDefault(name, Map.of()).getOrDefault(unit, List.of());
    }

    private static double[] sorted(List<Double> values) {
        return values.stream().mapToDouble(Double::doubleValue).sorted().toArray();
    }

    private static double median(double[] sorted) {
        return sorted.length == 0 ? Double.NaN : (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }
}
