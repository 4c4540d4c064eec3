package io.rabbitoutbox.spring;

import static org.assertj.core.api.Assertions.assertThat;

import com.arjuna.ats.arjuna.common.arjPropertyManager;
import com.arjuna.ats.internal.arjuna.objectstore.VolatileStore;
import com.arjuna.ats.internal.jta.transaction.arjunacore.TransactionSynchronizationRegistryImple;
import io.agroal.api.AgroalDataSource;
import io.agroal.api.configuration.supplier.AgroalDataSourceConfigurationSupplier;
import io.agroal.api.security.NamePrincipal;
import io.agroal.api.security.SimplePassword;
import io.agroal.narayana.NarayanaTransactionIntegration;
import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.jdbc.JtaTransactions;
import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.servers.Servers;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.testkit.OutboxTestKit;
import jakarta.transaction.TransactionManager;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.transaction.jta.JtaTransactionManager;

/** Spring's JTA transaction manager, on Narayana and Agroal. */
class JtaHandlerTransactionTest extends JdbcHandlerTransactionTest {
    static {
        arjPropertyManager.getCoordinatorEnvironmentBean().setTransactionStatusManagerEnable(false);
        arjPropertyManager.getObjectStoreEnvironmentBean().setObjectStoreType(VolatileStore.class.getName());
    }

    private final TransactionManager narayana = com.arjuna.ats.jta.TransactionManager.transactionManager();

    @AutoClose
    private final Database database = Servers.postgres().newDatabase();

    @Override
    Host withOwnBeans(Host plain) throws SQLException {
        DataSource agroal = AgroalDataSource.from(new AgroalDataSourceConfigurationSupplier()
                .connectionPoolConfiguration(pool -> pool.maxSize(1)
                        .transactionIntegration(new NarayanaTransactionIntegration(
                                narayana, new TransactionSynchronizationRegistryImple()))
                        .connectionFactoryConfiguration(factory -> factory.jdbcUrl(database.jdbcUrl())
                                .principal(new NamePrincipal(database.user()))
                                .credential(new SimplePassword(database.password())))));
        return plain.on(database)
                .withBean("dataSource", DataSource.class, agroal)
                .withBean("transactionManager", JtaTransactionManager.class, new JtaTransactionManager(narayana));
    }

    @Test
    void theTestKitRunsHandlersInJtaTransactionsToo() {
        DataSource agroal = host.bean(DataSource.class);
        JdbcStore store = JdbcStore.builder(agroal)
                .tablePrefix("kit_")
                .handlerTransactions(JtaTransactions.of(narayana, agroal))
                .build()
                .migrateWithoutFlyway();
        OutboxTestKit kit = OutboxTestKit.create().allowFailures(IOException.class);
        Subscription.builder("kit", store, kit.broker())
                .onAny(Codec.text(), (delivery, transaction) -> {
                    save("kit " + delivery.attempt());
                    if (delivery.attempt() == 1) {
                        throw new IOException();
                    }
                })
                .build()
                .start();

        kit.deliver("kit", Message.to("", "kit", new byte[0]));
        kit.advance(Duration.ofSeconds(1));

        assertThat(host.column("SELECT text FROM note WHERE text LIKE 'kit %'")).containsExactly("kit 2");
    }

    /** This is what the manager's own thread does at the timeout. */
    @Test
    void aTimeoutIsAFailedAttempt() {
        assertFailsEachAttempt("at its timeout", () -> narayana.getTransaction().rollback());
    }
}
