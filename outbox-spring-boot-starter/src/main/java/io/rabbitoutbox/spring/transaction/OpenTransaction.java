package io.rabbitoutbox.spring.transaction;

import io.rabbitoutbox.spi.store.Wakeups;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Follows one transaction from its beginning. Spring reports a transaction as active in its after-commit callbacks, and
 * binds connections to it that it will never commit, so its own state cannot say whether a write is safe.
 */
public final class OpenTransaction implements TransactionSynchronization {
    private final Predicate<OutboxDataSource> covers;
    private final boolean jta;
    private @Nullable Set<Wakeups> toWake;
    private boolean committed;
    private @Nullable Throwable failedWork;

    private OpenTransaction(Predicate<OutboxDataSource> covers, boolean jta) {
        this.jta = jta;
        this.covers = covers;
    }

    static void begin(Predicate<OutboxDataSource> covers, boolean jta) {
        if (TransactionSynchronizationManager.isSynchronizationActive() && current() == null) {
            OpenTransaction open = new OpenTransaction(covers, jta);
            TransactionSynchronizationManager.registerSynchronization(open);
            open.resume();
        }
    }

    public static @Nullable OpenTransaction current() {
        return (OpenTransaction) TransactionSynchronizationManager.getResource(OpenTransaction.class);
    }

    boolean isOn(OutboxDataSource dataSource) {
        return covers.test(dataSource);
    }

    boolean isJta() {
        return jta;
    }

    boolean hasCommitted() {
        return committed;
    }

    /** A commit then fails, with this failure as its cause. */
    public void refuseCommit(Throwable failure) {
        failedWork = failure;
    }

    public void wakeAfterCommit(Wakeups wakeups) {
        if (toWake == null) {
            toWake = new HashSet<>(2);
        }
        toWake.add(wakeups);
    }

    /** This order, and being registered first, make Spring call this before any of the application's callbacks. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public void suspend() {
        TransactionSynchronizationManager.unbindResource(OpenTransaction.class);
    }

    @Override
    public void resume() {
        TransactionSynchronizationManager.bindResource(OpenTransaction.class, this);
    }

    @Override
    public void beforeCommit(boolean readOnly) {
        if (failedWork != null) {
            // Spring would take an UnexpectedRollbackException to mean that the rollback has been done.
            throw new IllegalStateException(
                    "Work in InboxTemplate.runOnce failed, so its id must not be committed. Let the exception roll the"
                            + " transaction back, as with @Transactional(rollbackFor = Exception.class).",
                    failedWork);
        }
    }

    @Override
    public void afterCommit() {
        committed = true;
        if (toWake != null) {
            toWake.forEach(Wakeups::committed);
        }
    }

    @Override
    public void afterCompletion(int status) {
        TransactionSynchronizationManager.unbindResourceIfPossible(OpenTransaction.class);
    }
}
