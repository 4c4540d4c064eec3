package io.rabbitoutbox.subscription;

import io.rabbitoutbox.internal.Errors;
import io.rabbitoutbox.parking.ParkCause;
import org.jspecify.annotations.Nullable;

/** A message that no retry can help, found before its handler is called. */
final class Unprocessable extends Exception {
    private static final long serialVersionUID = 1;

    private final ParkCause parkCause;

    Unprocessable(ParkCause parkCause, String reason, @Nullable Throwable cause) {
        super(reason, cause, false, false);
        this.parkCause = parkCause;
    }

    ParkCause parkCause() {
        return parkCause;
    }

    String describe() {
        Throwable cause = getCause();
        return getMessage() + (cause == null ? "" : ": " + Errors.describe(cause));
    }
}
