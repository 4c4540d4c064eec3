package io.rabbitoutbox.systemtests.effectonce;

import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import java.io.IOException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Each message of a backlog fares as it would alone, whatever happened to the one before it. */
class BacklogHandlingTest {
    private static final int MESSAGES = 100;
    private static final List<Integer> ALL =
            IntStream.range(0, MESSAGES).boxed().toList();

    @AutoClose
    private final PlainClient client = new PlainClient();

    private final String queue = Service.unique("s");
    private final List<Integer> calls = new CopyOnWriteArrayList<>();

    private interface Numbered {
        void handle(int number, Connection transaction) throws Exception;
    }

    @ParameterizedTest
    @EnumSource(names = {"H2", "POSTGRES", "MARIADB"})
    void aFailureRollsBackOnlyItsOwnMessage(Engine engine) throws Exception {
        try (Service service = new Service(engine)) {
            service.execute("CREATE TABLE effect (n integer PRIMARY KEY)");

            handleBacklog(service, service.subscription(queue), (number, transaction) -> {
                Service.execute(transaction, "INSERT INTO effect VALUES (?)", number);
                if (number % 10 == 5) {
                    throw new IOException();
                }
            });

            assertThat(service.awaitParked(MESSAGES / 10))
                    .allMatch(parked -> parked.messageId().endsWith("5"));
            awaitHandled(service, MESSAGES - MESSAGES / 10);
            assertThat(service.rows("effect WHERE MOD(n, 10) <> 5"))
                    .isEqualTo(service.rows("effect"))
                    .isEqualTo(service.count("handled"));
            assertThat(calls).isEqualTo(ALL);
        }
    }

    @ParameterizedTest
    @CsvSource({"extended, never", "simple, never", "extended, always"})
    void aRefusedCommitIsChargedToItsMessageAndNotToTheNext(String protocol, String autosave) throws Exception {
        try (Service service = new Service(Engine.POSTGRES, pool -> {
            pool.addDataSourceProperty("preferQueryMode", protocol);
            pool.addDataSourceProperty("autosave", autosave);
            pool.addDataSourceProperty("cleanupSavepoints", "true");
        })) {
            service.execute("CREATE TABLE effect (n integer UNIQUE DEFERRABLE INITIALLY DEFERRED)");

            handleBacklog(
                    service,
                    service.subscription(queue),
                    (number, transaction) -> Service.execute(
                            transaction, "INSERT INTO effect VALUES (?)", number % 10 == 5 ? 0 : number));

            assertThat(service.awaitParked(MESSAGES / 10))
                    .allMatch(parked ->
                            parked.messageId().endsWith("5") && parked.error().contains("effect_n_key"));
            awaitHandled(service, MESSAGES - MESSAGES / 10);
            assertThat(service.rows("effect")).isEqualTo(service.count("handled"));
            assertThat(calls).isEqualTo(ALL);
        }
    }

    @Test
    void aClaimThatMustWaitNeitherRepeatsNorHoldsUpTheOthers() throws Exception {
        try (Service service = new Service(Engine.POSTGRES);
                Connection rival = service.begin()) {
            Service.execute(
                    rival,
                    "INSERT INTO outbox_inbox (expires_at, subscription, message_id) VALUES (now(), ?, '50')",
                    queue);

            handleBacklog(service, service.subscription(queue), (number, transaction) -> {});
            awaitHandled(service, MESSAGES - 1);
            rival.rollback();

            awaitHandled(service, MESSAGES);
            assertThat(calls).containsExactlyInAnyOrderElementsOf(ALL);
        }
    }

    @Test
    void aHandlerSeesThePoolsSettingsWhateverCameBefore() throws Exception {
        Set<String> seen = ConcurrentHashMap.newKeySet();
        try (Service service =
                new Service(Engine.POSTGRES, pool -> pool.setConnectionInitSql("SET lock_timeout = '7s'"))) {
            handleBacklog(service, service.subscription(queue), (number, transaction) -> {
                try (Statement statement = transaction.createStatement();
                        ResultSet row = statement.executeQuery("SHOW lock_timeout")) {
                    row.next();
                    seen.add(row.getString(1));
                }
                if (number % 10 == 5) {
                    transaction.setNetworkTimeout(Runnable::run, 1234);
                } else {
                    seen.add(String.valueOf(transaction.getNetworkTimeout()));
                }
            });

            awaitHandled(service, MESSAGES);
            assertThat(seen).containsExactlyInAnyOrder("7s", "600000");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRES", "MARIADB"})
    void oneKeyKeepsItsOrderAndStopsAtAFailure(Engine engine) throws Exception {
        try (Service service = new Service(engine)) {
            handleBacklog(service, service.subscription(queue).ordered(), (number, transaction) -> {
                if (number == 80) {
                    throw new IOException();
                }
            });

            service.awaitParked(1);
            Service.eventually().until(() -> service.monitor.backlog().held() == 19);
            assertThat(calls).isEqualTo(ALL.subList(0, 81));
        }
    }

    @Test
    void aStuckHandlerHoldsUpNeitherTheMessageBeforeItNorThoseBehind() throws Exception {
        CountDownLatch stuck = new CountDownLatch(1);
        try (Service service = new Service(Engine.POSTGRES)) {
            handleBacklog(service, service.subscription(queue), 2, (number, transaction) -> {
                if (number == 50) {
                    stuck.await();
                }
            });

            awaitHandled(service, MESSAGES - 1);
            stuck.countDown();
            awaitHandled(service, MESSAGES);
        }
    }

    @Test
    void aHandlerThatClosesItsSubscriptionDoesNotWaitForItself() throws Exception {
        try (Service service = new Service(Engine.H2)) {
            CompletableFuture<Subscription> own = new CompletableFuture<>();
            own.complete(service.start(service.subscription(queue)
                    .closeTimeout(Duration.ofMinutes(1))
                    .onAny(Codec.text(), (delivery, transaction) -> own.get().close())));

            client.publish("", queue, PlainClient.withId("stop"), "");

            awaitHandled(service, 1);
        }
    }

    private void handleBacklog(Service service, Subscription.Builder subscription, Numbered handler) throws Exception {
        handleBacklog(service, subscription, 1, handler);
    }

    /** No handler goes on until every message has left the queue, so that the rest wait behind it. */
    private void handleBacklog(Service service, Subscription.Builder subscription, int concurrency, Numbered handler)
            throws Exception {
        CountDownLatch delivered = new CountDownLatch(1);
        service.start(subscription
                .concurrency(concurrency)
                .retryDelays()
                .onAny(Codec.text(), (delivery, transaction) -> {
                    delivered.await();
                    int number = Integer.parseInt(delivery.id());
                    calls.add(number);
                    handler.handle(number, transaction);
                }));
        service.enqueue(Messages.numbered(
                MESSAGES,
                number -> Messages.toQueue(queue, "")
                        .withId(String.valueOf(number))
                        .withOrderingKey("key")));
        service.start(service.relay());
        service.awaitEmptyOutbox();
        Service.eventually().until(() -> client.depth(queue) == 0);
        delivered.countDown();
    }

    private static void awaitHandled(Service service, int messages) {
        Service.eventually()
                .untilAsserted(() -> assertThat(service.count("handled")).isEqualTo(messages));
        assertThat(service.count("duplicate")).isZero();
    }
}
