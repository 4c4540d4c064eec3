package io.rabbitoutbox.spi.store;

import io.rabbitoutbox.OutboxException;

/** An attempt failed after its handler's own SQL had committed or rolled back, so repeating it could repeat work. */
public final class TransactionEnded extends OutboxException {
    private static final long serialVersionUID = 1;

    /** Wraps the failure. */
    public TransactionEnded(Throwable cause) {
        super(
                "The handler ended its transaction, as COMMIT and ROLLBACK do, and on MySQL, MariaDB and H2 also DDL"
                        + " and TRUNCATE. Part of its work may stand, for any message of its batch, so check that before"
                        + " a replay.",
                cause);
    }
}
