package io.rabbitoutbox.systemtests.bounded;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.rabbitmq.client.AMQP;
import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.Outbox;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import io.rabbitoutbox.systemtests.support.Watched;
import io.rabbitoutbox.topology.WorkQueue;
import java.io.IOException;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Messages of several megabytes. */
class LargeMessageTest {
    @AutoClose
    private final PlainClient client = new PlainClient();

    private final String queue = Service.unique("s");

    @Test
    void aBacklogLargerThanTheHeapFlowsThroughRelaySubscriptionsAndParkingPastRowsThatAreTooLarge() {
        try (Service service = new Service(Engine.POSTGRES)) {
            String insert = "INSERT INTO outbox_message (exchange, routing_key, payload, headers) VALUES ('', 'q', ";
            service.execute(insert + "'', '{\"h\": [' || repeat('{\"\":0},', 140000) || '0]}')");
            service.execute(insert + "'', '{\"h\": [' || repeat('[],', 2000000) || '0]}')");
            service.execute(insert + "'', '{\"h\": ' || repeat('[', 50000))");
            service.execute(insert + "CAST(repeat('x', 70000000) AS bytea), NULL)");

            SmallHeap.run(SmallHeapService.class, service);

            assertThat(service.rows("outbox_inbox")).isEqualTo(2L * SmallHeapService.MESSAGES);
            assertThat(service.parked())
                    .extracting(parked -> parked.error().substring(0, 18))
                    .containsExactlyInAnyOrder(
                            "headers holds more", "headers holds more", "headers is not val", "the row is 7000000");
        }
    }

    /** The first half is small enough to come with the relay's reads, and some of those wait behind their keys. */
    @Test
    void aRelaysRowsWithManySmallHeadersFitASmallHeap() throws Exception {
        int rows = Math.min(10_000, Integer.getInteger("backlog", 3000));
        String object = "{\"a\":{\"b\":\"c\"}},";
        try (Service service = new Service(Engine.POSTGRES)) {
            service.execute(
                    "INSERT INTO outbox_message (exchange, routing_key, ordering_key, payload, headers)"
                            + " SELECT '', ?, CASE WHEN MOD(n, 4) = 0 THEN 'k' || MOD(n, 100) END,"
                            + " CAST(repeat('x', CASE WHEN n > ? THEN 300 ELSE 0 END) AS bytea), ?"
                            + " FROM generate_series(1, ?) n",
                    client.queue(queue, Map.of("x-max-length", 0)),
                    rows / 2,
                    "{\"h\":[" + object.repeat(240) + "0]}",
                    rows);

            SmallHeap.run(SmallHeapRelay.class, service);

            assertThat(service.rows("outbox_message") + service.rows("outbox_parked"))
                    .isZero();
        }
    }

    @Test
    void manySubscriptionsAndLargeHeadersShareOneSmallHeap() {
        try (Service service = new Service(Engine.POSTGRES)) {
            SmallHeap.run(SlowSubscriptions.class, service);

            assertThat(service.rows("outbox_inbox")).isEqualTo(SlowSubscriptions.HANDLED);
            assertThat(service.parked()).isEmpty();
        }
    }

    /** Both drivers write a zero byte as two, and a server with no SQL mode would cut a value without an error. */
    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "MYSQL"})
    void aPayloadThatEscapingWouldPushOverThePacketLimitIsEnqueuedHeldAndParkedWhole(Engine engine) {
        byte[] payload = new byte[16 << 20];
        IntStream.range(0, 4096).forEach(n -> payload[n * 4095] = (byte) n);
        try (Service service = new Service(engine, pool -> pool.setConnectionInitSql("SET sql_mode = ''"))) {
            service.start(service.subscription(queue)
                    .queue(WorkQueue.classic(queue))
                    .ordered()
                    .onAny(Codec.bytes(), (delivery, transaction) -> {
                        throw new IOException();
                    }));
            service.start(service.relay());

            service.enqueue(
                    Messages.toQueue("nowhere", ""),
                    Message.to("", queue, payload).withOrderingKey("k"));

            ParkedMessage parked = service.awaitParked(1).get(0);
            assertThat(parked.attempts()).isEqualTo(2);
            assertThat(Arrays.mismatch(
                            service.parking.message(parked.id()).orElseThrow().payload(), payload))
                    .isEqualTo(-1);
        }
    }

    @Test
    void aPayloadThatTheServerCannotHoldIsRefusedByNameAndLeavesTheTransactionUsable() {
        try (Service service = new Service(Engine.MARIADB)) {
            Outbox generous = Outbox.of(
                    JdbcStore.builder(service.pool).maxPayloadBytes(512 << 20).build());
            int limit = Integer.parseInt(
                    service.column("SELECT @@max_allowed_packet").get(0));

            service.commit(transaction -> {
                generous.enqueue(transaction, Messages.toQueue(queue, ""));
                assertThatThrownBy(() -> generous.enqueue(transaction, Message.to("", queue, new byte[limit + 1])))
                        .hasMessageContaining("max_allowed_packet");
            });

            assertThat(service.rows("outbox_message")).isOne();
        }
    }

    /** RabbitMQ 4 delivers nothing larger than MariaDB takes by default, so the server's answer is lowered here. */
    @Test
    void aMessageThatCannotBeParkedStaysInItsQueueAndHoldsNoWorker() throws Exception {
        try (Service service = new Service(Engine.MARIADB)) {
            JdbcStore store = JdbcStore.builder(Watched.pool(
                            service.pool, sql -> sql.replace("@@max_allowed_packet", "1000000"), method -> {}))
                    .meterRegistry(service.meters)
                    .build();
            Subscription subscription = service.start(Subscription.builder(queue, store, service.rabbit)
                    .concurrency(1)
                    .onAny(Codec.bytes(), (delivery, transaction) -> {}));

            client.publish("", queue, new AMQP.BasicProperties.Builder(), "no id".repeat(400_000));
            client.publish("", queue, PlainClient.withId("behind"), "");

            Service.eventually().until(() -> service.count("handled") == 1);
            subscription.close();
            Service.eventually().until(() -> client.depth(queue) == 1);
        }
    }
}
