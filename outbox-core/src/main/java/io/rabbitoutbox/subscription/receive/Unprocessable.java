package io.rabbitoutbox.subscription.receive;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.runtime.Errors;
import org.jspecify.annotations.Nullable;

/** Why a message cannot be given to a handler. */
public final class Unprocessable extends OutboxException {
    private static final long serialVersionUID = 1;

    private final ParkCause parkCause;
    private final boolean permanent;

    private Unprocessable(ParkCause parkCause, boolean permanent, String reason, @Nullable Throwable cause) {
        super(reason, cause);
        this.parkCause = parkCause;
        this.permanent = permanent;
    }

    /** The message is parked at once. */
    public static Unprocessable forGood(ParkCause parkCause, String reason, @Nullable Throwable cause) {
        return new Unprocessable(parkCause, true, reason, cause);
    }

    /** The message climbs the ladder first, because a retry can reach an instance of another version. */
    public static Unprocessable forNow(ParkCause parkCause, String reason, @Nullable Throwable cause) {
        return new Unprocessable(parkCause, false, reason, cause);
    }

    public boolean isPermanent() {
        return permanent;
    }

    public ParkCause parkCause() {
        return parkCause;
    }

    public String describe() {
        Throwable cause = getCause();
        return getMessage() + (cause == null ? "" : ": " + Errors.describe(cause));
    }
}
