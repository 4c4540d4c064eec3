package io.rabbitoutbox.systemtests.bounded;

import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.spi.store.Lease;
import io.rabbitoutbox.spi.store.LeaseStore;
import io.rabbitoutbox.spi.store.RelayStore;
import io.rabbitoutbox.spi.store.StorePorts;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import java.sql.Connection;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A poll must not cover more ids as more rows are written. {@code -Dbacklog=300000} gives these their full size. */
@Timeout(value = 30, unit = TimeUnit.MINUTES)
class ScanCostTest {
    private static final int ROWS = Integer.getInteger("backlog", 6000);
    private static final int ROLLBACK_EVERY = Math.min(500, ROWS / 60);
    private static final Duration TIMEOUT = Service.TIMEOUT.plusMillis(ROWS);

    @AutoClose
    private final PlainClient client = new PlainClient();

    private final AtomicReference<List<RelayStore.Range>> lastPoll = new AtomicReference<>();

    @ParameterizedTest
    @EnumSource(names = {"POSTGRES", "MARIADB", "MYSQL"})
    void anOldWriterAndRollbacksLeaveNoSentRowsInThePolls(Engine engine) throws Exception {
        try (Service service = new Service(engine);
                Connection old = service.begin()) {
            Message filler = Messages.toQueue(sink(), "");
            String queue = client.queue();
            List<PlainClient.Got> got = client.listen(queue);
            List<Message> probe = List.of(Messages.toQueue(queue, "probe").withOrderingKey("probe"));
            service.start(watchedRelay(service));
            double before = latencyMillis(service, probe, got);
            service.outbox.enqueue(
                    old,
                    Messages.numbered(3, n -> Messages.toQueue(queue, "k" + n).withOrderingKey("k")));

            for (int rows = 0; rows < ROWS; rows += ROLLBACK_EVERY) {
                service.enqueue(Messages.numbered(ROLLBACK_EVERY - 1, n -> filler));
                try (Connection failing = service.begin()) {
                    service.outbox.enqueue(failing, filler);
                    failing.rollback();
                }
            }

            Service.eventually()
                    .atMost(TIMEOUT)
                    .until(() -> service.count("confirmed") >= ROWS - ROWS / ROLLBACK_EVERY);
            whileWriting(service, filler, () -> awaitCheapPolls(service, probe, ROWS));
            double after = latencyMillis(service, probe, got);
            long start = System.nanoTime();
            service.store.ports().relay().nextScheduled(null);
            System.out.printf(
                    "%s, an old writer: latency %.1f ms at first, %.1f ms after %,d rows; nextScheduled %.1f ms%n",
                    engine, before, after, ROWS, (System.nanoTime() - start) / 1e6);
            old.commit();
            service.enqueue(Messages.toQueue(queue, "k3").withOrderingKey("k"));
            Service.eventually()
                    .untilAsserted(() -> assertThat(Messages.firstArrivals(PlainClient.texts(got), "k"))
                            .isEqualTo(Messages.labels("k", 4)));
        }
    }

    /** A row without a key has its id as its slot, so the two partitions' rows alternate. */
    @ParameterizedTest
    @EnumSource(names = {"POSTGRES", "MARIADB"})
    void theBacklogOfAnotherPartitionLeavesThePolls(Engine engine) throws Exception {
        try (Service service = new Service(engine)) {
            LeaseStore leases = service.store.ports().leases();
            leases.repartition(2);
            leases.heartbeat(new LeaseStore.Member("stuck", 2, true, null), Duration.ofHours(1));
            leases.assign(leases.view().partitions().get(1), "stuck");
            String queue = client.queue();
            List<PlainClient.Got> got = client.listen(queue);
            List<Message> probe = Messages.numbered(2, n -> Messages.toQueue(queue, "probe"));
            service.start(watchedRelay(service).partitions(2));
            double before = latencyMillis(service, probe, got);

            service.execute("INSERT INTO outbox_message (exchange, routing_key, payload) SELECT '', '" + sink()
                    + "', '' FROM "
                    + (engine == Engine.POSTGRES ? "generate_series(1, " + 2 * ROWS + ")" : "seq_1_to_" + 2 * ROWS));

            Service.eventually().atMost(TIMEOUT).until(() -> service.count("confirmed") >= ROWS);
            awaitCheapPolls(service, probe, 2L * ROWS);
            System.out.printf(
                    "%s, another partition: latency %.1f ms at first, %.1f ms when that is %,d behind%n",
                    engine, before, latencyMillis(service, probe, got), ROWS);
            assertThat(service.rows("outbox_message")).isGreaterThanOrEqualTo(ROWS);
        }
    }

