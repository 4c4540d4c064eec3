package io.rabbitoutbox.systemtests.contained;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.zaxxer.hikari.HikariDataSource;
import io.rabbitoutbox.Codec;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.servers.JavaProcess;
import io.rabbitoutbox.servers.Servers;
import io.rabbitoutbox.subscription.Handler;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Logs;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import io.rabbitoutbox.topology.WorkQueue;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** On a classic queue, one redelivery makes a message suspect of killing its consumers. */
class CrashSuspectTest {
    @AutoClose
    private final PlainClient client = new PlainClient();

    @Test
    void redeliveredMessagesRunSideBySideAndASlowOneHoldsUpNothing() throws Exception {
        CountDownLatch slow = new CountDownLatch(1);
        CountDownLatch together = new CountDownLatch(3);
        String queue = client.queue();
        client.leaveAsRedelivered(queue, List.of("slow", "a", "b", "c"));
        try (Service service = new Service(Engine.H2)) {
            service.start(service.subscription(queue)
                    .queue(WorkQueue.existing(queue))
                    .onAny(Codec.text(), (delivery, transaction) -> {
                        if (delivery.id().equals("slow")) {
                            slow.await();
                        }
                        together.countDown();
                        together.await();
                    }));
            for (String id : Messages.labels("fresh", 50)) {
                client.publish("", queue, PlainClient.withId(id), "");
            }

            Service.eventually().until(() -> service.count("handled") == 53);
            Service.eventually()
                    .untilAsserted(() -> assertThat(service.column("SELECT message_id FROM outbox_suspect"))
                            .containsExactly("slow"));
            slow.countDown();
            Service.eventually().until(() -> service.count("handled") == 54 && service.rows("outbox_suspect") == 0);
        } finally {
            slow.countDown();
            List.of(1, 2, 3).forEach(each -> together.countDown());
        }
    }

    @Test
    void theMessageThatKillsTheProcessIsParkedAndNotThoseThatRanBesideItInAnySubscription() throws Exception {
        String first = client.queue();
        String second = client.queue();
        client.leaveAsRedelivered(first, List.of("neighbour", "killer"));
        client.leaveAsRedelivered(second, List.of("stranger"));
        try (Service service = new Service(Engine.POSTGRES)) {
            Map<String, String> variables = Map.of(
                    "JDBC_URL", service.database.jdbcUrl(),
                    "JDBC_USER", service.database.user(),
                    "JDBC_PASSWORD", service.database.password(),
                    "AMQP_URI", Servers.rabbit().uri(),
                    "QUEUES", first + "," + second);
            int deaths = 0;
            for (boolean alive = false; !alive && deaths < 6; deaths += alive ? 0 : 1) {
                try (JavaProcess process =
                        JavaProcess.start(DyingService.class, List.of("-XX:TieredStopAtLevel=1"), variables)) {
                    Service.eventually()
                            .pollInterval(ofMillis(100))
                            .until(() -> process.exitStatus().isPresent()
                                    || service.rows("outbox_inbox") + service.rows("outbox_parked") == 3);
                    alive = process.exitStatus().isEmpty();
                }
            }

            assertThat(service.parked())
                    .extracting(ParkedMessage::messageId, ParkedMessage::cause)
                    .containsExactly(tuple("killer", ParkCause.CRASHED));
            assertThat(service.column("SELECT message_id FROM outbox_inbox"))
                    .containsExactlyInAnyOrder("neighbour", "stranger");
            // A loaded machine can make the killer outlast its time alone once.
            assertThat(deaths).isBetween(3, 4);
        }
    }

    /** It has a process of its own, since it stops all handlers of that process for seconds. */
    @Test
    void oneThatMustRunAloneNeitherMakesOthersWaitForASlowHandlerNorIsBlamedOnceOthersRun() {
        try (JavaProcess process = JavaProcess.start(
                SlowSuspect.class,
                List.of("-XX:TieredStopAtLevel=1"),
                Map.of("OUTBOX_TEST_AMQP_URI", Servers.rabbit().uri()))) {
            Service.eventually()
                    .atMost(ofMinutes(2))
                    .until(() -> process.exitStatus().isPresent());
            assertThat(process.exitStatus()).as(process.output()).hasValue(0);
        }
    }

    static final class SlowSuspect {
        private SlowSuspect() {}

        public static void main(String[] arguments) throws Exception {
            Map<String, CountDownLatch> ends = Map.of("slow", new CountDownLatch(1), "suspect", new CountDownLatch(1));
            List<String> started = new CopyOnWriteArrayList<>();
            Handler<String> handler = (delivery, transaction) -> {
                started.add(delivery.id());
                ends.getOrDefault(delivery.id(), new CountDownLatch(0)).await();
            };
            try (Service service = new Service(Engine.H2);
                    PlainClient client = new PlainClient();
                    Logs logs = Logs.capture()) {
                String other = client.queue();
                String own = client.queue();
                service.start(service.subscription(other)
                        .queue(WorkQueue.existing(other))
                        .retryDelays()
                        .onAny(Codec.text(), handler));
                client.publish("", other, PlainClient.withId("slow"), "");
                client.leaveAsRedelivered(own, List.of("suspect"));
                service.execute(
                        "INSERT INTO outbox_suspect VALUES (?, 'suspect', 2, TIMESTAMP '2200-01-01 00:00:00')", own);
                Service.eventually().until(() -> started.contains("slow"));
                service.start(service.subscription(own)
                        .queue(WorkQueue.existing(own))
                        .retryDelays()
                        .onAny(Codec.text(), handler));

                Service.eventually().until(() -> !logs.about("must run alone").isEmpty());
                client.publish("", own, PlainClient.withId("beside slow"), "");
                Service.eventually().until(() -> service.count("handled") == 1);
                assertThat(started).containsExactly("slow", "beside slow");

                ends.get("slow").countDown();
                Service.eventually().until(() -> started.contains("suspect"));
                assertThat(service.column("SELECT starts FROM outbox_suspect")).containsExactly("3");
                client.publish("", other, PlainClient.withId("beside suspect"), "");
                Service.eventually().until(() -> service.count("handled") == 3);
                assertThat(service.column("SELECT starts FROM outbox_suspect")).containsExactly("-1");

                ends.get("suspect").countDown();
                Service.eventually().until(() -> service.count("handled") == 4 && service.rows("outbox_suspect") == 0);
            }
        }
    }

    /** Each handler waits a while for the other two to start. */
    static final class DyingService {
        private DyingService() {}

        public static void main(String[] arguments) {
            HikariDataSource pool = new HikariDataSource();
            pool.setJdbcUrl(System.getenv("JDBC_URL"));
            pool.setUsername(System.getenv("JDBC_USER"));
            pool.setPassword(System.getenv("JDBC_PASSWORD"));
            JdbcStore store = JdbcStore.of(pool);
            Rabbit rabbit = Rabbit.of(System.getenv("AMQP_URI"));
            CountDownLatch all = new CountDownLatch(3);
            for (String queue : System.getenv("QUEUES").split(",", -1)) {
                Subscription.builder(queue, store, rabbit)
                        .queue(WorkQueue.existing(queue))
                        .retryDelays()
                        .onAny(Codec.text(), (delivery, transaction) -> {
                            all.countDown();
                            boolean together = all.await(1500, TimeUnit.MILLISECONDS);
                            if (delivery.id().equals("killer")) {
                                Runtime.getRuntime().halt(1);
                            }
                            Thread.sleep(together ? 500 : 0);
                        })
                        .build()
                        .start();
            }
        }
    }
}
