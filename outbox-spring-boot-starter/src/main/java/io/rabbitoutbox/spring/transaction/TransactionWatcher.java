package io.rabbitoutbox.spring.transaction;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.TransactionStatus;

/** Has every transaction manager bean announce its transactions to {@link OpenTransaction}. */
public final class TransactionWatcher implements BeanPostProcessor {
    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof ConfigurableTransactionManager manager) {
            manager.addListener(new Listener(manager));
        }
        return bean;
    }

    private static final class Listener implements TransactionExecutionListener {
        private final Predicate<OutboxDataSource> covers;

        Listener(ConfigurableTransactionManager manager) {
            Map<OutboxDataSource, Boolean> answers = new ConcurrentHashMap<>();
            covers = dataSource -> answers.computeIfAbsent(dataSource, asked -> asked.isManagedBy(manager));
        }

        @Override
        public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
            if (failure == null && transaction instanceof TransactionStatus && transaction.isNewTransaction()) {
                OpenTransaction.begin(covers);
            }
        }
    }
}
