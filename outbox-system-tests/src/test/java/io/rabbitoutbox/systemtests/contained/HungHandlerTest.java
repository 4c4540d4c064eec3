package io.rabbitoutbox.systemtests.contained;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.subscription.Inbox;
import io.rabbitoutbox.subscription.PermanentFailure;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Logs;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import io.rabbitoutbox.topology.WorkQueue;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What health and the log say of handlers that do not end, and the time limit that ends them. */
class HungHandlerTest {
    private static final Duration THRESHOLD = ofSeconds(1);

    @AutoClose
    private final PlainClient client = new PlainClient();

    private final String queue = Service.unique("s");
    private final Semaphore wake = new Semaphore(0);

    @AfterEach
    void wakeAll() {
        wake.release(1000);
    }

    @Test
    void aHungHandlerIsNamedWithItsStackButHealthIsDownOnlyWhileDueMessagesCannotMove() throws Exception {
        try (Service service = new Service(Engine.H2);
                Logs logs = Logs.capture()) {
            Subscription subscription = service.start(hanging(service).concurrency(2));

            publish("hung1", "other");
            Service.eventually()
                    .until(() -> service.count("handled") == 1
                            && !subscription.health().warnings().isEmpty());
            assertThat(subscription.health().warnings())
                    .singleElement()
                    .asString()
                    .contains("hung1", "attempt 1", "hangIgnoringInterrupts");
            Service.eventually()
                    .untilAsserted(() -> assertThat(logs.about("'" + queue + "': The handler of"))
                            .singleElement()
                            .asString()
                            .contains("hung1", "hangIgnoringInterrupts"));

            publish("hung2");
            Service.eventually().until(() -> subscription.health().warnings().size() == 2);
            assertThat(subscription.health().problems()).isEmpty();

            publish("due");
            awaitStall(subscription);
            wakeAll();
            Service.eventually()
                    .until(() -> service.count("handled") == 4
                            && subscription.health().toString().equals("up"));
        }
    }

    @Test
    void whatIsParkedHeldOrWaitsForARetryOrForItsKeyIsNotDueUntilItFillsThePrefetch() throws Exception {
        try (Service service = new Service(Engine.H2)) {
            Subscription subscription =
                    service.start(hanging(service).ordered().prefetch(3).retryDelays(ofHours(1)));

            publish("parked", "p-held", "retried", "r-held");
            Service.eventually().until(() -> service.rows("outbox_held_message") == 3 && service.count("parked") == 1);
            publish("hung", "h-follower");
            Service.eventually().until(() -> !subscription.health().warnings().isEmpty());
            assertThat(subscription.health().problems()).isEmpty();

            publish("h-last that fits", "due");
            awaitStall(subscription);
            wakeAll();
        }
    }

    /** The lock waits for a slow handler, as a migration's would, and all claims wait behind it. */
    @Test
    void healthNamesALockOnTheInbox() throws Exception {
        try (Service service = new Service(Engine.POSTGRES);
                Connection migration = service.begin()) {
            Subscription subscription = service.start(hanging(service));
            publish("hung");
            Service.eventually().until(wake::hasQueuedThreads);
            FutureTask<Boolean> lock = new FutureTask<>(() -> {
                Service.execute(migration, "LOCK TABLE outbox_inbox");
                migration.rollback();
                return true;
            });
            new Thread(lock).start();
            try {
                Service.eventually()
                        .until(() -> service.rows(
                                        "pg_locks WHERE NOT granted AND relation = CAST('outbox_inbox' AS regclass)"
                                                + " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())")
                                == 1);
                publish("due");

                Service.eventually()
                        .untilAsserted(() ->
                                assertThat(subscription.health().toString()).contains("down", "inbox table locked"));
            } finally {
                wakeAll();
            }
            lock.get();
            Service.eventually().until(() -> subscription.health().isUp());
        }
    }

