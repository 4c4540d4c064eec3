package io.rabbitoutbox.subscription;

import io.rabbitoutbox.OutboxException;
import org.jspecify.annotations.Nullable;

/** A request was not run because of its idempotency key. Roll back. The message may be shown to the client. */
public final class RequestRefused extends OutboxException {
    private static final long serialVersionUID = 1;

    private final int httpStatus;

    private RequestRefused(int httpStatus, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.httpStatus = httpStatus;
    }

    static RequestRefused noKey() {
        return new RequestRefused(400, "The idempotency key is missing, empty or not text.", null);
    }

    static RequestRefused stillRunning(Throwable cause) {
        return new RequestRefused(409, "A request with this idempotency key is running. Try again later.", cause);
    }

    static RequestRefused keyIsUsed() {
        return new RequestRefused(422, "This idempotency key has been used for another request.", null);
    }

    /** 400 if there is no key, 409 while a request with the key is running, and 422 if the key is another request's. */
    public int httpStatus() {
        return httpStatus;
    }
}
