package io.rabbitoutbox.spring;

import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.parking.Parking;
import io.rabbitoutbox.subscription.Inbox;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.TransactionTimedOutException;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** One handler, which each test makes misbehave in another way. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class HandlerTransactionContract {
    final Map<String, Inbox.Work<Exception>> scripts = new ConcurrentHashMap<>();
    Host host;
    private Inner nested;

    record Scripts(Map<String, Inbox.Work<Exception>> byName) {}

    static class Inner {
        @Transactional
        public void run(Runnable work) {
            work.run();
        }
    }

    static class Scripted {

        @Autowired
        Scripts scripts;

        @OutboxListener("${unique}.scripted")
        void on(Greeting greeting) throws Exception {

            scripts.byName().get(greeting.fullName()).run();
        }
    }

    abstract String autoConfigurations();

    Host withOwnBeans(Host plain) throws SQLException {
        return plain;
    }

    /** Writes to the table {@code note}, whose texts are unique. */
    abstract void save(String text);

    @BeforeAll
    void start() throws SQLException {
        host = withOwnBeans(Host.of(autoConfigurations(), Greeting.Type.class, Scripted.class, Inner.class))
                .withBean("scripts", Scripts.class, new Scripts(scripts))
                .withBean("meters", MeterRegistry.class, new SimpleMeterRegistry())
                // Any step that held two connections would now wait for ever.
                .with("spring.datasource.hikari.maximum-pool-size", 1)
                .with("outbox.subscriptions.defaults.share-transactions", true)
                .with("outbox.subscriptions.defaults.retry-delays", "50ms")
                .with("outbox.subscriptions.defaults.concurrency", 1)
                .start();

        nested = host.bean(Inner.class);
        sql("CREATE TABLE IF NOT EXISTS note (text text UNIQUE)");
        sql("CREATE TABLE checked_late (n int UNIQUE DEFERRABLE INITIALLY DEFERRED)");
    }

    @AfterAll
    void stop() {
        host.close();
    }

    @Test
    void commitsRepositoriesNestedCallsAndEnqueuesWithTheId() {
        String name = send(() -> nested.run(() -> save("nested")));
        host.awaitRows("outbox_inbox WHERE message_id = '" + name + "'", 1);
        assertThat(host.column("SELECT xmin::text FROM outbox_inbox WHERE message_id = '" + name + "'"
                        + " UNION ALL SELECT xmin::text FROM note WHERE text IN ('nested', '" + name + "')"
                        + " UNION ALL SELECT xmin::text FROM outbox_message WHERE routing_key = '" + name + "'"))
                .as("the ids of the transactions that wrote the rows")
                .hasSize(4)
                .satisfies(ids -> assertThat(Set.copyOf(ids)).hasSize(1));
    }

    @Test
    void dropsADuplicate() {
        AtomicInteger calls = new AtomicInteger();
        String name = send(calls::incrementAndGet);
        host.enqueue(Greeting.message(host, name).withId(name));
        Host.eventually().until(() -> count("outbox.duplicate") > 0);
        assertThat(calls).hasValue(1);
    }

    @Test
    void rollsBackOnACheckedException() {
        assertFailsEachAttempt("java.io.IOException: offline", () -> {
            throw new IOException("offline");
        });
    }

    @Test
    void aFailedCommitIsAFailedAttempt() {
        assertFailsEachAttempt("checked_late", () -> sql("INSERT INTO checked_late VALUES (1), (1)"));
    }

    @Test
    void aRollbackOnlyMarkIsAFailedAttempt() {
        assertFailsEachAttempt("rollback-only", this::markRollbackOnly);
    }

    @Test
    void aSwallowedNestedFailureIsAFailedAttempt() {
        assertFailsEachAttempt(
                "rollback-only",
                () -> assertThatThrownBy(() -> nested.run(() -> {
                    throw new IllegalStateException();
                })));
    }

    @Test
    void aSwallowedSqlErrorIsAFailedAttempt() {
        assertFailsEachAttempt("aborted", this::swallowSqlError);
    }

    @Test
    void aSqlErrorSwallowedJustBeforeTheCommitIsAFailedAttempt() {
        assertFailsEachAttempt("aborted", () -> beforeCommit(this::swallowSqlError));
    }

    @Test
    void aMarkJustBeforeTheCommitIsAFailedAttempt() {
        assertFailsEachAttempt("rollback-only", () -> beforeCommit(this::markRollbackOnly));
    }

    @Test
    void aTransactionExceptionJustBeforeTheCommitIsAFailedAttempt() {
        assertFailsEachAttempt(
                "too late",
                () -> beforeCommit(() -> {
                    throw new TransactionTimedOutException("too late");
                }));
    }

    @Test
    void aFailureAfterTheCommitIsNotAnAttempt() {
        double retried = count("outbox.retried");
        String name =
                send(() -> TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                    @Override
                    public void afterCommit() {
                        throw new IllegalStateException();
                    }
                }));
        host.awaitRows("note WHERE text = '" + name + "'", 1);
        // With one handler at a time, a later message is handled only after this one has its verdict.
        host.awaitRows("note WHERE text = '" + send(() -> {}) + "'", 1);
        assertThat(count("outbox.retried")).isEqualTo(retried);
    }

    @Test
    void aBrokenConnectionSpendsNoAttempt() {
        double retried = count("outbox.retried");
        AtomicBoolean first = new AtomicBoolean(true);
        String name = send(() -> {
            if (first.getAndSet(false)) {
                sql("SELECT pg_terminate_backend(pg_backend_pid())");
            }
        });
        host.awaitRows("note WHERE text = '" + name + "'", 1);
        assertThat(count("outbox.retried")).isEqualTo(retried);
    }

    @Test
    void aFailureAfterAScriptHasCommittedIsParkedAndCanBeReplayed() {
        AtomicBoolean first = new AtomicBoolean(true);
        String name = send(() -> {
            if (first.getAndSet(false)) {
                sql("BEGIN; SELECT 1; COMMIT");
                throw new IOException("offline");
            }
        });
        host.awaitRows("outbox_parked WHERE message_id = '" + name + "' AND error LIKE 'The handler ended%'", 1);

        sql("DELETE FROM note WHERE text = '" + name + "'");
        host.bean(Parking.class).replay(ParkedFilter.all().withMessageId(name));

        host.awaitRows("note WHERE text = '" + name + "'", 1);
    }

    @Test
    void enqueueingTheHandledIdAgainIsAFailedAttempt() {
        assertFailsEachAttempt("would come back", () -> {
            String id = host.column("SELECT message_id FROM outbox_inbox WHERE xmin = pg_current_xact_id()::xid")
                    .get(0);
            host.bean(OutboxTemplate.class).enqueue(Greeting.message(host, id).withId(id));
        });
    }

    @Test
    void aHandlerMayTakeATenantsRoleWhichLastsUntilItsCommit() {
        String tenant = "tenant_" + UUID.randomUUID().toString().substring(0, 8);
        sql("CREATE ROLE " + tenant);
        String name = send(() -> {
            sql("GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO " + tenant);
            sql("GRANT ALL ON note TO " + tenant);
            sql("SET LOCAL ROLE " + tenant);
            beforeCommit(() -> host.bean(OutboxTemplate.class)
                    .enqueue(Message.to(
                                    "later", host.column("SELECT current_user").get(0), new byte[0])
                            .withDelay(ofHours(1))));
        });

        host.awaitRows("note WHERE text = '" + name + "'", 1);
        host.awaitRows("outbox_message WHERE routing_key = '" + tenant + "'", 1);
    }

    private double count(String counter) {
        return host.bean(MeterRegistry.class).get(counter).counter().count();
    }

    private void sql(String statement) {
        host.bean(JdbcTemplate.class).execute(statement);
    }

    private void markRollbackOnly() {
        nested.run(() -> TransactionAspectSupport.currentTransactionStatus().setRollbackOnly());
    }

    private void swallowSqlError() {
        assertThatThrownBy(() -> sql("SELECT 1 / 0")).isInstanceOf(DataAccessException.class);
    }

    private static void beforeCommit(Runnable action) {
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public void beforeCommit(boolean readOnly) {
                action.run();
            }
        });
    }

    private String send(Inbox.Work<Exception> script) {
        String name = UUID.randomUUID().toString();
        scripts.put(name, () -> {
            save(name);
            host.bean(OutboxTemplate.class)
                    .enqueue(Message.to("later", name, new byte[0]).withDelay(ofHours(1)));
            script.run();
        });
        host.enqueue(Greeting.message(host, name).withId(name));
        return name;
    }

    void assertFailsEachAttempt(String error, Inbox.Work<Exception> script) {
        String name = send(script);
        ParkedMessage parked = Host.eventually()
                .until(
                        () -> host.bean(Parking.class).list(ParkedFilter.all().withMessageId(name), 1),
                        found -> !found.isEmpty())
                .get(0);
        assertThat(parked.cause()).isEqualTo(ParkCause.EXHAUSTED);
        assertThat(parked.attempts()).isEqualTo(2);
        assertThat(parked.error()).contains(error);
        assertThat(host.rows("note WHERE text = '" + name + "'")).isZero();
        assertThat(host.rows("outbox_message WHERE routing_key = '" + name + "'"))
                .isZero();
        assertThat(host.rows("outbox_inbox WHERE message_id = '" + name + "'")).isZero();
    }
}
