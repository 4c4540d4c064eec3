package io.rabbitoutbox;

/**
 * A failure that waiting will not cure, such as a missing migration, a refused login or a queue that exists with other
 * arguments. The message says what to change.
 */
public final class SetupException extends OutboxException {
    private static final long serialVersionUID = 1;

    /** An exception whose message names the cause and the remedy. */
    public SetupException(String message) {
        super(message);
    }
}
