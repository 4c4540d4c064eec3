package io.rabbitoutbox.systemtests.atomic;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.rabbitmq.client.AMQP;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.jdbc.JdbiOutbox;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import org.jdbi.v3.core.Jdbi;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** What a transaction writes, and what the broker then gets. */
class EnqueueTest {
    @AutoClose
    private final PlainClient client = new PlainClient();

    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#DATABASES")
    void everyPropertyAndEveryByteArrives(Engine engine) throws Exception {
        try (Service service = new Service(engine)) {
            String queue = client.queue();
            List<PlainClient.Got> got = client.listen(queue);
            byte[] large = new byte[70_000];
            new Random(1).nextBytes(large);
            service.enqueue(
                    Message.to("", queue, large)
                            .withId("id \uD83D\uDC07\0")
                            .withOrderingKey("key")
                            .withHeaders(Messages.headersOfEveryType())
                            .withContentType("a/b")
                            .withContentEncoding("gzip")
                            .withType("type")
                            .withCorrelationId("correlation")
                            .withReplyTo("reply")
                            .withAppId("app")
                            .withTimestamp(Instant.ofEpochSecond(1000))
                            .withPriority(3)
                            .withTimeToLive(ofMinutes(1))
                            .withPersistent(false),
                    Message.to("", queue, new byte[0]).withOrderingKey("key"));
            service.start(service.relay());

            Service.eventually().until(() -> got.size() == 2);
            AMQP.BasicProperties full = got.get(0).properties();
            assertThat(got.get(0).body()).isEqualTo(large);
            assertThat(full)
                    .usingRecursiveComparison()
                    .ignoringFields("headers", "bodySize")
                    .isEqualTo(new AMQP.BasicProperties(
                            "a/b",
                            "gzip",
                            null,
                            1,
                            3,
                            "correlation",
                            "reply",
                            "60000",
                            "id \uD83D\uDC07\0",
                            Date.from(Instant.ofEpochSecond(1000)),
                            "type",
                            null,
                            "app",
                            null));
            assertThat(full.getHeaders())
                    .hasSize(Messages.headersOfEveryType().size() + 1)
                    .containsEntry("byte", (byte) -1)
                    .containsEntry("short", (short) 2)
                    .containsEntry("int", 3)
                    .containsEntry("long", 4L)
                    .containsEntry("float", 0.1f)
                    .containsEntry("double", 1.0)
                    .containsEntry("decimal", new BigDecimal("1.50"))
                    .containsEntry("bytes", new byte[] {0, -1})
                    .containsEntry("nothing", null);
            assertThat(full.getHeaders().get("text")).hasToString("nul \0 and \uD83D\uDC07");
            assertThat(full.getHeaders().get("table")).hasToString("{$long=not a tag}");
            assertThat(full.getHeaders().get("outbox-ordering-key")).hasToString("key");
            assertThat(got.get(1).body()).isEmpty();
            assertThat(got.get(1).properties().getDeliveryMode()).isEqualTo(2);
            assertThat(UUID.fromString(got.get(1).properties().getMessageId()).version())
                    .isEqualTo(7);
        }
    }

    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#DATABASES")
    void jdbiTransactionsDecideTheMessagesFate(Engine engine) throws Exception {
        try (Service service = new Service(engine)) {
            JdbiOutbox outbox = JdbiOutbox.of(service.store);
            Jdbi jdbi = Jdbi.create(service.pool);
            String queue = client.queue();
            List<PlainClient.Got> got = client.listen(queue);
            service.start(service.relay());

            assertThatThrownBy(() -> jdbi.useTransaction(handle -> {
                        outbox.enqueue(handle, Messages.toQueue(queue, "undone"));
                        throw new IOException();
                    }))
                    .isInstanceOf(IOException.class);
            assertThatThrownBy(() -> jdbi.useHandle(handle -> outbox.enqueue(handle, Messages.toQueue(queue, "bare"))))
                    .hasMessageContaining("auto-commit");
            jdbi.useTransaction(handle -> {
                String id = outbox.enqueue(
                        handle, Messages.toQueue(queue, "cancelled").withDelay(ofMillis(1)));
                assertThat(outbox.cancel(handle, id)).isTrue();
                outbox.enqueue(handle, List.of(Messages.toQueue(queue, "one"), Messages.toQueue(queue, "two")));
            });

            service.awaitEmptyOutbox();
            Service.eventually()
                    .untilAsserted(() -> assertThat(PlainClient.texts(got)).containsExactly("one", "two"));
        }
    }

    @Test
    void aBadMessageInAListWritesNothingAndLeavesTheTransactionUsable() {
        try (Service service = new Service(Engine.POSTGRES)) {
            Message good = Messages.toQueue("q", "good").withOrderingKey("k");
            service.commit(connection -> {
                assertThatThrownBy(() -> service.outbox.enqueue(
                                connection, List.of(good, good.withHeader("when", Instant.EPOCH))))
                        .hasMessageContainingAll("index 1", "header 'when'", "Instant");
                service.outbox.enqueue(connection, good);
            });
            assertThat(service.rows("outbox_message")).isOne();
            assertThat(service.count("enqueued")).isOne();
        }
    }

    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#DATABASES")
    void rowsWrittenBySqlAreSentAndBadOnesAreParkedBesideThem(Engine engine) throws Exception {
        try (Service service = new Service(engine)) {
            String queue = client.queue();
            List<PlainClient.Got> got = client.listen(queue);
            String insert = "INSERT INTO outbox_message (exchange, routing_key, payload, headers, ordering_key)"
                    + " VALUES ('', ?, ?, ?, ?)";
            service.execute(insert, queue, "broken".getBytes(UTF_8), "{\"secret\": ", "");
            service.execute(insert, queue, "long".getBytes(UTF_8), "{}", "é".repeat(200));
            service.execute(insert, queue, new byte[1_100_000], "{}", "");
            service.execute(insert, queue, "full".getBytes(UTF_8), "\uFEFF {\"n\": 5000000000, \"t\": \"é\"}\r\n", "k");
            service.execute(
                    "INSERT INTO outbox_message (exchange, routing_key, payload) VALUES ('', ?, ?)",
                    queue,
                    "least".getBytes(UTF_8));
            service.start(Relay.builder(
                    JdbcStore.builder(service.pool).maxPayloadBytes(1000).build(), service.rabbit));

            List<ParkedMessage> parked = service.awaitParked(3);
            Service.eventually()
                    .untilAsserted(() -> assertThat(PlainClient.texts(got)).containsExactly("full", "least"));
            assertThat(got.get(0).properties().getHeaders()).containsEntry("n", 5_000_000_000L);
            assertThat(got.get(0).properties().getHeaders().get("t")).hasToString("é");
            assertThat(got.get(1).properties().getMessageId()).hasSize(36);
            assertThat(parked).extracting(ParkedMessage::cause).containsOnly(ParkCause.INVALID);
            assertThat(parked.get(0).error()).startsWith("headers is not valid JSON");
            assertThat(parked.get(1).error()).startsWith("orderingKey is 400 bytes");
            assertThat(parked.get(2).error()).contains("maxPayloadBytes");
            assertThat(service.parking.message(parked.get(0).id()).orElseThrow().headers())
                    .containsEntry("outbox-invalid-headers", "{\"secret\": ");
        }
    }
}