    /** Such a statement has drawn ids that no row shows yet. */
    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "MYSQL"})
    void noGapClosesWhileAnotherLoginsInsertIsRunning(Engine engine) throws Exception {
        try (Service service = new Service(engine);
                Connection blocker = service.begin()) {
            StorePorts store = JdbcStore.of(service.login("SELECT, INSERT, UPDATE, DELETE ON "
                            + service.column("SELECT DATABASE()").get(0) + ".*"))
                    .ports();
            Lease lease =
                    new Lease("relay", 1, Map.of(0, 1L), store.leases().view().serverRun());
            List<RelayStore.Range> all = List.of(new RelayStore.Range(1, Long.MAX_VALUE));
            Service.execute(blocker, "DO GET_LOCK(DATABASE(), 0)");
            CompletableFuture<Void> insert = CompletableFuture.runAsync(
                    () -> service.execute(
                            "INSERT INTO outbox_message (exchange, routing_key, payload) VALUES ('', '', ''), ('', '', GET_LOCK(DATABASE(), 60))"));
            Service.eventually()
                    .until(() ->
                            service.rows("information_schema.processlist WHERE db = DATABASE() AND state = 'User lock'")
                                    == 1);

            assertThat(store.relay().dirtyRead(lease, all, 10)).isEmpty();

            Service.execute(blocker, "DO RELEASE_LOCK(DATABASE())");
            insert.get();
            Service.eventually()
                    .untilAsserted(() -> assertThat(
                                    store.relay().dirtyRead(lease, all, 10).map(RelayStore.DirtyRead::ids))
                            .contains(List.of(1L, 2L)));
        }
    }

    private Relay.Builder watchedRelay(Service service) {
        return Relay.builder(
                Reads.watched(service.store.ports(), (ranges, rows) -> lastPoll.set(ranges)), service.rabbit);
    }

    private String sink() throws Exception {
        return client.queue(Service.unique("sink"), Map.of("x-max-length", 0));
    }

    private static void whileWriting(Service service, Message message, Runnable work) {
        AtomicBoolean done = new AtomicBoolean();
        CompletableFuture<Void> writer = CompletableFuture.runAsync(() -> {
            while (!done.get()) {
                service.enqueue(message);
            }
        });
        try {
            work.run();
        } finally {
            done.set(true);
            writer.join();
        }
    }

    private void awaitCheapPolls(Service service, List<Message> probe, long upToId) {
        Service.eventually().pollInterval(Duration.ofMillis(200)).untilAsserted(() -> {
            service.enqueue(probe);
            assertThat(lastPoll.get()).hasSizeLessThan(40);
            assertThat(lastPoll.get().stream()
                            .mapToLong(range -> Math.max(0, Math.min(upToId, range.to()) - range.from() + 1))
                            .sum())
                    .as("ids that a poll covers")
                    .isLessThan(2100);
        });
    }

    /** The median from before the enqueue to the arrival. It is only printed. */
    private static double latencyMillis(Service service, List<Message> probe, List<PlainClient.Got> got) {
        long[] nanos = new long[Math.max(3, Math.min(101, ROWS / 2000))];
        for (int n = 0; n < nanos.length; n++) {
            LockSupport.parkNanos(20_000_000);
            int arrived = got.size();
            long start = System.nanoTime();
            service.enqueue(probe);
            while (got.size() == arrived && System.nanoTime() - start < Service.TIMEOUT.toNanos()) {
                LockSupport.parkNanos(100_000);
            }
            nanos[n] = System.nanoTime() - start;
        }
        Arrays.sort(nanos);
        return nanos[nanos.length / 2] / 1e6;
    }
}
