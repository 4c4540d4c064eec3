package io.rabbitoutbox.spring.transaction;

import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.jdbc.HandlerTransactions;
import io.rabbitoutbox.logging.Printable;
import io.rabbitoutbox.spi.store.TransientFailure;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.dao.DataAccessException;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionException;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.UnexpectedRollbackException;
import org.springframework.transaction.jta.JtaTransactionManager;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;

/** Runs handlers' transactions through the application's transaction manager, so that its repositories share them. */
public final class ManagedTransactions implements HandlerTransactions {
    private static final Logger LOG = LoggerFactory.getLogger(ManagedTransactions.class);
    private static final TransactionDefinition NEW =
            new DefaultTransactionDefinition(TransactionDefinition.PROPAGATION_REQUIRES_NEW);

    private static final boolean JPA = Stream.of(
                    "jakarta.persistence.EntityManager", "org.springframework.orm.jpa.EntityManagerHolder")
            .allMatch(name -> ClassUtils.isPresent(name, ManagedTransactions.class.getClassLoader()));

    private final OutboxDataSource dataSource;

    /** The manager is looked up at its first use, because it may depend on beans that enqueue, such as JPA entity listeners. */
    private final SingletonSupplier<PlatformTransactionManager> manager;

    public ManagedTransactions(OutboxDataSource dataSource, ConfigurableListableBeanFactory beans) {
        this.dataSource = dataSource;
        this.manager = SingletonSupplier.of(() -> managerOf(dataSource, beans));
    }

    /** Looks the manager up, so that a missing one fails the start and not the first message. */
    public void requireManager() {
        manager.obtain();
    }

    private static PlatformTransactionManager managerOf(
            OutboxDataSource dataSource, ConfigurableListableBeanFactory beans) {
        ObjectProvider<PlatformTransactionManager> managers = beans.getBeanProvider(PlatformTransactionManager.class);
        PlatformTransactionManager primary = managers.getIfUnique();
        if (primary != null && dataSource.isManagedBy(primary)) {
            return primary;
        }
        List<PlatformTransactionManager> fitting =
                managers.stream().filter(dataSource::isManagedBy).toList();
        if (fitting.isEmpty()) {
            fitting = managers.stream()
                    .filter(JtaTransactionManager.class::isInstance)
                    .toList();
        }
        if (fitting.size() != 1) {
            throw new SetupException(
                    SetupException.Code.OTHER,
                    fitting.size() + " transaction managers use the outbox's DataSource.",
                    "Subscriptions need one JDBC, JPA or JTA transaction manager for it; of several, mark one @Primary.");
        }
        return fitting.get(0);
    }

    @Override
    public void inTransaction(Work work) throws Exception {
        TransactionStatus status = manager.obtain().getTransaction(NEW);
        CommitCheck check;
        try {
            Connection connection = dataSource.transaction();
            work.run(connection);
            check = new CommitCheck(manager.obtain(), status, connection);
            TransactionSynchronizationManager.registerSynchronization(check);
        } catch (Throwable failure) {
            boolean timedOut = manager.obtain() instanceof JtaTransactionManager jta && JtaStatus.hasTimedOut(jta);
            rollBack(status, failure);
            if (timedOut) {
                TimeoutException timeout = new TimeoutException("The JTA transaction was rolled back at its timeout");
                timeout.initCause(failure);
                throw timeout;
            }
            throw failure;
        }
        try {
            manager.obtain().commit(status);
        } catch (RuntimeException e) {
            if (!check.committed) {
                throw e;
            }
            LOG.error("A callback failed after a handler's commit; the message stays handled", Printable.redacted(e));
        }
        // A transaction that is marked on its own status rolls back without an exception.
        if (!check.committed) {
            throw markedRollbackOnly();
        }
    }

    /** Under JTA, synchronizations run after the last check, and a connection may not be enlisted at all. */
    @Override
    public boolean provesCommit() {
        return !(manager.obtain() instanceof JtaTransactionManager);
    }

    /** A callback may still change the entities that it was given, so they then stay managed. */
    @Override
    public void afterSharingHandler() {
        if (JPA) {
            EntityManagers.flush(!hasCallbacks());
        }
    }

    private static boolean hasCallbacks() {
        return TransactionSynchronizationManager.getSynchronizations().stream()
                .anyMatch(callback -> !(callback instanceof CommitCheck || callback instanceof OpenTransaction));
    }

    /** A failed rollback means that the connection broke, so the failure is not counted against the message. */
    private void rollBack(TransactionStatus status, Throwable failure) {
        try {
            manager.obtain().rollback(status);
        } catch (TransactionException | DataAccessException e) {
            failure.addSuppressed(e);
            throw new TransientFailure("The database connection broke before the rollback", failure);
        }
    }

    private static UnexpectedRollbackException markedRollbackOnly() {
        return new UnexpectedRollbackException("The handler's transaction was marked rollback-only");
    }

    /** Runs as the last callback before the commit to check that it can succeed, and records whether it did. */
    private static final class CommitCheck implements TransactionSynchronization {
        private final PlatformTransactionManager manager;
        private final TransactionStatus status;
        private final Connection connection;
        boolean committed;

        CommitCheck(PlatformTransactionManager manager, TransactionStatus status, Connection connection) {
            this.manager = manager;
            this.status = status;
            this.connection = connection;
        }

        /** The application's before-commit callbacks run after both Spring's check and the inbox's. */
        @Override
        public void beforeCommit(boolean readOnly) {
            if (status.isRollbackOnly()) {
                throw markedRollbackOnly();
            }
            if (hasCallbacks()) {
                // This fails on PostgreSQL if a callback swallowed an SQL error, after which a commit would quietly
                // roll back.
                try (Statement statement = connection.createStatement()) {
                    statement.execute("SELECT 1");
                } catch (SQLException e) {
                    throw OutboxDataSource.translate("Checking a handler's transaction", e);
                }
            }
        }

        @Override
        public void afterCompletion(int outcome) {
            committed = outcome == STATUS_COMMITTED;
            if (!committed) {
                // Spring does not roll back after a TransactionException from a before-commit callback, and restoring
                // auto-commit would then commit.
                try {
                    if (manager instanceof JtaTransactionManager jta) {
                        JtaStatus.rollBackIfOpen(jta);
                        return;
                    } else if (JPA) {
                        EntityManagers.rollBack();
                    }
                    connection.rollback();
                } catch (SQLException | RuntimeException e) {
                    LOG.debug("The connection of a failed transaction is closed already", Printable.redacted(e));
                }
            }
        }
    }
}
