package io.rabbitoutbox.spring;

import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.servers.Database;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import javax.sql.DataSource;
import org.jdbi.v3.core.Jdbi;
import org.jooq.DSLContext;
import org.jooq.impl.DSL;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.dao.DataIntegrityViolationException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.event.TransactionPhase;
import org.springframework.transaction.event.TransactionalEventListener;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

class EnqueueTest {
    private static final Message MESSAGE = Message.to("orders", "order.placed", new byte[0]);

    @Nested
    class WithJdbcManager extends Contract {
        @Override
        Host host() {
            return Host.of("Jooq", Events.class);
        }

        @Test
        void joinsATransactionThatJooqBegins() {
            DSLContext jooq = host.bean(DSLContext.class);
            jooq.transaction(configuration -> outbox.enqueue(MESSAGE));
            assertThatThrownBy(() -> jooq.transaction(configuration -> {
                        outbox.enqueue(MESSAGE);
                        DSL.using(configuration).execute("SELECT 1 / 0");
                    }))
                    .hasMessageContaining("division by zero");
            assertThat(host.rows("outbox_message")).isOne();
        }

        @Test
        void rollsBackWithASavepoint() {
            host.transactions().executeWithoutResult(outer -> {
                propagating(TransactionDefinition.PROPAGATION_NESTED).executeWithoutResult(inner -> {
                    outbox.enqueue(MESSAGE.withId("undone"));
                    inner.setRollbackOnly();
                });
                outbox.enqueue(MESSAGE.withId("kept"));
            });
            assertThat(host.column("SELECT message_id FROM outbox_message")).containsExactly("kept");
        }
    }

    @Nested
    class WithJpaManagerAndAutoCommitOff extends Contract {
        @Override
        Host host() {
            return Host.of("Jooq|" + Host.JPA, Events.class).with("spring.datasource.hikari.auto-commit", false);
        }

        @Test
        void sharesTheFateOfAFlush() {
            EntityManager entities =
                    SharedEntityManagerCreator.createSharedEntityManager(host.bean(EntityManagerFactory.class));
            Runnable saveAndEnqueue = () -> host.transactions().executeWithoutResult(status -> {
                entities.persist(Note.of("unique"));
                outbox.enqueue(MESSAGE);
            });
            saveAndEnqueue.run();
            assertThatThrownBy(saveAndEnqueue::run).isInstanceOf(DataIntegrityViolationException.class);
            assertThat(host.rows("outbox_message")).isOne();
        }
    }

    record BeforeCommit(Runnable action) {}

    record AfterCommit(Runnable action) {}

    static class Events {
        @TransactionalEventListener(phase = TransactionPhase.BEFORE_COMMIT)
        void on(BeforeCommit event) {
            event.action().run();
        }

        @TransactionalEventListener
        void on(AfterCommit event) {
            event.action().run();
        }
    }

    @TestInstance(TestInstance.Lifecycle.PER_CLASS)
    abstract static class Contract {
        Host host;
        OutboxTemplate outbox;
        JdbcTemplate jdbc;

        abstract Host host();

        @BeforeAll
        void start() {
            host = host().with("outbox.relay.enabled", false).start();
            outbox = host.bean(OutboxTemplate.class);
            jdbc = host.bean(JdbcTemplate.class);
            host.transactions().executeWithoutResult(status -> jdbc.execute("CREATE TABLE work (n int)"));
        }

        @BeforeEach
        void empty() {
            host.transactions()
                    .executeWithoutResult(status -> jdbc.execute("DELETE FROM work; DELETE FROM outbox_message"));
        }

        @AfterAll
        void stop() {
            host.close();
        }

        TransactionTemplate propagating(int propagation) {
            TransactionTemplate template = host.transactions();
            template.setPropagationBehavior(propagation);
            return template;
        }

        @ParameterizedTest
        @ValueSource(strings = {"JdbcTemplate", "Jdbi", "jOOQ"})
        void commitsAndRollsBackWithTheWritesOf(String library) {
            String insert = "INSERT INTO work VALUES (1)";
            for (boolean commit : List.of(false, true)) {
                host.transactions().executeWithoutResult(status -> {
                    switch (library) {
                        case "Jdbi" ->
                            Jdbi.create(new TransactionAwareDataSourceProxy(host.bean(DataSource.class)))
                                    .useHandle(handle -> handle.execute(insert));
                        case "jOOQ" -> host.bean(DSLContext.class).execute(insert);
                        default -> jdbc.execute(insert);
                    }
                    outbox.enqueue(MESSAGE);
                    if (!commit) {
                        status.setRollbackOnly();
                    }
                });
                assertThat(List.of(host.rows("work"), host.rows("outbox_message")))
                        .containsOnly(commit ? 1 : 0);
            }
        }

        @Test
        void wakesTheRelayOnceAndOnlyAfterACommit() {
            List<Boolean> wakeups = new ArrayList<>();
            Runnable stop = host.bean(JdbcStore.class).ports().wakeups().listen(wakeups::add);
            host.transactions().executeWithoutResult(status -> {
                outbox.enqueue(MESSAGE);
                status.setRollbackOnly();
            });
            host.transactions().executeWithoutResult(status -> {
                outbox.enqueue(MESSAGE);
                outbox.enqueue(MESSAGE);
                assertThat(wakeups).doesNotContain(true);
            });
            stop.run();
            assertThat(wakeups).containsOnlyOnce(true);
        }

