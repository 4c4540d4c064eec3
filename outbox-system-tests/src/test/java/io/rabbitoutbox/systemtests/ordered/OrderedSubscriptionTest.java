package io.rabbitoutbox.systemtests.ordered;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.monitor.HeldKey;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.servers.RabbitServer;
import io.rabbitoutbox.servers.Servers;
import io.rabbitoutbox.servers.TcpProxy;
import io.rabbitoutbox.subscription.Delivery;
import io.rabbitoutbox.subscription.Handler;
import io.rabbitoutbox.subscription.PermanentFailure;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import io.rabbitoutbox.topology.WorkQueue;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.function.Supplier;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.FieldSource;

/** Handling in key order, singly and in batches. The table of effects gives the order in which they committed. */
class OrderedSubscriptionTest {
    @AutoClose
    private final PlainClient client = new PlainClient();

    private final String queue = Service.unique("s");

    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#DATABASES")
    void aParkedMessageHoldsItsKeyVisiblyUntilItIsDiscarded(Engine engine) throws Exception {
        try (Service service = withEffects(engine)) {
            service.start(service.subscription(queue)
                    .orderedBy(message -> (String) message.headers().get("customer"))
                    .onAny(Codec.text(), (delivery, transaction) -> {
                        if (delivery.id().equals("bad")) {
                            throw new IOException("out of stock");
                        }
                        record(transaction, delivery.payload());
                    }));
            for (String[] message : new String[][] {
                {"a", "a0"}, {"a", "bad"}, {"a", "a1"}, {"A", "b0"}, {"a ", "b1"}, {"a", "bad"}, {"a", "a2"}
            }) {
                client.publish(
                        "", queue, PlainClient.withId(message[1]).headers(Map.of("customer", message[0])), message[1]);
            }

            long parked = service.awaitParked(1).get(0).id();
            Service.eventually()
                    .untilAsserted(() -> assertThat(service.monitor.heldKeys(10))
                            .extracting(
                                    HeldKey::subscription,
                                    HeldKey::orderingKey,
                                    HeldKey::messageId,
                                    HeldKey::parkedId,
                                    HeldKey::attempts,
                                    HeldKey::waiting)
                            .containsExactly(tuple(queue, "a", "bad", parked, 2, 2L)));
            assertThat(service.monitor.heldKeys(1).get(0).error()).contains("out of stock");
            Service.eventually()
                    .untilAsserted(() -> assertThat(effects(service)).containsExactlyInAnyOrder("a0", "b0", "b1"));

            service.parking.discard(ParkedFilter.all());
            Service.eventually()
                    .untilAsserted(() -> assertThat(effects(service)).endsWith("a1", "a2"));
            Service.eventually().until(() -> service.monitor.heldKeys(1).isEmpty());
        }
    }

    @Test
    void differentKeysRunInParallelAndOneKeyNeverDoes() throws Exception {
        try (Service service = new Service(Engine.H2)) {
            CountDownLatch allKeysRunning = new CountDownLatch(3);
            List<String> started = new CopyOnWriteArrayList<>();
            service.start(service.subscription(queue).ordered().onAny(Codec.text(), (delivery, transaction) -> {
                started.add(delivery.payload());
                allKeysRunning.countDown();
                allKeysRunning.await();
            }));
            service.start(service.relay());
            service.enqueue(
                    Messages.numbered(20, n -> Messages.toQueue(queue, "a" + n).withOrderingKey("a")));
            service.awaitEmptyOutbox();
            service.enqueue(
                    Messages.toQueue(queue, "b").withOrderingKey("b"),
                    Messages.toQueue(queue, "c").withOrderingKey("c"));

            Service.eventually().until(() -> service.count("handled") == 22);
            assertThat(started.subList(0, 3)).containsExactlyInAnyOrder("a0", "b", "c");
        }
    }

