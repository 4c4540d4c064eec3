package io.rabbitoutbox.spring.transaction;

import static java.util.Objects.requireNonNull;

import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.springframework.beans.BeanWrapper;
import org.springframework.beans.PropertyAccessorFactory;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.UncategorizedSQLException;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.jdbc.support.SQLExceptionSubclassTranslator;
import org.springframework.jdbc.support.SQLExceptionTranslator;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionSynchronizationUtils;

/** The DataSource of the tables, and the Spring transaction that the current thread has on it. */
public final class OutboxDataSource {
    private static final SQLExceptionTranslator ERRORS = new SQLExceptionSubclassTranslator();

    private final DataSource target;

    public OutboxDataSource(DataSource dataSource) {
        target = unwrap(dataSource);
    }

    /** The store changes the auto-commit mode of what it borrows, so it must never get a transaction's connection. */
    private static DataSource unwrap(DataSource dataSource) {
        return dataSource instanceof TransactionAwareDataSourceProxy proxy
                ? unwrap(requireNonNull(proxy.getTargetDataSource()))
                : dataSource;
    }

    public static RuntimeException translate(String task, SQLException e) {
        DataAccessException translated = ERRORS.translate(task, null, e);
        return translated != null ? translated : new UncategorizedSQLException(task, null, e);
    }

    public DataSource target() {
        return target;
    }

    /** The JDBC, JPA and Hibernate managers have this property, but no common type that declares it. */
    boolean isManagedBy(Object manager) {
        BeanWrapper properties = PropertyAccessorFactory.forBeanPropertyAccess(manager);
        return properties.isReadableProperty("dataSource")
                && properties.getPropertyValue("dataSource") instanceof DataSource managed
                && TransactionSynchronizationUtils.unwrapResourceIfNecessary(unwrap(managed))
                        .equals(TransactionSynchronizationUtils.unwrapResourceIfNecessary(target));
    }

    /** The connection of the current transaction, which is sure to be on this DataSource and still to commit. */
    public Connection transaction() {
        if (!TransactionSynchronizationManager.isActualTransactionActive()) {
            throw refusal("There is no transaction. Call this from a @Transactional method of another bean, or inside"
                    + " a TransactionTemplate.");
        }
        OpenTransaction open = OpenTransaction.current();
        if (open == null && TransactionSynchronizationManager.isSynchronizationActive()) {
            throw refusal(
                    "The transaction has ended already, or its transaction manager is not a bean. After a"
                            + " commit, use @Transactional(propagation = REQUIRES_NEW); otherwise declare the manager as a bean.");
        } else if (open == null || open.hasCommitted()) {
            throw refusal(
                    "The transaction has ended already, so nothing would commit this. Use"
                            + " @TransactionalEventListener(phase = BEFORE_COMMIT), or @Transactional(propagation = REQUIRES_NEW).");
        } else if (!open.isOn(this)
                || !(open.isJta()
                        || TransactionSynchronizationManager.getResource(target) instanceof ConnectionHolder)) {
            throw refusal("The transaction is on another DataSource than the outbox. Name the right transaction"
                    + " manager in @Transactional, or the right bean in outbox.data-source.");
        } else if (TransactionSynchronizationManager.isCurrentTransactionReadOnly()) {
            throw refusal("The transaction is read-only. Remove readOnly from the @Transactional that begins it.");
        }
        // A JTA transaction has no connection until its first use, which binds one to it.
        return DataSourceUtils.getConnection(target);
    }

    /** The result is never a TransactionException, because Spring does not roll back when a before-commit callback throws one. */
    private static IllegalStateException refusal(String message) {
        return new IllegalStateException(message);
    }
}
