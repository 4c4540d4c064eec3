package io.rabbitoutbox;

import org.jspecify.annotations.Nullable;

/** The database or the broker could not do what was asked. The message holds no payload and no password. */
public class OutboxException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** An exception with no cause. */
    public OutboxException(String message) {
        super(message);
    }

    /** An exception with the failure behind it. */
    public OutboxException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
