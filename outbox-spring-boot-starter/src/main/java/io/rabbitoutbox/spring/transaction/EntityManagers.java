package io.rabbitoutbox.spring.transaction;

import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityTransaction;
import java.util.stream.Stream;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** The current thread's JPA entity managers. Loaded only where JPA is present. */
final class EntityManagers {
    private EntityManagers() {}

    /** Hibernate keeps a closed session's connection for as long as it believes the transaction to be active. */
    static void rollBack() {
        all().map(EntityManager::getTransaction)
                .filter(EntityTransaction::isActive)
                .forEach(EntityTransaction::rollback);
    }

    static void flush(boolean clear) {
        for (EntityManager entities :
                all().filter(EntityManager::isJoinedToTransaction).toList()) {
            entities.flush();
            if (clear) {
                entities.clear();
            }
        }
    }

    private static Stream<EntityManager> all() {
        return TransactionSynchronizationManager.getResourceMap().values().stream()
                .filter(EntityManagerHolder.class::isInstance)
                .map(holder -> ((EntityManagerHolder) holder).getEntityManager());
    }
}
