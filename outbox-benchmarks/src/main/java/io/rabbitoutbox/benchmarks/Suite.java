package io.rabbitoutbox.benchmarks;

import java.util.List;
import java.util.Locale;

/** The sets of cases that one call can run. */
enum Suite {
    /** The figures that the README quotes, in runs that are long enough to repeat. */
    HEADLINE(8),
    /** The same peers and limits under other conditions, and the other peers. */
    PEERS(3),
    /** Rabbit Outbox alone. Its cases have fixed sizes. */
    WIDE(0);

    /** How long each run should last. */
    final double seconds;

    Suite(double seconds) {
        this.seconds = seconds;
    }

    List<Case> cases(List<Integer> scales) {
        return switch (this) {
            case HEADLINE -> Comparison.headline();
            case PEERS -> Comparison.peers();
            case WIDE -> Wide.cases(scales);
        };
    }

    String id() {
        return name().toLowerCase(Locale.ROOT);
    }
}
