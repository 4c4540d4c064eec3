package io.rabbitoutbox.spi.store;

import io.rabbitoutbox.OutboxException;

/** A relay's write has changed nothing, because it would have had to wait for another transaction. */
public final class RowsLocked extends OutboxException {
    private static final long serialVersionUID = 1;

    /** Keeps the database's error as its cause. */
    public RowsLocked(Throwable cause) {
        super("Another transaction has locked rows or tables of the outbox. Commit it or roll it back.", cause);
    }
}