    @Test
    void anIdThatAnotherInstanceKeepsLockedIsOnlyAWarningUntilSuchMessagesFillThePrefetch() throws Exception {
        try (Service service = new Service(Engine.POSTGRES);
                Inbox inbox = Inbox.of(queue, service.store);
                Connection other = service.begin()) {
            inbox.runOnce(other, "a", () -> {});
            inbox.runOnce(other, "b", () -> {});
            Subscription subscription = service.start(hanging(service).prefetch(2));

            publish("a");
            Service.eventually().until(() -> !subscription.health().toString().equals("up"));
            assertThat(subscription.health().toString()).startsWith("up").contains("an id locked", "attempt 1");

            publish("b");
            Service.eventually()
                    .untilAsserted(
                            () -> assertThat(subscription.health().toString()).contains("down", "fill the prefetch"));
            assertThat(service.rows("outbox_inbox")).isZero();
            other.rollback();
        }
    }

    @Test
    void noHandlerStartsAndHealthStaysDownWhileAHundredRunPastTheirLimit() throws Exception {
        AtomicInteger started = new AtomicInteger();
        try (Service service = new Service(Engine.H2)) {
            Subscription subscription = service.start(service.subscription(queue)
                    .queue(WorkQueue.classic(queue))
                    .concurrency(1)
                    .retryDelays()
                    .handlerTimeout(ofMillis(5))
                    .onAnyExternal(Codec.text(), delivery -> {
                        started.incrementAndGet();
                        hangIgnoringInterrupts();
                    }));
            publish(Messages.labels("m", 101).toArray(String[]::new));

            Service.eventually().until(() -> service.count("parked") == 100);
            Service.eventually()
                    .during(ofMillis(800))
                    .untilAsserted(
                            () -> assertThat(subscription.health().toString()).contains("down", "100 that are past"));
            assertThat(started).hasValue(100);
            wakeAll();
            Service.eventually()
                    .until(() -> started.get() == 101 && subscription.health().isUp());
        }
    }

    @Test
    void healthNamesThePoolWhenEachHandlerWaitsForASecondConnection() throws Exception {
        CountDownLatch bothHaveOne = new CountDownLatch(2);
        try (Service service = new Service(Engine.H2, pool -> {
            pool.setMaximumPoolSize(2);
            pool.setConnectionTimeout(Service.TIMEOUT.toMillis());
        })) {
            Subscription subscription = service.start(
                    service.subscription(queue).concurrency(2).onAny(Codec.text(), (delivery, transaction) -> {
                        bothHaveOne.countDown();
                        bothHaveOne.await();
                        service.pool.getConnection().close();
                    }));
            publish("a", "b");

            Service.eventually()
                    .untilAsserted(() -> assertThat(subscription.health().problems())
                            .singleElement()
                            .asString()
                            .contains("connection pool", "wait for a second"));
            service.pool.getHikariConfigMXBean().setMaximumPoolSize(5);
            service.pool.getConnection().close();
            Service.eventually()
                    .until(() -> service.count("handled") == 2
                            && subscription.health().isUp());
        }
    }

