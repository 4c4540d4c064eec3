package io.rabbitoutbox.systemtests.effectonce;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.arjuna.ats.arjuna.common.arjPropertyManager;
import com.arjuna.ats.internal.arjuna.objectstore.VolatileStore;
import com.arjuna.ats.internal.jta.transaction.arjunacore.TransactionSynchronizationRegistryImple;
import io.agroal.api.AgroalDataSource;
import io.agroal.api.configuration.supplier.AgroalDataSourceConfigurationSupplier;
import io.agroal.api.security.NamePrincipal;
import io.agroal.api.security.SimplePassword;
import io.agroal.narayana.NarayanaTransactionIntegration;
import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Interceptor;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.jdbc.JtaTransactions;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.subscription.Handler;
import io.rabbitoutbox.subscription.RetryLater;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import io.rabbitoutbox.topology.WorkQueue;
import jakarta.transaction.Status;
import jakarta.transaction.Synchronization;
import jakarta.transaction.TransactionManager;
import jakarta.transaction.TransactionSynchronizationRegistry;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Handlers in Narayana's transactions on Agroal's pool, as Quarkus has them. */
class JtaTest {
    static {
        arjPropertyManager.getCoordinatorEnvironmentBean().setTransactionStatusManagerEnable(false);
        arjPropertyManager.getObjectStoreEnvironmentBean().setObjectStoreType(VolatileStore.class.getName());
    }

    private final TransactionManager transactionManager = com.arjuna.ats.jta.TransactionManager.transactionManager();
    private final TransactionSynchronizationRegistry synchronizations = new TransactionSynchronizationRegistryImple();
    private final AtomicInteger calls = new AtomicInteger();

    @AutoClose
    private final PlainClient client = new PlainClient();

    @AutoClose
    private Service service;

    private DataSource dataSource;
    private String queue;

    @ParameterizedTest
    @EnumSource(names = {"H2", "POSTGRES", "MARIADB", "MYSQL"})
    void aBeansWorkTakesEffectOnceThroughAFailureAndADuplicate(Engine engine) throws Exception {
        open(engine);
        JdbcStore store = JdbcStore.builder(dataSource)
                .handlerTransactions(JtaTransactions.of(transactionManager, dataSource))
                .build();
        service.start(subscription(store, (delivery, transaction) -> {
                    if (delivery.id().equals("m") && calls.get() == 1) {
                        throw new RetryLater(Duration.ZERO, "after the bean has returned");
                    }
                })
                .concurrency(1));

        for (String id : List.of("m", "m", "last")) {
            client.publish("", queue, PlainClient.withId(id), "");
        }

        Service.eventually().until(() -> service.rows("outbox_inbox") == 2 && service.rows("outbox_held_message") == 0);
        assertThat(service.column("SELECT name FROM effect")).containsExactlyInAnyOrder("m", "last");
        assertThat(service.rows("outbox_message")).isEqualTo(2);
    }

    @Test
    void aBeansFailureThatTheHandlerCatchesIsAFailedAttempt() throws Exception {
        assertFails(
                "RollbackException",
                (delivery, transaction) -> assertThatThrownBy(() -> required(connection -> {
                    throw new IOException();
                })));
    }

    @Test
    void theDatabasesRefusalOfTheCommitIsAFailedAttempt() throws Exception {
        assertFails(
                "effect_name_key",
                (delivery, transaction) -> Service.execute(transaction, "INSERT INTO effect VALUES ('m')"));
    }

    @Test
    void aFailureAtTheFlushIsAFailedAttempt() throws Exception {
        assertFails(
                "cannot flush",
                (delivery, transaction) -> beforeCompletion(() -> {
                    throw new IllegalStateException("cannot flush");
                }));
    }

    @Test
    void anSqlErrorThatIsCaughtJustBeforeTheCommitIsAFailedAttempt() throws Exception {
        assertFails(
                "saved nothing",
                (delivery, transaction) -> beforeCompletion(() -> assertThatThrownBy(() -> {
                    try (Connection connection = dataSource.getConnection()) {
                        Service.execute(connection, "SELECT 1 / 0");
                    }
                })));
    }

    @Test
    void theManagersTimeoutIsOneFailedAttempt() throws Exception {
        open(Engine.POSTGRES);
        JdbcStore store = store(dataSource)
                .interceptor(new Interceptor() {
                    @Override
                    public void aroundTransaction(Handling handling) throws Exception {
                        transactionManager.setTransactionTimeout(1);
                        try {
                            handling.proceed();
                        } finally {
                            transactionManager.setTransactionTimeout(0);
                        }
                    }
                })
                .build();
        service.start(subscription(store, (delivery, transaction) -> {
            Service.eventually()
                    .pollInSameThread()
                    .until(() -> transactionManager.getStatus() == Status.STATUS_ROLLEDBACK);
            required(connection -> Service.execute(connection, "INSERT INTO effect VALUES ('late')"));
        }));

        assertParked("rolled back at its timeout");
    }

