package io.rabbitoutbox.systemtests.atomic;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.Envelope;
import io.rabbitoutbox.monitor.Backlog;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import io.rabbitoutbox.topology.Exchange;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** Delays and fixed times, in the outbox table and in the broker's rungs. */
class SchedulingTest {
    @AutoClose
    private final PlainClient client = new PlainClient();

    /** The session is put in a zone that is neither UTC nor the JVM's. */
    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#DATABASES")
    void messagesAreNeverEarlyAndBlockNoKeyWhateverTheTimeZone(Engine engine) throws Exception {
        String zone = engine == Engine.H2
                ? "SET TIME ZONE '-11:00'"
                : engine == Engine.POSTGRES ? "SET TIME ZONE 'Pacific/Chatham'" : "SET time_zone = '-11:00'";
        try (Service service = new Service(engine, pool -> pool.setConnectionInitSql(zone))) {
            String queue = client.queue();
            Map<String, Instant> arrivals = new ConcurrentHashMap<>();
            client.channel.basicConsume(
                    queue,
                    true,
                    (tag, got) -> arrivals.put(new String(got.getBody(), UTF_8), Instant.now()),
                    tag -> {});
            service.start(service.relay());
            AtomicReference<Instant> start = new AtomicReference<>();

            service.commit(connection -> {
                service.outbox.enqueue(
                        connection,
                        Messages.toQueue(queue, "2040").withDeliverAt(Instant.parse("2040-03-25T01:30:00Z")));
                service.outbox.enqueue(
                        connection, Messages.toQueue(queue, "years").withDelay(ofDays(20 * 365)));
                // A delay counts from its enqueue, not from the start of the transaction.
                Thread.sleep(300);
                start.set(Instant.now());
                service.outbox.enqueue(
                        connection,
                        List.of(
                                Messages.toQueue(queue, "delay")
                                        .withDelay(ofMillis(900))
                                        .withTimeToLive(ofMillis(500))
                                        .withOrderingKey("k"),
                                Messages.toQueue(queue, "fixed")
                                        .withDeliverAt(start.get().plusMillis(600)),
                                Messages.toQueue(queue, "past").withDeliverAt(Instant.EPOCH),
                                Messages.toQueue(queue, "now").withOrderingKey("k")));
            });

            Service.eventually()
                    .untilAsserted(() -> assertThat(arrivals).containsOnlyKeys("delay", "fixed", "past", "now"));
            assertThat(arrivals.get("delay"))
                    .isAfter(start.get().plusMillis(900))
                    .isAfter(arrivals.get("now"));
            assertThat(arrivals.get("fixed")).isAfter(start.get().plusMillis(600));
            Service.eventually()
                    .untilAsserted(() -> assertThat(service.monitor.backlog())
                            .extracting(Backlog::pending, Backlog::scheduled)
                            .containsExactly(0L, 2L));
        }
    }

    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#DATABASES")
    void cancelSharesItsTransactionsFateAndHoldsUpNoOtherMessage(Engine engine) throws Exception {
        try (Service service = new Service(engine);
                Connection committing = service.begin();
                Connection undoing = service.begin()) {
            String queue = client.queue();
            List<PlainClient.Got> got = client.listen(queue);
            service.enqueue(Stream.of("gone", "kept", "gone ", "GONE")
                    .map(id -> Messages.toQueue(queue, id).withId(id).withDelay(ofMillis(1)))
                    .toList());
            assertThat(service.outbox.cancel(committing, "gone")).isTrue();
            assertThat(service.outbox.cancel(undoing, "kept")).isTrue();
            assertThat(service.outbox.cancel(undoing, "unknown")).isFalse();

            service.start(service.relay());
            Service.eventually()
                    .untilAsserted(() -> assertThat(PlainClient.texts(got)).containsExactly("gone ", "GONE"));
            committing.commit();
            undoing.rollback();

            service.awaitEmptyOutbox();
            Service.eventually()
                    .untilAsserted(() -> assertThat(PlainClient.texts(got)).containsExactly("gone ", "GONE", "kept"));
            service.commit(connection ->
                    assertThat(service.outbox.cancel(connection, "kept")).isFalse());
        }
    }

    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#DATABASES")
    void aCancelIsFalseIfTheRelaySendsTheMessageBetweenItsSearchAndItsDelete(Engine engine) throws Exception {
        try (Service service = new Service(engine);
                Connection transaction = service.begin()) {
            String queue = client.queue();
            List<PlainClient.Got> got = client.listen(queue);
            service.enqueue(Messages.toQueue(queue, "m").withId("m").withDelay(ofMillis(1)));
            Connection overtaken = beforeDelete(transaction, () -> {
                service.start(service.relay());
                Service.eventually().until(() -> !got.isEmpty());
            });

            boolean cancelled = service.outbox.cancel(overtaken, "m");
            transaction.commit();

            assertThat(PlainClient.texts(got)).containsExactly("m");
            assertThat(cancelled).isFalse();
        }
    }

    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#DATABASES")
    void aCancelThatRacesTheRelayIsTrueExactlyWhenTheMessageIsNeverSent(Engine engine) throws Exception {
        try (Service service = new Service(engine)) {
            String queue = client.queue();
            List<PlainClient.Got> got = client.listen(queue);
            service.start(service.relay());
            Instant due = Instant.now().plusMillis(500);
            service.enqueue(Messages.numbered(
                    200, n -> Messages.toQueue(queue, "m" + n).withId("m" + n).withDeliverAt(due.plusMillis(2L * n))));
            Random random = new Random(7);
            List<String> toCome = new ArrayList<>();
            for (int n = 0; n < 200; n++) {
                String id = "m" + n;
                LockSupport.parkNanos(Duration.between(Instant.now(), due.plusMillis(2L * n + random.nextInt(12) - 3))
                        .toNanos());
                service.commit(connection -> {
                    if (!service.outbox.cancel(connection, id)) {
                        toCome.add(id);
                    }
                });
            }

            service.awaitEmptyOutbox();
            Service.eventually()
                    .untilAsserted(
                            () -> assertThat(PlainClient.texts(got)).containsExactlyInAnyOrderElementsOf(toCome));
        }
    }

