package io.rabbitoutbox.systemtests.bounded;

import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Store;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Large backlogs that cannot move, or move slowly. {@code -Dbacklog=1000000} gives them their full size. */
class BacklogTest {
    /** Several times the relay's window. */
    private static final int ROWS = Integer.getInteger("backlog", 25_000);

    private static final Duration TIMEOUT = Service.TIMEOUT.plusMillis(ROWS);

    /** Each is the exchange, the routing key, the ordering key and the delivery time of a backlog's rows. */
    enum Blocker {
        BLOCKED_KEY("'', 'nowhere', 'blocked', NULL"),
        HOT_KEY("'', '$open', 'hot', NULL"),
        SCHEDULED("'', '$open', NULL, TIMESTAMP '2100-01-01 00:00:00'"),
        MISSING_EXCHANGE("'missing', 'any', NULL, NULL"),
        MISSING_EXCHANGE_AND_MANY_KEYS("'missing', 'any', CONCAT('b', MOD(seq, 5000)), NULL"),
        FULL_QUEUE("'', '$full', NULL, NULL");

        final String values;

        Blocker(String values) {
            this.values = values;
        }
    }

    static Stream<Arguments> backlogs() {
        return Stream.of(Engine.POSTGRES, Engine.MARIADB)
                .flatMap(engine -> Stream.of(Blocker.values()).map(blocker -> Arguments.of(engine, blocker)));
    }

    @ParameterizedTest
    @MethodSource("backlogs")
    @Timeout(value = 30, unit = TimeUnit.MINUTES)
    void aMessageWrittenAfterTheBacklogPassesIt(Engine engine, Blocker blocker) throws Exception {
        try (Service service = new Service(engine);
                PlainClient client = new PlainClient();
                Connection oldSnapshot = service.begin()) {
            oldSnapshot.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
            Service.execute(oldSnapshot, "SELECT * FROM outbox_format");
            String open = client.queue(Service.unique("open"), Map.of("x-queue-type", "quorum"));
            String full =
                    client.queue(Service.unique("full"), Map.of("x-max-length", 0, "x-overflow", "reject-publish"));
            String healthy = client.queue();
            service.execute(
                    "INSERT INTO outbox_message (exchange, routing_key, ordering_key, deliver_at, payload) SELECT "
                            + blocker.values.replace("$open", open).replace("$full", full)
                            + ", '' FROM "
                            + (engine == Engine.POSTGRES
                                    ? "generate_series(1, " + ROWS + ") seq"
                                    : "seq_1_to_" + ROWS));
            service.enqueue(Messages.toQueue(open, "behind").withOrderingKey("other"));
            List<PlainClient.Got> first = client.listen(open);
            List<PlainClient.Got> got = client.listen(healthy);

            long start = System.nanoTime();
            AtomicInteger read = new AtomicInteger();
            AtomicInteger readBefore = new AtomicInteger();
            Store watched = Reads.watched(service.store.ports(), (ranges, page) -> {
                if (page.stream().anyMatch(row -> "other".equals(row.orderingKey()))) {
                    readBefore.set(read.get());
                }
                read.addAndGet(page.size());
            });
            service.start(
                    Relay.builder(watched, service.rabbit).retryDelays(Duration.ofSeconds(1), Duration.ofHours(1)));
            Service.eventually()
                    .atMost(TIMEOUT)
                    .until(() -> PlainClient.texts(first).contains("behind"));
            long passed = System.nanoTime();
            assertThat(PlainClient.texts(first).indexOf("behind"))
                    .as("messages of the backlog that arrived before it")
                    .isLessThanOrEqualTo(blocker == Blocker.HOT_KEY ? ROWS / 2 : 0);
            assertThat(readBefore).as("rows that the relay read before it").hasValueLessThan(ROWS * 9 / 10);
            service.enqueue(Messages.numbered(
                    100, i -> Messages.toQueue(healthy, "later" + i).withOrderingKey("k" + i % 10)));

            Service.eventually().until(() -> got.size() >= 100);
            System.out.printf(
                    "%s, %,d rows, %s: passed in %,d ms, after %,d rows; 100 more took %,d ms%n",
                    engine,
                    ROWS,
                    blocker,
                    (passed - start) / 1_000_000,
                    readBefore.get(),
                    (System.nanoTime() - passed) / 1_000_000);
            assertThat(service.parked()).isEmpty();
            if (blocker != Blocker.HOT_KEY) {
                assertThat(service.rows("outbox_message WHERE LENGTH(payload) = 0"))
                        .as("the backlog still waits")
                        .isEqualTo(ROWS);
            }
        }
    }
}
