package io.rabbitoutbox;

import java.util.List;

/** Whether a relay or a subscription can make progress, and if not, why. */
public final class Health {
    private final List<OutboxException> failures;
    private final List<String> warnings;
    private final boolean paused;

    private Health(List<OutboxException> failures, List<String> warnings, boolean paused) {
        this.paused = paused;
        this.warnings = warnings;
        this.failures = failures;
    }

    /** The health of something with these problems. */
    public static Health of(List<String> problems) {
        return ofFailures(problems.stream().map(OutboxException::new).toList());
    }

    /** The health of something that these failures hold up. */
    public static Health ofFailures(List<OutboxException> failures) {
        return new Health(List.copyOf(failures), List.of(), false);
    }

    /** This health with these warnings. */
    public Health withWarnings(List<String> warnings) {
        return new Health(failures, List.copyOf(warnings), paused);
    }

    /** This health, paused or not. */
    public Health withPaused(boolean paused) {
        return new Health(failures, warnings, paused);
    }

    /** Whether an operator has paused it. That is no problem, so it can be up as well. */
    public boolean isPaused() {
        return paused;
    }

    /** True when there is no problem. */
    public boolean isUp() {
        return failures.isEmpty();
    }

    /** One sentence for each problem, with no payload or password in it. */
    public List<String> problems() {
        return failures.stream()
                .map(failure -> String.valueOf(failure.getMessage()))
                .distinct()
                .toList();
    }

    /** The failures behind the problems. One that is a {@link SetupException} has a code. */
    public List<OutboxException> failures() {
        return failures;
    }

    /** One sentence for each thing that needs a look but stops no progress, such as a slow handler. */
    public List<String> warnings() {
        return warnings;
    }

    @Override
    public String toString() {
        return (isUp() ? (paused ? "paused" : "up") : "down: " + String.join("; ", problems()))
                + (warnings.isEmpty() ? "" : "; warning: " + String.join("; ", warnings));
    }
}
