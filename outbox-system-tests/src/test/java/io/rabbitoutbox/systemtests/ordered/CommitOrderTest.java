package io.rabbitoutbox.systemtests.ordered;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Overlapping transactions on one ordering key. */
class CommitOrderTest {
    @AutoClose
    private final PlainClient client = new PlainClient();

    @AutoClose("shutdown")
    private final ExecutorService threads = Executors.newCachedThreadPool();

    static Stream<Arguments> isolations() {
        return Engine.DATABASES.stream()
                .flatMap(engine -> Stream.of("READ_COMMITTED", "REPEATABLE_READ", "SERIALIZABLE")
                        .map(level -> Arguments.of(engine, "TRANSACTION_" + level)));
    }

    /** The counter's row lock decides the commit order, and is taken only after the enqueue. */
    @ParameterizedTest
    @MethodSource("isolations")
    void messagesArriveInCommitOrderAlsoWhenEnqueuedBeforeTheBusinessUpdate(Engine engine, String isolation)
            throws Exception {
        try (Service service = new Service(engine, pool -> pool.setTransactionIsolation(isolation))) {
            service.execute("CREATE TABLE counter (id int PRIMARY KEY, n int)");
            service.execute("INSERT INTO counter VALUES (1, 0)");
            service.execute("CREATE TABLE history (n int PRIMARY KEY, label varchar(20))");
            String queue = client.queue();
            List<PlainClient.Got> got = client.listen(queue);
            service.start(service.relay());

            List<Callable<Void>> writers = IntStream.range(0, 4)
                    .<Callable<Void>>mapToObj(writer -> () -> {
                        Random random = new Random(writer);
                        for (int n = 0; n < 15; n++) {
                            String label = writer + "-" + n;
                            retrying(service, connection -> {
                                service.outbox.enqueue(
                                        connection,
                                        Messages.toQueue(queue, label).withOrderingKey("k"));
                                Thread.sleep(random.nextInt(4));
                                Service.execute(connection, "UPDATE counter SET n = n + 1 WHERE id = 1");
                                Service.execute(
                                        connection, "INSERT INTO history SELECT n, ? FROM counter WHERE id = 1", label);
                            });
                        }
                        return null;
                    })
                    .toList();
            for (Future<Void> writer : threads.invokeAll(writers)) {
                writer.get();
            }

            Service.eventually().until(() -> got.size() >= 60);
            assertThat(PlainClient.texts(got)).isEqualTo(service.column("SELECT label FROM history ORDER BY n"));
        }
    }

    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#DATABASES")
    void anOpenTransactionDelaysNoOtherKeyAndIsSentInItsPlaceWhenItCommits(Engine engine) throws Exception {
        try (Service service = new Service(engine);
                Connection late = service.begin()) {
            String queue = client.queue();
            List<PlainClient.Got> got = client.listen(queue);
            service.start(service.relay().retryDelays());
            service.outbox.enqueue(late, Messages.toQueue(queue, "late0").withOrderingKey("late"));

            // Gaps, holds, parking and promotion all pass the open row, for longer than it takes to settle ids.
            for (int round = 0; round < 30; round++) {
                try (Connection undone = service.begin()) {
                    service.outbox.enqueue(undone, Messages.toQueue(queue, "undone"));
                    undone.rollback();
                }
                service.enqueue(
                        Messages.toQueue(queue, "m" + round).withOrderingKey("late" + round),
                        Messages.toQueue(queue, "delayed").withDelay(ofMillis(1)),
                        Messages.toQueue("nowhere", "returned").withOrderingKey("returned" + round));
                String sent = "m" + round;
                Service.eventually().until(() -> PlainClient.texts(got).contains(sent));
            }
            service.awaitParked(30);
            service.awaitEmptyOutbox();
            late.commit();
            service.enqueue(Messages.toQueue(queue, "late1").withOrderingKey("late"));

            Service.eventually()
                    .untilAsserted(() -> assertThat(PlainClient.texts(got))
                            .containsSubsequence("late0", "late1")
                            .doesNotContain("undone"));
        }
    }

    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#DATABASES")
    void oneTransactionCanEnqueueVeryManyKeysWhoseLockRowsAreThenPurged(Engine engine) {
        // Only PostgreSQL has a lock table to exhaust. Elsewhere this is more than any one statement takes.
        int keys = engine == Engine.POSTGRES ? 100_000 : 12_000;
        try (Service service = new Service(engine)) {
            service.enqueue(
                    Messages.numbered(keys, n -> Messages.toQueue("q", "").withOrderingKey("key" + n)));
            assertThat(service.monitor.backlog().pending()).isEqualTo(keys);
            assertThat(service.rows("outbox_key")).isEqualTo(keys);

            service.execute("TRUNCATE TABLE outbox_message");
            service.execute(
                    "UPDATE outbox_key SET used_at = TIMESTAMP '2001-01-01 00:00:00' WHERE ordering_key <> 'key7'");
            service.start(service.relay());

            Service.eventually().pollInterval(ofMillis(500)).until(() -> service.rows("outbox_key") <= 1);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRES", "MARIADB"})
    void listsThatNameTheirKeysInOppositeOrdersDoNotDeadlock(Engine engine) throws Exception {
        try (Service service = new Service(engine)) {
            List<Message> up =
                    Messages.numbered(1500, n -> Messages.toQueue("q", "").withOrderingKey("k" + n));
            List<Message> down = new ArrayList<>(up);
            Collections.reverse(down);
            for (int round = 0; round < 3; round++) {
                Future<?> other = threads.submit(() -> service.enqueue(down));
                service.enqueue(up);
                other.get();
            }
            assertThat(service.rows("outbox_message")).isEqualTo(9000);
        }
    }

    @Test
    void idsThatStartAgainAreNoticed() throws Exception {
        try (Service service = new Service(Engine.POSTGRES)) {
            String queue = client.queue();
            service.start(service.relay());
            service.enqueue(Messages.numbered(10, n -> Messages.toQueue(queue, "")));
            service.awaitEmptyOutbox();

            service.execute("TRUNCATE outbox_message RESTART IDENTITY");
            service.enqueue(Messages.toQueue(queue, ""));

            service.awaitEmptyOutbox();
            assertThat(client.depth(queue)).isEqualTo(11);
        }
    }

    /** As the manual tells callers to do above READ COMMITTED. */
    private static void retrying(Service service, Service.Work work) throws Exception {
        for (int attempt = 1; ; attempt++) {
            try (Connection connection = service.begin()) {
                work.run(connection);
                connection.commit();
                return;
            } catch (SQLException e) {
                if (attempt == 500 || !Set.of("40001", "HYT00").contains(e.getSQLState())) {
                    throw e;
                }
            }
        }
    }
}
