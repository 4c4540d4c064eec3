package io.rabbitoutbox.spring.transaction;

import jakarta.persistence.EntityManager;
import java.util.List;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** The current thread's JPA entity managers. Loaded only where JPA is present. */
final class EntityManagers {
    private EntityManagers() {}

    /** Hibernate keeps a closed session's connection for as long as it believes the transaction to be active. */
    static void rollBack() {
        inTransaction().forEach(entities -> entities.getTransaction().rollback());
    }

    static void flush(boolean clear) {
        for (EntityManager entities : inTransaction()) {
            entities.flush();
            if (clear) {
                entities.clear();
            }
        }
    }

    private static List<EntityManager> inTransaction() {
        return TransactionSynchronizationManager.getResourceMap().values().stream()
                .filter(EntityManagerHolder.class::isInstance)
                .map(holder -> ((EntityManagerHolder) holder).getEntityManager())
                .filter(entities -> entities.getTransaction().isActive())
                .toList();
    }
}
