package io.rabbitoutbox.benchmarks;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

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
        double[] sorted = sorted(name, unit);
        return sorted.length == 0 ? Double.NaN : (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }

    String csv() {
        return raw.toString();
    }

    String markdown() {
        StringBuilder table = new StringBuilder("""
                | Case | Unit | Median | Lowest to highest | Base | Case ÷ base | Base ÷ case |
                |---|---|--:|--:|---|--:|--:|
                """);
        for (Case row : cases) {
            if (hasFailed(row)) {
                table.append("| ").append(row.name()).append(" | | FAILED | | | | |\n");
                continue;
            }
            for (String unit : figures.getOrDefault(row.name(), Map.of()).keySet()) {
                double[] sorted = sorted(row.name(), unit);
                double ratio = median(row.name(), unit) / median(row.base(), unit);
                String comparison = Double.isNaN(ratio)
                        ? "| |"
                        : String.format(Locale.ROOT, "%s | %.2f | %.2f", row.base(), ratio, 1 / ratio);
                table.append("| %s | %s | %s | %s to %s | %s |\n"
                        .formatted(
                                row.name(),
                                unit.replace('_', ' '),
                                format(median(row.name(), unit)),
                                format(sorted[0]),
                                format(sorted[sorted.length - 1]),
                                comparison));
            }
        }
        return table.toString();
    }

    static String format(double value) {
        return String.format(Locale.ROOT, value < 100 ? "%.2f" : "%,.0f", value);
    }

    private double[] sorted(String name, String unit) {
        return figures.getOrDefault(name, Map.of()).getOrDefault(unit, List.of()).stream()
                .mapToDouble(Double::doubleValue)
                .sorted()
                .toArray();
    }
}