    @Test
    void theHandlerTimeoutFreesTheLocksOfAHandlerThatGoesOn() throws Exception {
        open(Engine.POSTGRES);
        CompletableFuture<Void> release = new CompletableFuture<>();
        service.start(subscription(store(dataSource).build(), (delivery, transaction) -> release.join())
                .handlerTimeout(ofSeconds(1)));

        try {
            // Parking waits for the inbox row's lock.
            assertParked("time limit");
        } finally {
            release.complete(null);
        }
    }

    @Test
    void aConnectionThatBreaksInTheHandlerOrAtTheCommitSpendsNoAttempt() throws Exception {
        open(Engine.POSTGRES);
        String kill = "SELECT pg_terminate_backend(pid, 10000) FROM pg_locks WHERE relation = 'effect'::regclass"
                + " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";
        service.start(subscription(store(dataSource).build(), (delivery, transaction) -> {
            if (calls.get() == 1) {
                service.execute(kill);
            } else if (calls.get() == 2) {
                beforeCompletion(() -> service.execute(kill));
            }
        }));

        client.publish("", queue, PlainClient.withId("m"), "");

        Service.eventually()
                .until(() -> service.rows("effect") + service.parked().size() == 1);
        assertThat(service.parked()).extracting(ParkedMessage::error).isEmpty();
        assertThat(calls).hasValue(3);
    }

    @Test
    void aPoolThatDoesNotEnlistRunsNoHandler() throws Exception {
        open(Engine.H2);
        Subscription subscription =
                service.start(subscription(store(service.pool).build(), (delivery, transaction) -> {}));

        client.publish("", queue, PlainClient.withId("m"), "");

        Service.eventually().until(() -> subscription.health().toString().contains("does not enlist"));
        assertThat(calls).hasValue(0);
    }

    private void open(Engine engine) throws SQLException, IOException {
        service = new Service(engine);
        service.execute("CREATE TABLE effect (name varchar(20)"
                + (engine == Engine.POSTGRES ? " UNIQUE DEFERRABLE INITIALLY DEFERRED)" : ")"));
        queue = client.queue();
        dataSource = service.own(AgroalDataSource.from(new AgroalDataSourceConfigurationSupplier()
                .connectionPoolConfiguration(pool -> pool.maxSize(6)
                        .transactionIntegration(
                                new NarayanaTransactionIntegration(transactionManager, synchronizations))
                        .connectionFactoryConfiguration(factory -> factory.jdbcUrl(engine.url(service.database))
                                .principal(new NamePrincipal(service.database.user()))
                                .credential(new SimplePassword(service.database.password()))))));
    }

    private JdbcStore.Builder store(DataSource pool) {
        return JdbcStore.builder(pool).handlerTransactions(JtaTransactions.of(transactionManager, pool));
    }

    /** Its handler calls a bean, which writes and enqueues on a connection that it borrows itself, and then does the rest. */
    private Subscription.Builder subscription(JdbcStore store, Handler<String> rest) {
        return Subscription.builder(queue, store, service.rabbit)
                .queue(WorkQueue.existing(queue))
                .retryDelays()
                .onAny(Codec.text(), (delivery, transaction) -> {
                    calls.incrementAndGet();
                    required(connection -> {
                        Service.execute(connection, "INSERT INTO effect VALUES (?)", delivery.id());
                        service.outbox.enqueue(connection, Messages.toQueue("out", ""));
                    });
                    rest.handle(delivery, transaction);
                });
    }

    /** What {@code @Transactional} does around a bean's method. */
    private void required(Service.Work method) throws Exception {
        boolean joins = transactionManager.getTransaction() != null;
        if (!joins) {
            transactionManager.begin();
        }
        try (Connection connection = dataSource.getConnection()) {
            method.run(connection);
        } catch (Exception e) {
            transactionManager.setRollbackOnly();
            throw e;
        } finally {
            if (!joins) {
                transactionManager.commit();
            }
        }
    }

    /** This is when Hibernate flushes. */
    private void beforeCompletion(Runnable action) {
        synchronizations.registerInterposedSynchronization(new Synchronization() {
            @Override
            public void beforeCompletion() {
                action.run();
            }

            @Override
            public void afterCompletion(int status) {}
        });
    }

    private void assertFails(String error, Handler<String> rest) throws Exception {
        open(Engine.POSTGRES);
        service.start(subscription(store(dataSource).build(), rest));
        assertParked(error);
    }

    private void assertParked(String error) throws Exception {
        client.publish("", queue, PlainClient.withId("m"), "");

        assertThat(service.awaitParked(1).get(0).error()).contains(error);
        assertThat(calls).hasValue(1);
        assertThat(service.rows("effect") + service.rows("outbox_message") + service.rows("outbox_inbox"))
                .isZero();
    }
}
