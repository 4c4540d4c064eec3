package io.rabbitoutbox.subscription;

/** Thrown by a handler, also as a cause, to park its message at once because no retry could succeed. */
public class PermanentFailure extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** A failure with the reason that the operator will see. */
    public PermanentFailure(String reason) {
        super(reason);
    }

    /** A failure with the reason that the operator will see, and its cause. */
    public PermanentFailure(String reason, Throwable cause) {
        super(reason, cause);
    }
}
