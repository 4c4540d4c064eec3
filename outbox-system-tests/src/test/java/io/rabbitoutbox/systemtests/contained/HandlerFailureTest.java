package io.rabbitoutbox.systemtests.contained;

import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.subscription.PermanentFailure;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Logs;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which failures spend an attempt, and what the log says of them. */
class HandlerFailureTest {
    @AutoClose
    private final PlainClient client = new PlainClient();

    private final String queue = Service.unique("s");
    private final List<String> calls = new CopyOnWriteArrayList<>();

    @ParameterizedTest
    @CsvSource({"H2, false", "POSTGRES, false", "POSTGRES, true", "MARIADB, true", "MYSQL, true"})
    void aFailureOfAnotherDatabaseEarnsNoFreeRerun(Engine engine, boolean managed) throws Exception {
        Map<String, Exception> failures = Map.of(
                "refused", new SQLException("", "08001"),
                "shutdown", new SQLException("", "57P01"),
                "read-only", new SQLException("", "25006"),
                "deadlock", new SQLException("", "40001", 1213),
                "lock wait", new SQLException("", "HY000", 1205),
                "permanent", new PermanentFailure("", new SQLException("", "08001")));
        try (Service service = new Service(engine)) {
            service.start(subscription(service, managed).onAny(Codec.text(), (delivery, transaction) -> {
                calls.add(delivery.id());
                throw failures.get(delivery.id());
            }));
            publish(failures.keySet());

            service.awaitParked(failures.size());
            assertThat(calls).containsExactlyInAnyOrderElementsOf(failures.keySet());
        }
    }

    @ParameterizedTest
    @CsvSource({"H2", "POSTGRES", "MARIADB", "MYSQL"})
    void aFailureOfOurOwnTransactionIsRerunEvenIfAFrameworkHidesTheStatement(Engine engine) throws Exception {
        try (Service service = new Service(engine)) {
            service.execute("CREATE TABLE latch (id int PRIMARY KEY, n int)");
            service.execute("INSERT INTO latch VALUES (0, 0), (1, 0), (2, 0)");
            CountDownLatch bothLocked = new CountDownLatch(2);
            service.start(subscription(service, true).onAny(Codec.text(), (delivery, guarded) -> {
                Connection transaction = guarded.unwrap(Connection.class);
                calls.add(delivery.id());
                int row = Integer.parseInt(delivery.id());
                if (row < 2) {
                    Service.execute(transaction, "UPDATE latch SET n = 1 WHERE id = ?", row);
                    bothLocked.countDown();
                    bothLocked.await();
                    Service.execute(transaction, "UPDATE latch SET n = 1 WHERE id = ?", 1 - row);
                } else if (row == 2) {
                    if (engine == Engine.MYSQL) {
                        Service.execute(transaction, "SET innodb_lock_wait_timeout = 1");
                    }
                    Service.execute(
                            transaction,
                            "SELECT n FROM latch WHERE id = 2 FOR UPDATE" + (engine == Engine.MYSQL ? "" : " NOWAIT"));
                } else if (Collections.frequency(calls, "3") == 1 && engine != Engine.H2) {
                    Service.execute(
                            transaction,
                            engine == Engine.POSTGRES
                                    ? "SELECT pg_terminate_backend(pg_backend_pid())"
                                    : "KILL CONNECTION_ID()");
                    Service.execute(transaction, "SELECT 1");
                }
            }));
            try (Connection rival = service.begin()) {
                Service.execute(rival, "UPDATE latch SET n = 1 WHERE id = 2");
                publish(List.of("0", "1", "2", "3"));
                Service.eventually().until(() -> Collections.frequency(calls, "2") > 1);
            }

            Service.eventually().until(() -> service.count("handled") + service.count("parked") == 4);
            assertThat(service.parked()).extracting(ParkedMessage::error).isEmpty();
            assertThat(calls).hasSizeGreaterThan(4);
        }
    }

