package io.rabbitoutbox.jdbc;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.SetupException;
import jakarta.transaction.Status;
import jakarta.transaction.SystemException;
import jakarta.transaction.TransactionManager;
import java.sql.Connection;
import java.util.concurrent.TimeoutException;
import javax.sql.DataSource;

/**
 * Runs each handler in a JTA transaction, so that the {@code @Transactional} beans that it calls commit with its inbox row.
 * The application must have {@code jakarta.transaction} itself. A transaction that is marked rollback-only, passes the
 * manager's timeout or fails to commit is a failed attempt.
 */
@SuppressWarnings("exports") // Only an application that reads that module can use this class.
public final class JtaTransactions implements HandlerTransactions {
    private final TransactionManager manager;
    private final DataSource dataSource;

    private JtaTransactions(TransactionManager manager, DataSource dataSource) {
        this.manager = manager;
        this.dataSource = dataSource;
    }

    /** Transactions on the store's data source, which must enlist its connections with this manager. */
    public static JtaTransactions of(TransactionManager manager, DataSource dataSource) {
        return new JtaTransactions(requireNonNull(manager, "manager"), requireNonNull(dataSource, "dataSource"));
    }

    @Override
    public void inTransaction(Work work) throws Exception {
        manager.begin();
        runOrRollBack(work);
        manager.commit();
    }

    /** Synchronizations run after the work, and a connection that is not enlisted is simply left out of the commit. */
    @Override
    public boolean provesCommit() {
        return false;
    }

    private void runOrRollBack(Work work) throws Exception {
        try (Connection connection = dataSource.getConnection()) {
            if (connection.getAutoCommit()) {
                throw new SetupException(
                        SetupException.Code.OTHER,
                        "The data source does not enlist its connections in JTA transactions.",
                        "Turn its JTA integration on, or leave handlerTransactions out.");
            }
            work.run(connection);
        } catch (Throwable failure) {
            int status = manager.getStatus();
            try {
                manager.rollback();
            } catch (SystemException | RuntimeException e) {
                failure.addSuppressed(e);
            }
            if (status == Status.STATUS_ROLLING_BACK || status == Status.STATUS_ROLLEDBACK) {
                TimeoutException timeout = new TimeoutException("The JTA transaction was rolled back at its timeout");
                timeout.initCause(failure);
                throw timeout;
            }
            throw failure;
        }
    }
}
