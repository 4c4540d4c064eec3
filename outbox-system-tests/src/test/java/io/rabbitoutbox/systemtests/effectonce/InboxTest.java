package io.rabbitoutbox.systemtests.effectonce;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.rabbitmq.client.AMQP;
import io.rabbitoutbox.Codec;
import io.rabbitoutbox.subscription.Inbox;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import io.rabbitoutbox.topology.WorkQueue;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.Jdbi;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** Each message takes effect once, in a subscription and with the inbox alone. */
class InboxTest {
    private static final String EFFECT = "INSERT INTO effect VALUES (?)";

    @AutoClose
    private final PlainClient client = new PlainClient();

    private final String queue = Service.unique("s");

    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#DATABASES")
    void concurrentCopiesTakeEffectOnceEvenIfTheFirstFails(Engine engine) throws Exception {
        try (Service service = withEffects(engine)) {
            AtomicInteger calls = new AtomicInteger();
            service.start(service.subscription(queue).onAny(Codec.text(), (delivery, transaction) -> {
                Service.execute(transaction, EFFECT, delivery.payload());
                if (calls.incrementAndGet() == 1) {
                    Thread.sleep(300);
                    throw new IOException();
                }
            }));
            for (int copy = 0; copy < 3; copy++) {
                client.publish("", queue, PlainClient.withId("one"), "effect");
            }

            Service.eventually().until(() -> service.count("duplicate") == 2);
            assertThat(service.column("SELECT name FROM effect")).containsExactly("effect");
            assertThat(List.of(service.count("handled"), service.count("retried")))
                    .containsExactly(1L, 1L);
        }
    }

    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#DATABASES")
    void idsCompareByteForByteAndPerSubscription(Engine engine) throws Exception {
        try (Service service = new Service(engine)) {
            List<String> ids =
                    List.of("abc", "ABC", "ábc", "abc ", "abc\0", "x".repeat(999) + "1", "x".repeat(999) + "2");
            List<String> handled = new CopyOnWriteArrayList<>();
            for (String name : List.of("name", "NAME")) {
                service.start(service.subscription(name)
                        .queue(WorkQueue.quorum(queue + name))
                        .idFrom(message -> new String(message.payload(), UTF_8))
                        .onAny(Codec.text(), (delivery, transaction) -> handled.add(name + delivery.id())));
                for (String id : Stream.concat(ids.stream(), ids.stream()).toList()) {
                    client.publish("", queue + name, new AMQP.BasicProperties.Builder(), id);
                }
            }

            Service.eventually().until(() -> service.count("duplicate") + service.count("handled") == 4L * ids.size());
            assertThat(handled).hasSize(2 * ids.size()).doesNotHaveDuplicates();
        }
    }

    @Test
    void aSwallowedSqlErrorIsNotAckedOnPostgresButASavepointIsFine() throws Exception {
        try (Service service = withEffects(Engine.POSTGRES)) {
            service.start(service.subscription(queue).onAny(Codec.text(), (delivery, transaction) -> {
                Service.execute(transaction, EFFECT, delivery.id());
                Savepoint savepoint = transaction.setSavepoint();
                Connection used =
                        delivery.id().equals("unwrapped") ? transaction.unwrap(Connection.class) : transaction;
                assertThatThrownBy(() -> Service.execute(used, "SELECT 1 / 0")).isInstanceOf(SQLException.class);
                if (delivery.id().equals("recovered")) {
                    transaction.rollback(savepoint);
                }
            }));
            for (String id : List.of("swallowed", "unwrapped", "recovered")) {
                client.publish("", queue, PlainClient.withId(id), "");
            }

            assertThat(service.awaitParked(2)).allMatch(parked -> parked.error().contains("caught and not rethrown"));
            assertThat(service.column("SELECT name FROM effect")).containsExactly("recovered");
        }
    }

    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#SERVERS")
    void aSwallowedDeadlockNeverCommitsHalfAHandler(Engine engine) throws Exception {
        try (Service service = withEffects(engine)) {
            service.execute("CREATE TABLE latch (id int PRIMARY KEY, n int)");
            service.execute("INSERT INTO latch VALUES (0, 0), (1, 0)");
            CountDownLatch bothLocked = new CountDownLatch(2);
            AtomicInteger deadlocks = new AtomicInteger();
            service.start(service.subscription(queue).onAny(Codec.text(), (delivery, transaction) -> {
                int own = Integer.parseInt(delivery.id());
                Service.execute(transaction, EFFECT, "before" + own);
                Service.execute(transaction, "UPDATE latch SET n = n + 1 WHERE id = ?", own);
                bothLocked.countDown();
                bothLocked.await();
                try {
                    Service.execute(transaction, "UPDATE latch SET n = n + 1 WHERE id = ?", 1 - own);
                } catch (SQLException e) {
                    deadlocks.incrementAndGet();
                }
                Service.execute(transaction, EFFECT, "after" + own);
            }));
            client.publish("", queue, PlainClient.withId("0"), "");
            client.publish("", queue, PlainClient.withId("1"), "");

            Service.eventually().until(() -> service.count("handled") == 2);
            assertThat(deadlocks).hasPositiveValue();
            assertThat(service.column("SELECT name FROM effect"))
                    .containsExactlyInAnyOrder("before0", "after0", "before1", "after1");
        }
    }

