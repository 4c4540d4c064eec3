package io.rabbitoutbox.benchmarks;

import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;

/** Draws the comparison's medians on PostgreSQL as an SVG bar chart, with one panel and scale for each workload. */
final class Chart {
    private static final int ROW = 20;
    private static final int LABELS = 190;
    private static final int LONGEST_BAR = 380;
    private static final String UNIT = "messages/s";

    private Chart() {}

    static String of(List<Case> cases, Results results) {
        StringBuilder marks = new StringBuilder();
        int y = 4;
        for (String workload : List.of("drain", "sustained", "consume")) {
            Function<Case, Double> rate = each -> results.median(each.name(), UNIT);
            List<Case> bars = cases.stream()
                    .filter(each ->
                            each.workload().equals(workload) && each.database().equals("postgres"))
                    .filter(each ->
                            !results.hasFailed(each) && !rate.apply(each).isNaN())
                    .sorted(Comparator.comparing(rate).reversed())
                    .toList();
            if (bars.isEmpty()) {
                continue;
            }
            y += ROW;
            String title = workload.substring(0, 1).toUpperCase(Locale.ROOT) + workload.substring(1);
            marks.append("<text x='12' y='%s' font-weight='bold'>%s, messages a second</text>\n".formatted(y, title));
            for (Case bar : bars) {
                y += ROW;
                long width = Math.round(LONGEST_BAR * rate.apply(bar) / rate.apply(bars.get(0)));
                boolean ours = bar.contender() == Contender.OUTBOX || bar.contender() == Contender.SIDECAR;
                String label = bar.contender().title + (bar.variant().isEmpty() ? "" : ", " + bar.variant());
                marks.append("""
                        <text x='%s' y='%s' text-anchor='end'>%s</text>
                        <rect x='%s' y='%s' width='%s' height='14' fill='%s'/>
                        <text x='%s' y='%s'>%s</text>
                        """.formatted(
                                LABELS - 8,
                                y,
                                label,
                                LABELS,
                                y - 11,
                                width,
                                ours ? "#d9570f" : "#9aa4af",
                                LABELS + width + 6,
                                y,
                                Results.format(rate.apply(bar))));
            }
            y += ROW / 2;
        }
        return """
                <svg xmlns='http://www.w3.org/2000/svg' width='640' height='%s' font-family='sans-serif' font-size='12' fill='#1f2328'>
                <title>Median throughput on PostgreSQL</title>
                <rect width='100%%' height='100%%' fill='#fff'/>
                %s</svg>
                """.formatted(y + 4, marks);
    }
}