    /** The pool has one connection, the subscription one worker, and the statement keeps its locks until it is ended. */
    @ParameterizedTest
    @CsvSource({"H2, false", "POSTGRES, false", "MARIADB, true", "MYSQL, true"})
    void theTimeLimitRollsBackFreesTheWorkerKeepsTheOrderAndVoidsWhatTheHandlerDoesLater(Engine engine, boolean managed)
            throws Exception {
        CountDownLatch lateEnds = new CountDownLatch(2);
        try (Service service = new Service(engine, pool -> pool.setMaximumPoolSize(1));
                Logs logs = Logs.capture();
                Connection rival = service.database.connect()) {
            service.execute("CREATE TABLE effect (n serial PRIMARY KEY, name varchar(50))"
                    .replace("serial", engine == Engine.H2 ? "bigint AUTO_INCREMENT" : "serial"));
            service.execute("CREATE TABLE latch (n int PRIMARY KEY)");
            service.execute("INSERT INTO latch VALUES (0)");
            rival.setAutoCommit(false);
            Service.execute(rival, "DELETE FROM latch");
            JdbcStore store = managed ? service.storeWithManagedTransactions() : service.store;
            service.start(Subscription.builder(queue, store, service.rabbit)
                    .ordered()
                    .concurrency(1)
                    .handlerTimeout(ofSeconds(1))
                    .retryDelays(Collections.nCopies(9, ofMillis(50)).toArray(Duration[]::new))
                    .onAny(Codec.text(), (delivery, guarded) -> {
                        Connection transaction = managed ? guarded.unwrap(Connection.class) : guarded;
                        if (!delivery.id().equals("k1") || delivery.attempt() > 2) {
                            Service.execute(transaction, "INSERT INTO effect (name) VALUES (?)", delivery.id());
                        } else {
                            try {
                                Service.execute(transaction, "INSERT INTO effect (name) VALUES ('void')");
                                if (delivery.attempt() == 2) {
                                    Service.execute(
                                            transaction,
                                            engine == Engine.MARIADB || engine == Engine.MYSQL
                                                    ? "SET innodb_lock_wait_timeout = 600"
                                                    : "SELECT 1");
                                    Service.execute(transaction, "DELETE FROM latch");
                                }
                            } catch (SQLException e) {
                                // A careless handler goes on.
                            }
                            hangIgnoringInterrupts();
                            lateEnds.countDown();
                        }
                    }));
            publish("k1", "k2");

            Service.eventually().until(() -> service.count("handled") == 2);
            wakeAll();
            lateEnds.await();
            publish("k3");
            Service.eventually().until(() -> service.count("handled") == 3);
            assertThat(service.column("SELECT name FROM effect ORDER BY n")).containsExactly("k1", "k2", "k3");
            assertThat(service.count("retried")).isGreaterThanOrEqualTo(2);
            assertThat(logs.about(queue)).noneMatch(entry -> entry.contains("The database failed"));
        }
    }

    @Test
    void anExternalHandlerIsInterruptedAtTheLimitAndInTheEndParkedWithItsStack() throws Exception {
        CountDownLatch interrupted = new CountDownLatch(2);
        try (Service service = new Service(Engine.H2)) {
            service.start(service.subscription(queue)
                    .handlerTimeout(ofMillis(300))
                    .onAnyExternal(Codec.text(), delivery -> {
                        try {
                            wake.acquire();
                        } catch (InterruptedException e) {
                            interrupted.countDown();
                        }
                    }));
            publish("hung");

            ParkedMessage parked = service.awaitParked(1).get(0);
            assertThat(parked.attempts()).isEqualTo(2);
            assertThat(parked.error()).contains("TimeoutException", "time limit of 300ms", "\tat ");
            interrupted.await();
            assertThat(service.rows("outbox_inbox")).isZero();
        }
    }

    private Subscription.Builder hanging(Service service) {
        return service.subscription(queue).stallThreshold(THRESHOLD).onAny(Codec.text(), (delivery, transaction) -> {
            if (delivery.id().startsWith("hung")) {
                hangIgnoringInterrupts();
            } else if (delivery.id().equals("parked")) {
                throw new PermanentFailure("");
            } else if (delivery.id().equals("retried")) {
                throw new IOException();
            }
        });
    }

    private void hangIgnoringInterrupts() {
        wake.acquireUninterruptibly();
    }

    private static void awaitStall(Subscription subscription) {
        Service.eventually()
                .untilAsserted(() -> assertThat(subscription.health().problems())
                        .singleElement()
                        .asString()
                        .contains("Messages are due", "hung", "hangIgnoringInterrupts"));
    }

    /** The first letter of an id is its key. */
    private void publish(String... ids) throws Exception {
        for (String id : ids) {
            client.publish(
                    "", queue, PlainClient.withId(id).headers(Map.of("outbox-ordering-key", id.substring(0, 1))), "");
        }
    }
}
