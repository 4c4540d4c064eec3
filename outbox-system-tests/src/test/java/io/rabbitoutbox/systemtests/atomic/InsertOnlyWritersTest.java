package io.rabbitoutbox.systemtests.atomic;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import java.sql.Connection;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** Programs that know only INSERT, and write rows as their frameworks do. */
class InsertOnlyWritersTest {
    private static final String INSERT =
            "INSERT INTO outbox_message (exchange, routing_key, payload, ordering_key) VALUES ('', ?, ?, ?)";

    @AutoClose
    private final PlainClient client = new PlainClient();

    @AutoClose("shutdown")
    private final ExecutorService threads = Executors.newCachedThreadPool();

    /** The counter's row lock decides the commit order, and is taken only after the insert. */
    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#SERVERS")
    void writersWithOnlyInsertAndJavaWritersKeepTheirCommitOrder(Engine engine) throws Exception {
        try (Service service = new Service(engine)) {
            service.execute("CREATE TABLE counter (id int PRIMARY KEY, n int)");
            service.execute("INSERT INTO counter VALUES (1, 0)");
            service.execute("CREATE TABLE history (n int PRIMARY KEY, label varchar(20))");
            DataSource limited =
                    service.login("INSERT ON outbox_message", "SELECT, UPDATE ON counter", "INSERT ON history");
            String queue = client.queue();
            List<Callable<Void>> writers = IntStream.range(0, 4)
                    .<Callable<Void>>mapToObj(writer -> () -> {
                        for (int n = 0; n < 25; n++) {
                            String label = writer + "-" + n;
                            try (Connection connection = (writer == 0 ? service.pool : limited).getConnection()) {
                                connection.setAutoCommit(false);
                                if (writer == 0) {
                                    service.outbox.enqueue(
                                            connection,
                                            Messages.toQueue(queue, label).withOrderingKey("k"));
                                } else {
                                    Service.execute(connection, INSERT, queue, label.getBytes(UTF_8), "k");
                                }
                                Thread.sleep((n + writer) % 4);
                                Service.execute(connection, "UPDATE counter SET n = n + 1 WHERE id = 1");
                                Service.execute(
                                        connection, "INSERT INTO history SELECT n, ? FROM counter WHERE id = 1", label);
                                connection.commit();
                            }
                        }
                        return null;
                    })
                    .toList();
            for (Future<Void> writer : threads.invokeAll(writers)) {
                writer.get();
            }

            assertThat(relayed(service, queue, 100).stream().map(PlainClient.Got::text))
                    .containsExactlyElementsOf(service.column("SELECT label FROM history ORDER BY n"));
        }
    }

    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#SERVERS")
    void theTriggerLeavesAGivenIdAsItIs(Engine engine) {
        try (Service service = new Service(engine)) {
            List<String> ids =
                    List.of("order-17", "6F9619FF-8B86-4011-B42D-00C04FC964FF", "6f9619ff8b864011b42d00c04fc964ff");
            ids.forEach(id -> service.execute(
                    "INSERT INTO outbox_message (exchange, routing_key, payload, message_id) VALUES ('', 'q', '', ?)",
                    id));

            assertThat(service.column("SELECT message_id FROM outbox_message ORDER BY id"))
                    .isEqualTo(ids);
        }
    }

    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#SERVERS")
    void anInsertOfSeveralRowsThatWaitsForItsSecondKeyStaysInOrderOrCanBeRetried(Engine engine) throws Exception {
        try (Service service = new Service(engine);
                Connection holder = service.begin()) {
            String queue = client.queue();
            Service.execute(holder, INSERT, queue, "b0".getBytes(UTF_8), "b");
            Runnable both = () -> service.execute(
                    INSERT + ", ('', ?, ?, ?)", queue, "a0".getBytes(UTF_8), "a", queue, "b2".getBytes(UTF_8), "b");
            Future<Throwable> waiting = threads.submit(() -> catchThrowable(both::run));
            assertThatThrownBy(() -> waiting.get(500, TimeUnit.MILLISECONDS)).isInstanceOf(TimeoutException.class);
            Service.execute(holder, INSERT, queue, "b1".getBytes(UTF_8), "b");
            holder.commit();

            if (engine == Engine.POSTGRES) {
                assertThat(waiting.get()).isNull();
            } else {
                assertThat(waiting.get()).hasMessageContaining("try again").matches(JdbcStore::isRetryable);
                both.run();
            }
            assertThat(relayed(service, queue, 4).stream().map(PlainClient.Got::text))
                    .containsSubsequence("b0", "b1", "b2");
        }
    }

    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#DATABASES")
    void everyUsualSpellingOfNotGivenMeansThat(Engine engine) throws Exception {
        try (Service service = new Service(engine)) {
            String queue = client.queue();
            List<String> spellings = new ArrayList<>(List.of(
                    "message_id = ''",
                    "message_id = ''",
                    "message_id = NULL",
                    "message_id = '00000000-0000-0000-0000-000000000000'",
                    "message_id = '00000000-0000-0000-0000-000000000000'",
                    "ordering_key = ''",
                    "content_type = ''",
                    "headers = ''",
                    "headers = '[]'",
                    "headers = '{}'",
                    "headers = 'null'",
                    "headers = '\"\"'",
                    "properties = ''",
                    "properties = '[]'",
                    "deliver_at = TIMESTAMP '0001-01-01 00:00:00'"));
            if (engine != Engine.H2) {
                spellings.addAll(
                        List.of("id = 0", "hold_id = 0", "created_at = NULL", "created_at = '0001-01-01 00:00:00'"));
            }
            for (String spelling : spellings) {
                String[] parts = spelling.split(" = ", 2);
                service.execute(
                        "INSERT INTO outbox_message (exchange, routing_key, payload, %s) VALUES ('', ?, ?, %s)"
                                .formatted(parts[0], parts[1]),
                        queue,
                        spelling.getBytes(UTF_8));
            }
            assertThat(service.monitor.backlog().oldestAge()).isLessThan(Service.TIMEOUT);

            List<PlainClient.Got> got = relayed(service, queue, spellings.size());
            assertThat(got)
                    .extracting(one -> one.properties().getMessageId())
                    .doesNotHaveDuplicates()
                    .allMatch(id -> id.matches("[0-9a-f-]{36}") && !id.startsWith("00000000-0000"));
            assertThat(got).extracting(one -> one.properties().getContentType()).containsOnlyNulls();
            assertThat(got).extracting(one -> one.properties().getHeaders()).containsOnlyNulls();
        }
    }

    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#DATABASES")
    void aTimeThatHasPassedIsNoDelay(Engine engine) throws Exception {
        try (Service service = new Service(engine)) {
            String queue = client.queue();
            service.enqueue(Messages.toQueue(queue, "m0")
                    .withOrderingKey("k")
                    .withDeliverAt(Instant.now().minusSeconds(60)));
            // H2 has no triggers.
            String time = engine == Engine.H2 ? "NULL" : "'0001-01-01 00:00:00'";
            service.execute(
                    "INSERT INTO outbox_message (exchange, routing_key, payload, ordering_key, deliver_at) VALUES ('', ?, ?, 'k', "
                            + time + ")",
                    queue,
                    "m1".getBytes(UTF_8));
            service.enqueue(Messages.toQueue(queue, "m2").withOrderingKey("k"));

            assertThat(PlainClient.texts(relayed(service, queue, 3))).containsExactly("m0", "m1", "m2");
        }
    }

    @Test
    void aRowThatNoTriggerGaveAnIdHasTheSameOneAtEverySend() throws Exception {
        try (Service service = new Service(Engine.H2)) {
            String queue = client.queue();
            List<PlainClient.Got> got = client.listen(queue);
            service.execute(
                    "INSERT INTO outbox_message (exchange, routing_key, payload, message_id) VALUES ('', ?, '', '')",
                    queue);
            service.execute("CREATE TABLE backup AS SELECT * FROM outbox_message");
            service.start(service.relay()).close();
            service.execute("INSERT INTO outbox_message SELECT * FROM backup");
            service.start(service.relay());

            Service.eventually().until(() -> got.size() == 2);
            assertThat(got.get(0).properties().getMessageId())
                    .isEqualTo(got.get(1).properties().getMessageId());
        }
    }

    private List<PlainClient.Got> relayed(Service service, String queue, int count) throws Exception {
        List<PlainClient.Got> got = client.listen(queue);
        service.start(service.relay());
        Service.eventually()
                .untilAsserted(() -> assertThat(PlainClient.texts(got)).hasSize(count));
        return List.copyOf(got);
    }
}
