package io.rabbitoutbox.systemtests.ordered;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.monitor.RelayInfo;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.servers.Fault;
import io.rabbitoutbox.servers.RabbitServer;
import io.rabbitoutbox.servers.Servers;
import io.rabbitoutbox.servers.TcpProxy;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.FieldSource;

/** Leases, partitions and takeover. */
class SeveralRelaysTest {
    @AutoClose
    private final PlainClient client = new PlainClient();

    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#DATABASES")
    void relaysShareThePartitionsAndKeepEachKeysOrderAsTheyComeAndGo(Engine engine) throws Exception {
        try (Service service = new Service(engine)) {
            String queue = client.queue();
            List<PlainClient.Got> got = client.listen(queue);
            AtomicInteger round = new AtomicInteger();
            Runnable write = () -> {
                int number = round.getAndIncrement();
                service.enqueue(Messages.numbered(
                        16,
                        key -> Messages.toQueue(queue, key + ":" + number)
                                .withOrderingKey(key == 0 ? null : "k" + key)));
            };
            Relay first = service.start(service.relay().partitions(4));
            List<Service> others = List.of(service.twin(), service.twin());
            others.forEach(other -> other.start(other.relay().partitions(4)));

            Service.eventually().untilAsserted(() -> {
                write.run();
                assertThat(service.monitor.relays())
                        .extracting(relay -> relay.partitions().size())
                        .containsExactlyInAnyOrder(1, 1, 2);
                assertThat(others).allMatch(other -> other.count("confirmed") > 0);
            });
            first.close();
            write.run();

            service.awaitEmptyOutbox();
            assertThat(service.monitor.relays())
                    .flatExtracting(RelayInfo::partitions)
                    .containsExactlyInAnyOrder(0, 1, 2, 3);
            Service.eventually().until(() -> Set.copyOf(PlainClient.texts(got)).size() == 16 * round.get());
            for (int key = 1; key < 16; key++) {
                assertThat(Messages.firstArrivals(PlainClient.texts(got), key + ":"))
                        .isEqualTo(Messages.labels(key + ":", round.get()));
            }
        }
    }

    @ParameterizedTest
    @FieldSource("io.rabbitoutbox.systemtests.support.Engine#DATABASES")
    void theNumberOfPartitionsChangesOnlyWhileAllRelaysAreStopped(Engine engine) {
        try (Service service = new Service(engine)) {
            Relay running = service.start(service.relay().partitions(2));
            assertThatThrownBy(() -> service.relay().partitions(3).build().start())
                    .isInstanceOf(SetupException.class)
                    .hasMessageContainingAll("set to 3", "has 2", "Stop all relays");
            assertThat(service.monitor.relays())
                    .singleElement()
                    .extracting(RelayInfo::partitions)
                    .isEqualTo(List.of(0, 1));

            running.close();
            service.start(service.relay().partitions(3));
            assertThat(service.monitor.relays())
                    .singleElement()
                    .extracting(RelayInfo::partitions)
                    .isEqualTo(List.of(0, 1, 2));
        }
    }

    @Test
    void theLeaderPublishesWhatAStandbyCommits() throws Exception {
        try (Service leader = new Service(Engine.POSTGRES)) {
            String queue = client.queue();
            leader.start(leader.relay());
            Service standby = leader.twin();
            standby.start(standby.relay());

            standby.enqueue(Messages.toQueue(queue, ""));

            leader.awaitEmptyOutbox();
            assertThat(List.of(leader.count("confirmed"), standby.count("confirmed")))
                    .containsExactly(1L, 0L);
        }
    }

    /** The old owner is cut off with a return in hand, which it would record by parking a message that was sent since. */
    @ParameterizedTest
    @EnumSource(names = {"POSTGRES", "MARIADB"})
    void aRelayThatWakesAfterItsLeaseEndedChangesNothing(Engine engine) throws Exception {
        RabbitServer broker = Servers.rabbit();
        try (Service service = new Service(engine);
                TcpProxy toDatabase = TcpProxy.to(service.database.host(), service.database.port());
                TcpProxy toBroker = TcpProxy.to(broker.host(), broker.port());
                Service stale = service.twin(
                        Rabbit.of(broker.uriVia(toBroker.port())),
                        pool -> pool.setJdbcUrl(service.database.jdbcUrlVia(toDatabase.port())))) {
            String queue = client.queue();
            String full =
                    client.queue(Service.unique("full"), Map.of("x-max-length", 0, "x-overflow", "reject-publish"));
            List<PlainClient.Got> got = client.listen(queue);
            stale.start(stale.relay().retryDelays());
            stale.enqueue(Messages.toQueue(queue, "warm"));
            stale.awaitEmptyOutbox();
            toBroker.delay(ofMillis(700));
            stale.enqueue(
                    Messages.toQueue(queue, "read"),
                    Messages.toQueue("nowhere", "k0").withOrderingKey("k"),
                    Messages.toQueue(full, "k1").withOrderingKey("k"));
            Service.eventually().until(() -> PlainClient.texts(got).contains("read"));

            try (Fault cutOff = toDatabase.silence()) {
                service.start(service.relay().retryDelays(ofHours(1)));
                Service.eventually().until(() -> service.rows("outbox_relay_hold WHERE attempts = 1") == 1);
                assertThat(stale.count("returned")).isOne();
            }

            Service.eventually().until(() -> service.monitor.relays().size() == 2);
            await().during(ofSeconds(1)).untilAsserted(() -> {
                assertThat(service.parked()).isEmpty();
                assertThat(service.rows("outbox_message WHERE hold_id IS NOT NULL"))
                        .isEqualTo(2);
            });
            assertThat(stale.count("nacked")).isZero();
        }
    }

    @Test
    void aLeaderThatCannotReachTheBrokerHandsOver() throws Exception {
        RabbitServer broker = Servers.rabbit();
        try (TcpProxy proxy = TcpProxy.to(broker.host(), broker.port());
                Service leader = new Service(Engine.H2, Rabbit.of(broker.uriVia(proxy.port())))) {
            String queue = client.queue();
            leader.start(leader.relay());
            Service standby = leader.twin();
            standby.start(standby.relay());

            try (Fault outage = proxy.refuse()) {
                leader.enqueue(Messages.toQueue(queue, ""));
                leader.awaitEmptyOutbox();
            }
            assertThat(standby.count("confirmed")).isOne();
        }
    }
}
