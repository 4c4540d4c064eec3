package io.rabbitoutbox.spring.transaction;

import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Rolls back the current thread's JPA transaction. Loaded only where JPA is present. */
final class JpaRollback {
    private JpaRollback() {}

    /** Hibernate keeps a closed session's connection for as long as it believes the transaction to be active. */
    static void run() {
        for (Object resource :
                TransactionSynchronizationManager.getResourceMap().values()) {
            if (resource instanceof EntityManagerHolder holder
                    && holder.getEntityManager().getTransaction().isActive()) {
                holder.getEntityManager().getTransaction().rollback();
            }
        }
    }
}