    @Test
    void aHandlerCannotEndOrKeepItsTransactionButCanUseJdbiOnIt() throws Exception {
        try (Service service = withEffects(Engine.H2)) {
            AtomicReference<Connection> kept = new AtomicReference<>();
            service.start(service.subscription(queue).retryDelays().onAny(Codec.text(), (delivery, transaction) -> {
                try (Handle handle = Jdbi.open(transaction)) {
                    handle.useTransaction(inner -> inner.execute(EFFECT, delivery.id()));
                }
                if (delivery.id().equals("commits")) {
                    transaction.commit();
                }
                kept.set(transaction);
            }));
            client.publish("", queue, PlainClient.withId("commits"), "");
            client.publish("", queue, PlainClient.withId("returns"), "");

            assertThat(service.awaitParked(1).get(0).error()).contains("must not end its transaction");
            Service.eventually()
                    .untilAsserted(() -> assertThat(service.column("SELECT name FROM effect"))
                            .containsExactly("returns"));
            assertThatThrownBy(() -> kept.get().createStatement()).hasMessageContaining("has ended");
        }
    }

    @Test
    void anExternalHandlerHoldsNoConnectionAndIsRecordedAfterItReturns() throws Exception {
        try (Service service = new Service(Engine.POSTGRES, pool -> pool.setMaximumPoolSize(1))) {
            List<Long> recordedDuringCall = new CopyOnWriteArrayList<>();
            service.start(service.subscription(queue).concurrency(1).onAnyExternal(Codec.text(), delivery -> {
                // This needs the pool's only connection.
                recordedDuringCall.add(service.rows("outbox_inbox"));
                if (delivery.attempt() == 1) {
                    throw new IOException();
                }
            }));
            client.publish("", queue, PlainClient.withId("one"), "");
            Service.eventually().until(() -> service.count("handled") == 1);
            client.publish("", queue, PlainClient.withId("one"), "");

            Service.eventually().until(() -> service.count("duplicate") == 1);
            assertThat(recordedDuringCall).containsExactly(0L, 0L);
        }
    }

    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#DATABASES")
    void theInboxAloneFollowsTheCallersTransaction(Engine engine) throws Exception {
        try (Service service = withEffects(engine);
                Inbox inbox = Inbox.of("webhook", service.store)) {
            List<Boolean> ran = new ArrayList<>();
            for (boolean commit : List.of(false, true, true)) {
                try (Connection transaction = service.begin()) {
                    ran.add(inbox.runOnce(transaction, "id", () -> Service.execute(transaction, EFFECT, "once")));
                    Service.execute(transaction, EFFECT, "beside");
                    if (commit) {
                        transaction.commit();
                    }
                }
            }

            assertThat(ran).containsExactly(true, true, false);
            assertThat(service.column("SELECT name FROM effect")).containsExactlyInAnyOrder("once", "beside", "beside");
            try (Connection bare = service.pool.getConnection()) {
                assertThatThrownBy(() -> inbox.runOnce(bare, "other", () -> {})).hasMessageContaining("auto-commit");
            }
        }
    }

    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#DATABASES")
    void eachInboxIsPurgedByItsOwnRetention(Engine engine) {
        try (Service service = new Service(engine)) {
            Inbox brief = Inbox.of("brief", service.store, ofMillis(1));
            Inbox lasting = Inbox.of("lasting", service.store);
            service.commit(transaction -> {
                for (int n = 0; n < 2100; n++) {
                    (n < 5 ? lasting : brief).runOnce(transaction, "id" + n, () -> {});
                }
            });
            brief.close();
            lasting.close();

            service.start(service.subscription(queue).onAny(Codec.text(), (delivery, transaction) -> {}));
            Service.eventually()
                    .untilAsserted(() -> assertThat(service.column("SELECT subscription FROM outbox_inbox"))
                            .hasSize(5));
            service.commit(transaction ->
                    assertThat(lasting.runOnce(transaction, "id0", () -> {})).isFalse());
        }
    }

    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#DATABASES")
    void transactionsThatAreFrozenWithTheirIdsHoldUpNoOtherMessage(Engine engine) throws Exception {
        try (Service service = new Service(engine);
                Inbox inbox = Inbox.of(queue, service.store);
                Connection frozen = service.begin()) {
            inbox.runOnce(frozen, "a0", () -> {});
            List<String> handled = new CopyOnWriteArrayList<>();
            service.start(service.subscription(queue)
                    .ordered()
                    .concurrency(1)
                    .retryDelays()
                    .onAny(Codec.text(), (delivery, transaction) -> handled.add(delivery.id())));
            for (String id : List.of("a0", "a1", "b0")) {
                client.publish(
                        "",
                        queue,
                        PlainClient.withId(id).headers(Map.of("outbox-ordering-key", id.substring(0, 1))),
                        "");
            }

            Service.eventually().untilAsserted(() -> assertThat(handled).containsExactly("b0"));
            frozen.rollback();
            Service.eventually().untilAsserted(() -> assertThat(handled).containsExactly("b0", "a0", "a1"));
        }
    }

    private static Service withEffects(Engine engine) {
        Service service = new Service(engine);
        service.execute("CREATE TABLE effect (name varchar(50))");
        return service;
    }
}
