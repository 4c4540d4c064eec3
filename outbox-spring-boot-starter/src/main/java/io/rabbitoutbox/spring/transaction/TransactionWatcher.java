package io.rabbitoutbox.spring.transaction;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.jta.JtaTransactionManager;

/** Has every transaction manager bean announce its transactions to {@link OpenTransaction}. */
public final class TransactionWatcher implements BeanPostProcessor {
    private final List<ConfigurableTransactionManager> managers = new CopyOnWriteArrayList<>();

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof ConfigurableTransactionManager manager) {
            managers.add(manager);
            manager.addListener(
                    new Listener(dataSource -> covers(manager, dataSource), manager instanceof JtaTransactionManager));
        }
        return bean;
    }

    /** A JTA manager names no DataSource, and is taken for that of each one that has no manager of its own. */
    private boolean covers(ConfigurableTransactionManager manager, OutboxDataSource dataSource) {
        return manager instanceof JtaTransactionManager
                ? managers.stream().noneMatch(dataSource::isManagedBy)
                : dataSource.isManagedBy(manager);
    }

    private static final class Listener implements TransactionExecutionListener {
        private final Predicate<OutboxDataSource> covers;
        private final boolean jta;

        Listener(Predicate<OutboxDataSource> slowAnswer, boolean jta) {
            this.jta = jta;
            Map<OutboxDataSource, Boolean> answers = new ConcurrentHashMap<>();
            covers = dataSource -> answers.computeIfAbsent(dataSource, slowAnswer::test);
        }

        @Override
        public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
            if (failure == null && transaction instanceof TransactionStatus && transaction.isNewTransaction()) {
                OpenTransaction.begin(covers, jta);
            }
        }
    }
}
