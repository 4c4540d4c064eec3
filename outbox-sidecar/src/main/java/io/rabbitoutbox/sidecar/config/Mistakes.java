package io.rabbitoutbox.sidecar.config;

import io.rabbitoutbox.logging.Printable;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** Gathers mistakes, so that one run shows them all. */
final class Mistakes {
    private final Set<String> found = new LinkedHashSet<>();

    void add(String origin, String what) {
        found.add(Printable.line(origin + ": " + what));
    }

    /** Runs a step, and records its IllegalArgumentException as a mistake. */
    <T> Optional<T> attempt(String origin, Supplier<T> step) {
        try {
            return Optional.of(step.get());
        } catch (IllegalArgumentException e) {
            add(origin, String.valueOf(e.getMessage()));
            return Optional.empty();
        }
    }

    void throwIfAny() {
        if (!found.isEmpty()) {
            String count = found.size() == 1 ? "a mistake" : found.size() + " mistakes";
            throw new IllegalArgumentException("The configuration has " + count + ":\n  " + String.join("\n  ", found));
        }
    }

    static String unknown(String name, Collection<String> known) {
        return "there is no such setting"
                + nearest(name, known)
                        .map(near -> "; did you mean " + near + "?")
                        .orElse("");
    }

    /** The known name that differs least, and by at most two characters. */
    static Optional<String> nearest(String name, Collection<String> known) {
        // With a threshold a long name costs no more than a short one, and a greater distance is given as -1.
        ToIntFunction<String> distance = other ->
                new LevenshteinDistance(2).apply(name.toLowerCase(Locale.ROOT), other.toLowerCase(Locale.ROOT));
        return known.stream().filter(other -> distance.applyAsInt(other) >= 0).min(Comparator.comparingInt(distance));
    }
}