    @ParameterizedTest
    @CsvSource({"H2, false", "POSTGRES, false", "MARIADB, false", "H2, true", "POSTGRES, true", "MYSQL, true"})
    void orderHoldsAcrossInstancesThroughFailuresLostChannelsAndHandovers(Engine engine, boolean batches)
            throws Exception {
        int keys = 6;
        int perKey = 120;
        RabbitServer broker = Servers.rabbit();
        try (TcpProxy proxy = TcpProxy.to(broker.host(), broker.port());
                Service service = withEffects(engine)) {
            Set<String> parkedOnce = ConcurrentHashMap.newKeySet();
            Handler<String> flaky = (delivery, transaction) -> {
                int roll = Math.floorMod(delivery.payload().hashCode() * 31, 97);
                record(transaction, delivery.payload());
                if (roll < 3 && delivery.attempt() == 1) {
                    throw new IOException();
                } else if (roll == 3 && !parkedOnce.contains(delivery.id())) {
                    throw new PermanentFailure("until it is replayed");
                }
            };
            Supplier<Subscription> instance = () -> {
                Service twin = service.twin(Rabbit.of(broker.uriVia(proxy.port())), pool -> {});
                Subscription.Builder builder =
                        twin.subscription(queue).ordered().prefetch(25);
                return twin.start(
                        batches
                                ? builder.onAnyBatch(Codec.text(), (all, transaction) -> {
                                    for (Delivery<String> delivery : all) {
                                        flaky.handle(delivery, transaction);
                                    }
                                })
                                : builder.onAny(Codec.text(), flaky));
            };
            Deque<Subscription> instances = new ArrayDeque<>(List.of(instance.get(), instance.get()));
            service.start(service.relay());
            Runnable operator = () -> service.parked().forEach(parked -> {
                parkedOnce.add(parked.messageId());
                service.parking.replay(ParkedFilter.ids(parked.id()));
            });

            for (int part = 0; part < 6; part++) {
                int first = part * perKey / 6;
                long before = service.rows("effect");
                service.enqueue(Messages.numbered(
                        keys * perKey / 6,
                        n -> Messages.toQueue(queue, n % keys + ":" + (first + n / keys))
                                .withOrderingKey("k" + n % keys)));
                Service.eventually().pollInterval(ofMillis(2)).until(() -> {
                    operator.run();
                    return service.rows("effect") > before;
                });
                if (part % 3 == 2) {
                    instances.removeFirst().close();
                    instances.add(instance.get());
                } else {
                    proxy.cut();
                }
            }
            Service.eventually().until(() -> {
                operator.run();
                return service.rows("effect") >= (long) keys * perKey;
            });

            List<String> effects = effects(service);
            assertThat(effects).hasSize(keys * perKey);
            assertThat(parkedOnce).isNotEmpty();
            for (int key = 0; key < keys; key++) {
                assertThat(Messages.firstArrivals(effects, key + ":")).isEqualTo(Messages.labels(key + ":", perKey));
            }
        }
    }

    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#DATABASES")
    void aFailingBatchIsSplitUntilTheBadMessageClimbsTheLadderAlone(Engine engine) throws Exception {
        try (Service service = withEffects(engine)) {
            service.start(service.relay().declare(WorkQueue.quorum(queue)));
            service.enqueue(Messages.numbered(
                    300, n -> Messages.toQueue(queue, "m" + n / 2).withId("m" + n / 2)));
            service.awaitEmptyOutbox();
            List<Integer> sizes = new CopyOnWriteArrayList<>();
            Set<String> retried = ConcurrentHashMap.newKeySet();

            service.start(service.subscription(queue)
                    .concurrency(1)
                    .batchSize(40)
                    .onAnyBatch(Codec.text(), (all, transaction) -> {
                        sizes.add(all.size());
                        // Lets the next batch fill up.
                        Thread.sleep(sizes.size() == 1 ? 300 : 0);
                        for (Delivery<String> delivery : all) {
                            if (delivery.attempt() > 1) {
                                retried.add(delivery.id());
                            }
                            record(transaction, delivery.payload());
                            if (delivery.id().equals("m77")) {
                                throw new IOException();
                            }
                        }
                    }));

            assertThat(service.awaitParked(1).get(0))
                    .extracting(ParkedMessage::messageId, ParkedMessage::attempts)
                    .containsExactly("m77", 2);
            Service.eventually().until(() -> service.count("handled") == 149);
            assertThat(effects(service)).hasSize(149).doesNotHaveDuplicates().doesNotContain("m77");
            assertThat(retried).containsExactly("m77");
            assertThat(Collections.max(sizes)).isBetween(10, 40);
        }
    }

    private static Service withEffects(Engine engine) {
        Service service = new Service(engine);
        String serial = engine == Engine.H2 || engine == Engine.POSTGRES
                ? "GENERATED BY DEFAULT AS IDENTITY"
                : "AUTO_INCREMENT";
        service.execute("CREATE TABLE effect (n bigint " + serial + " PRIMARY KEY, name varchar(50))");
        return service;
    }

    private static void record(Connection transaction, String name) throws SQLException {
        Service.execute(transaction, "INSERT INTO effect (name) VALUES (?)", name);
    }

    private static List<String> effects(Service service) {
        return service.column("SELECT name FROM effect ORDER BY n");
    }
}
