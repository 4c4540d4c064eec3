package io.rabbitoutbox.validation;

import io.rabbitoutbox.text.Text;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Gathers the mistakes in one configuration, so that all of them are reported at once. */
public final class Problems {
    /** Leaves room within AMQP's 255 bytes for suffixes such as {@code .retry.10m}. */
    private static final int NAME_BYTES = 200;

    private final String subject;
    private final List<String> found = new ArrayList<>();

    public Problems(String subject) {
        this.subject = subject;
    }

    public Problems check(boolean valid, String problem) {
        if (!valid) {
            found.add(problem);
        }
        return this;
    }

    public Problems checkRange(String setting, long value, long min, long max) {
        String range = max >= Integer.MAX_VALUE && value < min ? "at least " + min : "from " + min + " to " + max;
        return check(value >= min && value <= max, setting + " is " + value + "; it must be " + range);
    }

    /** A time that can be a queue's TTL. */
    public Problems checkBrokerTime(String setting, Duration value) {
        return check(
                value.compareTo(Duration.ofMillis(1)) >= 0
                        && value.compareTo(Limits.MAX_TIME_TO_LIVE) <= 0
                        && value.equals(Duration.ofMillis(value.toMillis())),
                setting + " is " + value + "; it must be whole milliseconds, from 1 ms to 10 years");
    }

    /** The name of an exchange, queue or subscription. The broker's own names can only be referred to. */
    public Problems checkName(String name, boolean mayBeBuiltIn) {
        check(mayBeBuiltIn || !name.isEmpty(), "the name is empty");
        check(mayBeBuiltIn || !name.startsWith("amq."), "names that start with 'amq.' belong to the broker");
        check(Text.line(name).equals(name), "the name has a control character");
        int bytes = Text.utf8Length(name);
        return check(bytes <= NAME_BYTES, "the name is " + bytes + " bytes of UTF-8; the limit is " + NAME_BYTES);
    }

    public boolean isEmpty() {
        return found.isEmpty();
    }

    public void throwIfAny() {
        if (!found.isEmpty()) {
            throw new IllegalArgumentException(subject + ": " + String.join(". Also, ", found));
        }
    }
}
