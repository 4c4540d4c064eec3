package io.rabbitoutbox.spi.store;

import io.rabbitoutbox.OutboxException;

/** A transaction failed through no fault of its message, and may succeed if it is run again. */
public final class TransientFailure extends OutboxException {
    private static final long serialVersionUID = 1;

    /** Wraps the failure. */
    public TransientFailure(String message, Throwable cause) {
        super(message, cause);
    }
}