        @Test
        void cancelsAScheduledMessage() {
            host.enqueue(MESSAGE.withId("reminder").withDelay(ofHours(1)));
            assertThat(host.transactions().<Boolean>execute(status -> outbox.cancel("reminder")))
                    .isTrue();
            assertThat(host.rows("outbox_message")).isZero();
        }

        @Test
        void followsASuspendedTransaction() {
            host.transactions().executeWithoutResult(outer -> {
                propagating(TransactionDefinition.PROPAGATION_REQUIRES_NEW)
                        .executeWithoutResult(inner -> outbox.enqueue(MESSAGE.withId("inner")));
                propagating(TransactionDefinition.PROPAGATION_NOT_SUPPORTED)
                        .executeWithoutResult(none -> assertRefused("There is no transaction"));
                outbox.enqueue(MESSAGE.withId("outer"));
                outer.setRollbackOnly();
            });
            assertThat(host.column("SELECT message_id FROM outbox_message")).containsExactly("inner");
        }

        @Test
        void refusesWithoutATransaction() {
            assertRefused("@Transactional method");
            propagating(TransactionDefinition.PROPAGATION_SUPPORTS).executeWithoutResult(status -> {
                host.rows("work");
                assertRefused("There is no transaction");
            });
        }

        @Test
        void refusesAReadOnlyTransaction() {
            TransactionTemplate readOnly = host.transactions();
            readOnly.setReadOnly(true);
            readOnly.executeWithoutResult(status -> assertRefused("Remove readOnly"));
        }

        @Test
        void refusesATransactionOnAnotherDataSource() {
            try (Database other = Database.h2()) {
                PlatformTransactionManager manager = new DataSourceTransactionManager(
                        new DriverManagerDataSource(other.jdbcUrl(), other.user(), other.password()));
                new TransactionTemplate(manager).executeWithoutResult(status -> assertRefused("not a bean"));

                host.context().getAutowireCapableBeanFactory().initializeBean(manager, "otherManager");
                new TransactionTemplate(manager).executeWithoutResult(status -> {
                    // This binds a connection of our DataSource to the other's transaction, which will not commit it.
                    host.rows("work");
                    assertRefused("another DataSource");
                });
            }
        }

        @ParameterizedTest
        @ValueSource(booleans = {false, true})
        void refusesAfterTheCommit(boolean enqueuedBefore) {
            List<Throwable> refusals = new ArrayList<>();
            Runnable attempt = () -> refusals.add(catchThrowable(() -> outbox.enqueue(MESSAGE)));
            host.transactions().executeWithoutResult(status -> {
                TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                    @Override
                    public int getOrder() {
                        return HIGHEST_PRECEDENCE;
                    }

                    @Override
                    public void afterCommit() {
                        attempt.run();
                    }
                });
                host.context().publishEvent(new AfterCommit(attempt));
                host.context()
                        .publishEvent(new AfterCommit(
                                () -> host.transactions().executeWithoutResult(joined -> attempt.run())));
                if (enqueuedBefore) {
                    outbox.enqueue(MESSAGE);
                }
            });
            assertThat(refusals)
                    .hasSize(3)
                    .allSatisfy(refusal -> assertThat(refusal)
                            .isInstanceOf(IllegalStateException.class)
                            .hasMessageContainingAll("has ended already", "REQUIRES_NEW"));
            assertThat(host.rows("outbox_message")).isEqualTo(enqueuedBefore ? 1 : 0);
        }

        @Test
        void aRefusalJustBeforeTheCommitRollsBack() {
            assertThatThrownBy(() -> host.transactions().executeWithoutResult(status -> {
                        jdbc.execute("INSERT INTO work VALUES (1)");
                        host.context()
                                .publishEvent(new BeforeCommit(
                                        () -> propagating(TransactionDefinition.PROPAGATION_NOT_SUPPORTED)
                                                .executeWithoutResult(none -> outbox.enqueue(MESSAGE))));
                    }))
                    .hasMessageContaining("There is no transaction");
            assertThat(host.rows("work")).isZero();
        }

        @Test
        void takesWhatTheRefusalRecommends() {
            host.transactions().executeWithoutResult(status -> {
                host.context().publishEvent(new BeforeCommit(() -> outbox.enqueue(MESSAGE)));
                host.context()
                        .publishEvent(new AfterCommit(() -> propagating(TransactionDefinition.PROPAGATION_REQUIRES_NEW)
                                .executeWithoutResult(fresh -> outbox.enqueue(MESSAGE))));
            });
            assertThat(host.rows("outbox_message")).isEqualTo(2);
        }

        @Test
        void doesNotCommitTheIdOfWorkThatFailed() {
            InboxTemplate inbox = host.bean(InboxTemplate.class);
            assertThatThrownBy(() -> host.transactions()
                            .executeWithoutResult(status -> assertThatThrownBy(
                                            () -> inbox.runOnce("consumer", "id", () -> {
                                                throw new IOException();
                                            }))
                                    .isInstanceOf(IOException.class)))
                    .hasMessageContaining("its id must not be committed")
                    .hasCauseInstanceOf(IOException.class);
            assertThat(host.rows("outbox_inbox")).isZero();
        }

        private void assertRefused(String advice) {
            assertThatThrownBy(() -> outbox.enqueue(MESSAGE))
                    .isInstanceOf(IllegalStateException.class)
                    .hasMessageContaining(advice);
        }
    }
}
