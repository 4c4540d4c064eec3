package io.rabbitoutbox.systemtests.crash;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;

/**
 * The result of a run.
 *
 * @param violations those that count on any machine, however loaded
 * @param duplicates deliveries that the inbox dropped; a killed process takes its last few with it
 */
record Report(
        String title,
        Duration took,
        History history,
        List<Violation> violations,
        long duplicates,
        long resent,
        List<Resumption> resumptions,
        List<Growth> growths) {

    private static final Duration RESUME_LIMIT = Duration.ofSeconds(10);
    private static final int EXAMPLES = 5;

    record Resumption(FaultKind after, Duration took) {}

    /** The violations, and those that need an idle machine and a long run to mean anything. */
    List<Violation> strictViolations() {
        List<Violation> all = new ArrayList<>(violations);
        resumptions.stream()
                .filter(resumption -> resumption.took().compareTo(RESUME_LIMIT) > 0)
                .forEach(slow -> all.add(
                        new Violation(Violation.Kind.SLOW_TO_RESUME, seconds(slow.took()) + " after " + slow.after())));
        growths.stream()
                .filter(Growth::isLeak)
                .forEach(growth -> all.add(new Violation(Violation.Kind.LEAK, growth.describe())));
        return all;
    }

    Set<Violation.Kind> kinds() {
        return violations.stream().map(Violation::kind).collect(Collectors.toSet());
    }

    long mended() {
        return history.committed().stream()
                .filter(note -> note.nature() == Note.Nature.MISWRITTEN)
                .count();
    }

    /** The figures of several runs together. */
    static String totals(List<Report> reports) {
        ToLongFunction<ToLongFunction<Report>> sum =
                figure -> reports.stream().mapToLong(figure).sum();
        return ("%,d messages, %d faults, %d s: %d lost, %d repeated, %d reordered, %,d absorbed as duplicates."
                        + " Transactions: %,d rolled back, %,d of unknown outcome, %,d undone by failover.")
                .formatted(
                        sum.applyAsLong(report -> report.history.committed().size()),
                        sum.applyAsLong(report -> report.history.faults().size()),
                        sum.applyAsLong(report -> report.took.toSeconds()),
                        sum.applyAsLong(report -> report.count(Violation.Kind.LOST)),
                        sum.applyAsLong(report -> report.count(Violation.Kind.REPEATED)),
                        sum.applyAsLong(report -> report.count(Violation.Kind.REORDERED)),
                        sum.applyAsLong(Report::duplicates),
                        sum.applyAsLong(report -> report.history.count(History.Outcome.ROLLED_BACK)),
                        sum.applyAsLong(report -> report.history.count(History.Outcome.UNKNOWN)),
                        sum.applyAsLong(report -> report.history.undone().size()));
    }

    String describe() {
        StringJoiner text = new StringJoiner("\n  ").add(title).add(totals(List.of(this)));
        text.add("Parked: "
                + history.parkings().stream()
                        .collect(Collectors.groupingBy(History.Parking::cause, TreeMap::new, Collectors.counting())));
        text.add("Mended: " + mended() + ", resent: " + resent);
        resumptions.stream()
                .collect(Collectors.toMap(
                        Resumption::after, Resumption::took, BinaryOperator.maxBy(Duration::compareTo), TreeMap::new))
                .forEach((kind, slowest) -> text.add("%-24s %2d times, delivery within %s"
                        .formatted(kind, Collections.frequency(history.faults(), kind), seconds(slowest))));
        growths.forEach(growth -> text.add(growth.describe()));
        strictViolations().stream()
                .collect(Collectors.groupingBy(Violation::kind, TreeMap::new, Collectors.toList()))
                .forEach((kind, all) -> {
                    text.add(kind + ": " + all.size());
                    all.stream().limit(EXAMPLES).forEach(violation -> text.add("  " + violation.detail()));
                });
        return text.toString();
    }

    private long count(Violation.Kind kind) {
        return violations.stream().filter(violation -> violation.kind() == kind).count();
    }

    private static String seconds(Duration time) {
        return "%.1f s".formatted(time.toMillis() / 1000.0);
    }
}
