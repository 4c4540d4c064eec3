package io.rabbitoutbox.systemtests.effectonce;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.subscription.Handler;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** Ordinary handlers that share transactions under a backlog. */
class SharedTransactionTest {
    @AutoClose
    private final PlainClient client = new PlainClient();

    private final String queue = Service.unique("s");
    private final List<String> calls = new CopyOnWriteArrayList<>();

    /** The ids that each transaction's handlers were called for. Each has a connection object of its own. */
    private final Map<Connection, List<String>> transactions = new ConcurrentHashMap<>();

    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#DATABASES")
    void aFailureSpendsOnlyItsOwnAttemptsAndHoldsOnlyItsKey(Engine engine) throws Exception {
        try (Service service = new Service(engine)) {
            List<String> good = Messages.labels("a", 300);
            List<String> behindBad = Messages.labels("b", 3);
            Set<String> retried = ConcurrentHashMap.newKeySet();
            List<String> ids = Stream.of(good.subList(0, 150), List.of("bad", "a7"), behindBad, good.subList(150, 300))
                    .flatMap(List::stream)
                    .toList();

            work(service, ids, (delivery, transaction) -> {
                if (delivery.attempt() > 1) {
                    retried.add(delivery.id());
                }
                if (delivery.id().equals("bad")) {
                    throw new IllegalStateException();
                }
            });

            assertThat(service.awaitParked(1))
                    .extracting(ParkedMessage::attempts)
                    .containsExactly(2);
            awaitEffects(service, good);
            assertThat(retried).containsExactly("bad");
            assertThat(calls.stream().distinct().filter(good::contains)).containsExactlyElementsOf(good);
            assertThat(good).allMatch(id -> Collections.frequency(calls, id) <= 2, "run at most once more");
            assertThat(transactions.values()).anyMatch(shared -> shared.size() > 1);
            assertThat(service.count("duplicate")).isEqualTo(1);
        }
    }

    @Test
    void aLostRaceSpendsNoAttemptAndIsRunAgainAlone() throws Exception {
        try (Service service = new Service(Engine.POSTGRES)) {
            List<String> ids = Messages.labels("a", 200);
            AtomicBoolean raced = new AtomicBoolean();

            work(service, ids, (delivery, transaction) -> {
                if (transactions.get(transaction).size() > 1) {
                    raced.set(true);
                    Service.execute(transaction, "DO $$ BEGIN RAISE SQLSTATE '40P01'; END $$");
                }
            });

            awaitEffects(service, ids);
            assertThat(raced).isTrue();
            assertThat(service.count("retried")).isZero();
            assertThat(ids).allMatch(id -> Collections.frequency(calls, id) <= 2, "run at most once more");
        }
    }

    @Test
    void handlersThatTurnSlowStopSharing() throws Exception {
        try (Service service = new Service(Engine.H2)) {
            List<String> ids = Messages.labels("a", 200);
            AtomicBoolean wasSlow = new AtomicBoolean();

            work(service, ids, (delivery, transaction) -> {
                if (transactions.get(transaction).size() > 1) {
                    wasSlow.set(true);
                    Thread.sleep(ofMillis(600).toMillis());
                }
            });

            awaitEffects(service, ids);
            assertThat(wasSlow).isTrue();
            assertThat(transactions.values()).allMatch(shared -> shared.size() <= 3);
            assertThat(service.count("retried")).isZero();
        }
    }

    /** Fills the queue first, so that there is a backlog. The first letter of an id is its key. */
    private void work(Service service, List<String> ids, Handler<String> handler) throws Exception {
        service.execute("CREATE TABLE effect (id varchar(20))");
        Subscription.Builder subscription = service.subscription(queue)
                .ordered()
                .shareTransactions(true)
                .onAny(Codec.text(), (delivery, transaction) -> {
                    note(delivery.id(), transaction);
                    handler.handle(delivery, transaction);
                });
        service.start(subscription).close();
        for (String id : ids) {
            client.publish(
                    "", queue, PlainClient.withId(id).headers(Map.of("outbox-ordering-key", id.substring(0, 1))), "");
        }
        Service.eventually().until(() -> client.depth(queue) == ids.size());
        service.start(subscription);
    }

    private void note(String id, Connection transaction) throws SQLException {
        calls.add(id);
        transactions
                .computeIfAbsent(transaction, key -> new CopyOnWriteArrayList<>())
                .add(id);
        Service.execute(transaction, "INSERT INTO effect VALUES (?)", id);
    }

    private static void awaitEffects(Service service, List<String> ids) {
        Service.eventually().until(() -> service.count("handled") == ids.size());
        assertThat(service.column("SELECT id FROM effect")).containsExactlyInAnyOrderElementsOf(ids);
    }
}
