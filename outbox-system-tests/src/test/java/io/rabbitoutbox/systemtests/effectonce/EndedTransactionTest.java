package io.rabbitoutbox.systemtests.effectonce;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.subscription.Delivery;
import io.rabbitoutbox.subscription.Inbox;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.FieldSource;

/** Handlers whose SQL commits or rolls back the transaction that holds their inbox row. */
class EndedTransactionTest {
    private static final String ENDED = "The handler ended its transaction";

    @AutoClose
    private final PlainClient client = new PlainClient();

    private final String queue = Service.unique("s");
    private final AtomicBoolean broken = new AtomicBoolean(true);

    @ParameterizedTest
    @CsvSource({"H2, false", "POSTGRES, false", "MARIADB, false", "POSTGRES, true", "MYSQL, true"})
    void aFailureAfterACommitIsParkedAtOnceAndCanBeReplayed(Engine engine, boolean managed) throws Exception {
        try (Service service = withEffects(engine)) {
            service.start(subscription(service, managed).onAny(Codec.text(), (delivery, given) -> {
                String id = delivery.id();
                Connection transaction = id.equals("unwrapped") ? given.unwrap(Connection.class) : given;
                if (id.equals("savepoint")) {
                    Savepoint savepoint = transaction.setSavepoint();
                    transaction.getMetaData();
                    transaction.rollback(savepoint);
                }
                if (!id.equals("plain")) {
                    commitIndirectly(engine, transaction);
                }
                if (id.equals("rolls back") && broken.get()) {
                    run(transaction, "ROLLBACK");
                }
                if (!id.equals("plain") && !id.equals("returns") && broken.get()) {
                    throw new IOException("out of stock");
                }
                record(transaction, id);
            }));
            List<String> ids = List.of("plain", "throws", "returns", "unwrapped", "savepoint", "rolls back");
            publish("", ids);

            assertThat(service.awaitParked(4)).allSatisfy(parked -> {
                assertThat(parked.attempts()).isEqualTo(1);
                assertThat(parked.error()).startsWith(ENDED).contains("may stand", "out of stock");
            });
            awaitEffects(service, "plain", "returns");

            broken.set(false);
            service.parking.replay(ParkedFilter.all());
            awaitEffects(service, ids.toArray(String[]::new));
            publish("", ids);
            Service.eventually().until(() -> service.count("duplicate") == ids.size());
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"H2", "POSTGRES", "MARIADB"})
    void writesThatStandAfterARawRollbackAreNeitherRepeatedNorTakenForASuccess(Engine engine) throws Exception {
        try (Service service = withEffects(engine)) {
            service.start(service.subscription(queue).onAny(Codec.text(), (delivery, transaction) -> {
                run(transaction, "/* start again */ rollback");
                record(transaction, delivery.id());
                commitIndirectly(engine, transaction);
                if (delivery.id().equals("throws")) {
                    throw new IOException();
                }
            }));
            publish("", List.of("returns", "throws"));

            assertThat(service.awaitParked(2)).allMatch(parked -> parked.error().startsWith(ENDED));
            awaitEffects(service, "returns", "throws");
        }
    }

    @ParameterizedTest
    @CsvSource({"H2, true", "POSTGRES, false", "MARIADB, false", "MYSQL, true"})
    void aBatchLosesNoMessageAndItsKeysStayInOrder(Engine engine, boolean managed) throws Exception {
        try (Service service = withEffects(engine)) {
            CountDownLatch published = new CountDownLatch(1);
            service.start(subscription(service, managed)
                    .ordered()
                    .concurrency(1)
                    .onAnyBatch(Codec.text(), (all, transaction) -> {
                        published.await();
                        commitIndirectly(engine, transaction);
                        for (Delivery<String> delivery : all) {
                            if (delivery.id().equals("a2") && broken.get()) {
                                throw new IOException();
                            }
                            record(transaction, delivery.id());
                        }
                    }));
            publish("a", Messages.labels("a", 6));
            publish("", Messages.labels("free", 3));
            published.countDown();
            Service.eventually()
                    .until(() ->
                            service.rows("effect") + service.rows("outbox_held_message") + service.rows("outbox_parked")
                                    == 9);
            assertThat(service.parked())
                    .filteredOn(ParkedMessage::holdsKey)
                    .singleElement()
                    .matches(parked -> parked.error().startsWith(ENDED));

            broken.set(false);
            service.parking.replay(ParkedFilter.all());

            Service.eventually().until(() -> service.rows("effect") == 9);
            assertThat(service.column("SELECT name FROM effect WHERE name LIKE 'a%' ORDER BY n"))
                    .isEqualTo(Messages.labels("a", 6));
            assertThat(service.count("retried")).isZero();
        }
    }

