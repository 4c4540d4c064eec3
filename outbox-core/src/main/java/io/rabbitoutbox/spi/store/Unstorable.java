package io.rabbitoutbox.spi.store;

import io.rabbitoutbox.OutboxException;

/** The database works, but cannot take this one message until an operator changes a setting. */
public final class Unstorable extends OutboxException {
    private static final long serialVersionUID = 1;

    /** An exception whose message names the setting. */
    public Unstorable(String message) {
        super(message);
    }
}