    @Test
    void aDeclaredDelayFiresFromTheBrokerWhileTheServiceIsDown() throws Exception {
        Exchange exchange = Exchange.topic(Service.unique("x")).withDelays(ofMillis(1500), ofHours(1));
        List<PlainClient.Got> got;
        Instant start;
        try (Service service = new Service(Engine.H2)) {
            service.start(service.relay().declare(exchange));
            got = client.listen(client.queueBoundTo(exchange.name(), "a.*"));
            start = Instant.now();
            service.enqueue(
                    Messages.to(exchange, "a.b", "long").withDelay(ofHours(1)).withId("long"),
                    Messages.to(exchange, "a.b", "short")
                            .withDelay(ofMillis(1500))
                            .withOrderingKey("k"));
            service.commit(connection ->
                    assertThat(service.outbox.cancel(connection, "long")).isFalse());
            service.awaitEmptyOutbox();
        }

        Service.eventually().until(() -> !got.isEmpty());
        assertThat(Instant.now()).isAfter(start.plusMillis(1500));
        assertThat(PlainClient.texts(got)).containsExactly("short");
        assertThat(got.get(0).envelope())
                .extracting(Envelope::getExchange, Envelope::getRoutingKey)
                .containsExactly(exchange.name(), "a.b");
        assertThat(got.get(0).properties().getHeaders().get("outbox-ordering-key"))
                .hasToString("k");
    }

    @Test
    void aTimeToLiveNeitherShortensADeclaredDelayNorIsLostInIt() throws Exception {
        try (Service service = new Service(Engine.H2)) {
            Exchange exchange = Exchange.fanout(Service.unique("x")).withDelays(ofMillis(800));
            service.start(service.relay().declare(exchange));
            List<PlainClient.Got> got = client.listen(client.queueBoundTo(exchange.name(), ""));
            Instant start = Instant.now();
            service.enqueue(
                    Messages.to(exchange, "", "m").withDelay(ofMillis(800)).withTimeToLive(ofMillis(200)));

            Service.eventually().until(() -> !got.isEmpty());
            assertThat(Instant.now()).isAfter(start.plusMillis(800));
            assertThat(got.get(0).properties().getExpiration()).isEqualTo("200");
        }
    }

    /** The connection, which runs the action when it is asked to prepare a DELETE. */
    private static Connection beforeDelete(Connection connection, Runnable action) {
        return (Connection) Proxy.newProxyInstance(
                Connection.class.getClassLoader(), new Class<?>[] {Connection.class}, (proxy, method, arguments) -> {
                    if (method.getName().equals("prepareStatement")
                            && arguments[0].toString().contains("DELETE")) {
                        action.run();
                    }
                    return method.invoke(connection, arguments);
                });
    }
}
