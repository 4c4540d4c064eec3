package io.rabbitoutbox.observe;

import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.runtime.Errors;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/**
 * Chooses the failures to log: each distinct one at once, and its repeats now and then. Failures are alike if their types,
 * SQL codes and stacks are. Their texts do not count, since those often differ for each message.
 */
final class FailureSamples {
    private static final Duration BETWEEN_REPEATS = Duration.ofSeconds(10);
    private static final int REMEMBERED = 1000;

    private final Map<Integer, Deadline> quietUntil = new HashMap<>();

    boolean isDue(Throwable failure) {
        int kind = 0;
        for (Throwable cause : Errors.chain(failure)) {
            String code = cause instanceof SQLException sql ? sql.getSQLState() + " " + sql.getErrorCode() : "";
            kind = Objects.hash(kind, cause.getClass().getName(), code, Arrays.hashCode(cause.getStackTrace()));
        }
        return isDue(kind);
    }

    private synchronized boolean isDue(int kind) {
        Deadline quiet = quietUntil.get(kind);
        if (quiet != null && !quiet.hasPassed()) {
            return false;
        }
        quietUntil.values().removeIf(Deadline::hasPassed);
        if (quietUntil.size() >= REMEMBERED) {
            return false;
        }
        quietUntil.put(kind, Deadline.after(BETWEEN_REPEATS));
        return true;
    }
}
