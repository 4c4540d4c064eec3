package io.rabbitoutbox.spring.transaction;

import static java.util.Objects.requireNonNull;

import jakarta.transaction.Status;
import jakarta.transaction.SystemException;
import org.springframework.transaction.TransactionSystemException;
import org.springframework.transaction.jta.JtaTransactionManager;

/** What Spring does not say or do about the current thread's JTA transaction. Loaded only with a JTA manager. */
final class JtaStatus {
    private JtaStatus() {}

    /** Only its timeout rolls a transaction back under its thread. */
    static boolean hasTimedOut(JtaTransactionManager manager) {
        int status = of(manager);
        return status == Status.STATUS_ROLLING_BACK || status == Status.STATUS_ROLLEDBACK;
    }

    static void rollBackIfOpen(JtaTransactionManager manager) {
        try {
            if (of(manager) != Status.STATUS_NO_TRANSACTION) {
                requireNonNull(manager.getUserTransaction()).rollback();
            }
        } catch (SystemException e) {
            throw new TransactionSystemException("The JTA transaction cannot be rolled back", e);
        }
    }

    private static int of(JtaTransactionManager manager) {
        try {
            return requireNonNull(manager.getUserTransaction()).getStatus();
        } catch (SystemException e) {
            throw new TransactionSystemException("The JTA transaction has no status", e);
        }
    }
}