    @Test
    void aHeldMessageThatFailsAfterACommitKeepsItsKeyHeld() throws Exception {
        try (Service service = withEffects(Engine.MARIADB)) {
            service.execute("CREATE PROCEDURE own_transaction() BEGIN START TRANSACTION; COMMIT; END");
            service.start(service.subscription(queue).ordered().onAny(Codec.text(), (delivery, transaction) -> {
                if (delivery.id().equals("a0") && broken.get()) {
                    if (delivery.attempt() > 1) {
                        transaction.prepareCall("{call own_transaction()}").execute();
                    }
                    throw new IOException();
                }
                record(transaction, delivery.id());
            }));
            publish("a", List.of("a0", "a1"));
            assertThat(service.awaitParked(1).get(0).error()).startsWith(ENDED);

            broken.set(false);
            service.parking.replay(ParkedFilter.all());

            awaitEffects(service, "a0", "a1");
            assertThat(service.column("SELECT name FROM effect ORDER BY n")).containsExactly("a0", "a1");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRES", "MARIADB"})
    void aDuplicateWaitsForAHandlerThatHasCommittedAndGoesOn(Engine engine) throws Exception {
        try (Service service = withEffects(engine)) {
            AtomicInteger calls = new AtomicInteger();
            service.start(service.subscription(queue)
                    .retryDelays(ofMillis(50), ofMillis(500), ofMillis(5000))
                    .onAny(Codec.text(), (delivery, transaction) -> {
                        calls.incrementAndGet();
                        commitIndirectly(engine, transaction);
                        Service.eventually().until(() -> service.count("retried") > 0);
                    }));
            publish("", List.of("one", "one"));

            Service.eventually().until(() -> service.count("handled") == 1 && service.count("duplicate") == 1);
            assertThat(calls).hasValue(1);
        }
    }

    /** To the others, an instance that never gets past its handler is one that has died there. */
    @ParameterizedTest
    @EnumSource(names = {"POSTGRES", "MARIADB"})
    void aMessageWhoseInstanceWentAwayAfterACommitIsParkedAndCanBeReplayed(Engine engine) throws Exception {
        CountDownLatch committed = new CountDownLatch(1);
        CountDownLatch testOver = new CountDownLatch(1);
        try (Service service = withEffects(engine)) {
            Subscription dying = service.start(service.subscription(queue)
                    .closeTimeout(ofMillis(1))
                    .onAny(Codec.text(), (delivery, transaction) -> {
                        commitIndirectly(engine, transaction);
                        committed.countDown();
                        testOver.await();
                    }));
            publish("", List.of("one"));
            committed.await();
            dying.close();
            service.start(service.subscription(queue)
                    .onAny(Codec.text(), (delivery, transaction) -> record(transaction, delivery.id())));

            assertThat(service.awaitParked(1))
                    .extracting(ParkedMessage::cause, parked -> parked.error().contains("may stand"))
                    .containsExactly(tuple(ParkCause.CRASHED, true));
            service.parking.replay(ParkedFilter.all());
            awaitEffects(service, "one");
            testOver.countDown();
        } finally {
            testOver.countDown();
        }
    }

    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#DATABASES")
    void theInboxAloneRunsWorkAgainThatFailedAfterACommit(Engine engine) {
        try (Service service = withEffects(engine);
                Inbox inbox = Inbox.of("webhook", service.store)) {
            List<Boolean> ran = new CopyOnWriteArrayList<>();
            Service.Work call = transaction -> ran.add(inbox.runOnce(transaction, "id", () -> {
                commitIndirectly(engine, transaction);
                assertThat(inbox.runOnce(transaction, "id", () -> {})).isFalse();
                if (broken.getAndSet(false)) {
                    throw new IllegalStateException("out of stock");
                }
            }));

            assertThatThrownBy(() -> service.commit(call)).hasMessage("out of stock");
            service.commit(call);
            service.commit(call);

            assertThat(ran).containsExactly(true, false);
        }
    }

    /** A second statement of ours on the row would leave a command id above the insert's. */
    @Test
    void ordinarySqlCostsNoSecondWriteOfTheInboxRow() throws Exception {
        try (Service service = withEffects(Engine.POSTGRES)) {
            service.start(service.subscription(queue).onAny(Codec.text(), (delivery, transaction) -> {
                record(transaction, delivery.id());
                run(transaction, "-- tenant\nSET LOCAL search_path = nowhere; (SELECT CASE WHEN true THEN 1 END);");
                transaction.releaseSavepoint(transaction.setSavepoint());
            }));
            publish("", List.of("one"));

            awaitEffects(service, "one");
            assertThat(service.column("SELECT cmin::text FROM outbox_inbox")).containsExactly("0");
        }
    }

    private Subscription.Builder subscription(Service service, boolean managed) {
        JdbcStore store = managed ? service.storeWithManagedTransactions() : service.store;
        return Subscription.builder(queue, store, service.rabbit).retryDelays(ofMillis(50));
    }

    private void publish(String key, List<String> ids) throws Exception {
        for (String id : ids) {
            client.publish("", queue, PlainClient.withId(id).headers(Map.of("outbox-ordering-key", key)), "");
        }
    }

    /** Each worker names a table of its own, so that no DDL has to wait for another worker's lock. */
    private static void commitIndirectly(Engine engine, Connection transaction) throws SQLException {
        String ddl = "DROP TABLE IF EXISTS absent_" + Thread.currentThread().getId();
        run(transaction, engine == Engine.POSTGRES ? "BEGIN; SELECT 1; COMMIT" : ddl);
    }

    private static void run(Connection transaction, String sql) throws SQLException {
        try (Statement statement = transaction.createStatement()) {
            statement.execute(sql);
        }
    }

    private static Service withEffects(Engine engine) {
        Service service = new Service(engine);
        service.execute("CREATE TABLE effect (n serial PRIMARY KEY, name varchar(50))"
                .replace("serial", engine == Engine.H2 ? "bigint AUTO_INCREMENT" : "serial"));
        return service;
    }

    private static void record(Connection transaction, String name) throws SQLException {
        Service.execute(transaction, "INSERT INTO effect (name) VALUES (?)", name);
    }

    private static void awaitEffects(Service service, String... names) {
        Service.eventually()
                .untilAsserted(() ->
                        assertThat(service.column("SELECT name FROM effect")).containsExactlyInAnyOrder(names));
    }
}
