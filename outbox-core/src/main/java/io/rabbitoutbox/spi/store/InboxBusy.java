package io.rabbitoutbox.spi.store;

import io.rabbitoutbox.OutboxException;
import org.jspecify.annotations.Nullable;

/** Another transaction has claimed the same id and is not ending. */
public final class InboxBusy extends OutboxException {
    private static final long serialVersionUID = 1;

    /** Wraps the timeout, if there was one. */
    public InboxBusy(@Nullable Throwable cause) {
        super("Another transaction is handling the same message", cause);
    }
}
