package io.rabbitoutbox.spi;

import org.jspecify.annotations.Nullable;
import io.rabbitoutbox.OutboxException;

/** Another transaction has claimed the same id and is not ending. */
public final class InboxBusy extends OutboxException {
    private static final long serialVersionUID = 1;

    /** Wraps the timeout, if there was one. */
    public InboxBusy(@Nullable Throwable cause) {
        super("Another transaction is handling the same message", cause);
    }
}