    @Test
    void whateverAnExtractorThrowsParksThatMessageAlone() throws Exception {
        try (Service service = new Service(Engine.H2)) {
            service.start(service.subscription(queue)
                    .idFrom(message -> failOn(message.id(), "id"))
                    .orderedBy(message -> failOn(message.id(), "key"))
                    .onAny(Codec.text(), (delivery, transaction) -> calls.add(delivery.id())));
            publish(List.of("id checked", "id error", "key checked", "key error", "good"));

            assertThat(service.awaitParked(4))
                    .allMatch(parked -> parked.error().contains("extractor failed"))
                    .extracting(ParkedMessage::cause)
                    .containsExactlyInAnyOrder(
                            ParkCause.NO_ID, ParkCause.NO_ID, ParkCause.UNDECODABLE, ParkCause.UNDECODABLE);
            Service.eventually().untilAsserted(() -> assertThat(calls).containsExactly("good"));
        }
    }

    @Test
    void eachDistinctFailureIsLoggedWithItsIdAndAttemptAndRepeatsAreSampled() throws Exception {
        String secret = Service.unique("secret");
        try (Service service = new Service(Engine.H2);
                Logs logs = Logs.capture()) {
            service.start(subscription(service, false).concurrency(1).onAny(Codec.text(), (delivery, transaction) -> {
                if (delivery.id().equals("rare")) {
                    throw new IllegalStateException(secret);
                }
                throw new IllegalStateException(secret + delivery.id());
            }));
            publish(Messages.labels("common", 30));
            publish(List.of("rare"));
            service.awaitParked(31);

            assertThat(logs.about("Subscription '" + queue + "': attempt 1 at "))
                    .hasSizeLessThan(10)
                    .anyMatch(entry -> entry.contains("common0") && entry.contains("IllegalStateException"))
                    .anyMatch(entry -> entry.contains("rare") && entry.contains("IllegalStateException"));
            assertThat(logs.about(secret)).isEmpty();
        }
    }

    @Test
    void oneSettingAddsTheExceptionsTextAndAFailureOfOnlyAWholeBatchIsLoggedToo() throws Exception {
        String text = Service.unique("text");
        CountDownLatch delivered = new CountDownLatch(1);
        try (Service service = new Service(Engine.H2);
                Logs logs = Logs.capture()) {
            service.start(subscription(service, false)
                    .concurrency(1)
                    .logExceptionText(true)
                    .onAnyBatch(Codec.text(), (deliveries, transaction) -> {
                        delivered.await();
                        if (deliveries.size() > 1) {
                            throw new IllegalStateException(new IOException(text));
                        }
                    }));
            publish(Messages.labels("m", 10));
            Service.eventually().until(() -> client.depth(queue) == 0);
            delivered.countDown();

            Service.eventually()
                    .untilAsserted(() -> assertThat(logs.about(text)).anyMatch(entry -> entry.contains("a batch of")));
            Service.eventually().until(() -> service.count("handled") == 10);
        }
    }

    private static String failOn(String id, String kind) {
        if (id.startsWith(kind)) {
            HandlerFailureTest.<RuntimeException>throwUndeclared(
                    id.endsWith("error") ? new AssertionError() : new IOException());
        }
        return id;
    }

    /** Kotlin has no checked exceptions. */
    @SuppressWarnings("unchecked")
    private static <E extends Throwable> void throwUndeclared(Throwable failure) throws E {
        throw (E) failure;
    }

    private Subscription.Builder subscription(Service service, boolean managed) {
        JdbcStore store = managed ? service.storeWithManagedTransactions() : service.store;
        return Subscription.builder(queue, store, service.rabbit).retryDelays();
    }

    private void publish(Collection<String> ids) throws Exception {
        for (String id : ids) {
            client.publish("", queue, PlainClient.withId(id), "");
        }
    }
}
