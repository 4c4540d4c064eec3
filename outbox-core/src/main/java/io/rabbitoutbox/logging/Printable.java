package io.rabbitoutbox.logging;

import io.rabbitoutbox.runtime.Errors;
import io.rabbitoutbox.text.Text;
import org.jspecify.annotations.Nullable;

/**
 * Makes what came from a message safe to print, as the library does in its own logs. Use it for the ids, keys and errors
 * that {@code Parking} and {@code Monitor} return, which could otherwise forge a log line or steer a terminal.
 */
public final class Printable {
    private Printable() {}

    /** The text on one line, with each line break and control character written as its Unicode escape. */
    public static String line(String text) {
        return Text.line(text);
    }

    /** That line in single quotes and cut at 300 characters, or {@code (none)} for null. */
    public static String quote(@Nullable String text) {
        return Text.quote(text);
    }

    /** A copy of a failure and its causes with only the library's own messages, since others can quote a payload. */
    public static Throwable redacted(Throwable failure) {
        return Errors.redacted(failure);
    }
}
