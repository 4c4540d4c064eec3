package io.rabbitoutbox.sidecar.config;

import io.rabbitoutbox.text.Text;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Gathers mistakes, so that one run shows them all. */
final class Mistakes {
    private final Set<String> found = new LinkedHashSet<>();

    void add(String where, String what) {
        found.add(Text.line(where + ": " + what));
    }

    /** Runs what may refuse a value, as the library's builders do, and notes a refusal. */
    <T> Optional<T> attempt(String where, Supplier<T> step) {
        try {
            return Optional.of(step.get());
        } catch (IllegalArgumentException e) {
            add(where, String.valueOf(e.getMessage()));
            return Optional.empty();
        }
    }

    void unknown(String where, String name, Collection<String> known) {
        add(
                where,
                "there is no such setting"
                        + nearest(name, known)
                                .map(near -> "; did you mean " + near + "?")
                                .orElse(""));
    }

    void throwIfAny() {
        if (!found.isEmpty()) {
            throw new ConfigException(found);
        }
    }

    /** The known name that is at most two slips away. */
    static Optional<String> nearest(String name, Collection<String> known) {
        return known.stream()
                .filter(candidate -> distance(name, candidate) <= 2)
                .min(Comparator.comparingInt(candidate -> distance(name, candidate)));
    }

    private static int distance(String a, String b) {
        int[] row = IntStream.rangeClosed(0, b.length()).toArray();
        for (int i = 0; i < a.length(); i++) {
            int diagonal = row[0]++;
            for (int j = 0; j < b.length(); j++) {
                int replace =
                        diagonal + (Character.toLowerCase(a.charAt(i)) == Character.toLowerCase(b.charAt(j)) ? 0 : 1);
                diagonal = row[j + 1];
                row[j + 1] = Math.min(replace, Math.min(row[j], diagonal) + 1);
            }
        }
        return row[b.length()];
    }
}
