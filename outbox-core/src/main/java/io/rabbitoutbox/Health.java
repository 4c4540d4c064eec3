package io.rabbitoutbox;

import java.util.List;

/** Whether a relay or a subscription can make progress, and if not, why. */
public final class Health {
    private final List<String> problems;

    private Health(List<String> problems) {
        this.problems = problems;
    }

    /** The health of something with these problems. */
    public static Health of(List<String> problems) {
        return new Health(problems.stream().distinct().toList());
    }

    /** True when there is no problem. */
    public boolean isUp() {
        return problems.isEmpty();
    }

    /** One sentence for each problem, with no payload or password in it. */
    public List<String> problems() {
        return problems;
    }

    @Override
    public String toString() {
        return isUp() ? "up" : "down: " + String.join("; ", problems);
    }
}
