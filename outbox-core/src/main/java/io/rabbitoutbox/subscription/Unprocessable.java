package io.rabbitoutbox.subscription;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.json.MalformedPayload;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.runtime.Errors;
import java.nio.charset.CharacterCodingException;
import org.jspecify.annotations.Nullable;

/** Why a message cannot be given to a handler. */
final class Unprocessable extends OutboxException {
    private static final long serialVersionUID = 1;

    private final ParkCause parkCause;
    private final boolean permanent;

    private Unprocessable(ParkCause parkCause, boolean permanent, String reason, @Nullable Throwable cause) {
        super(reason, cause);
        this.parkCause = parkCause;
        this.permanent = permanent;
    }

    /** The message is parked at once. */
    static Unprocessable forGood(ParkCause parkCause, String reason, @Nullable Throwable cause) {
        return new Unprocessable(parkCause, true, reason, cause);
    }

    /**
     * The message climbs the ladder first, because a retry can reach an instance of another version. That does not
     * apply if the cause says that no version will do better.
     */
    static Unprocessable forNow(ParkCause parkCause, String reason, @Nullable Throwable cause) {
        boolean permanent = cause != null
                && Errors.chain(cause).stream()
                        .anyMatch(link -> link instanceof PermanentFailure
                                || link instanceof MalformedPayload
                                || link instanceof CharacterCodingException);
        return new Unprocessable(parkCause, permanent, reason, cause);
    }

    boolean isPermanent() {
        return permanent;
    }

    ParkCause parkCause() {
        return parkCause;
    }

    String describe() {
        Throwable cause = getCause();
        return getMessage() + (cause == null ? "" : ": " + Errors.describe(cause));
    }
}
