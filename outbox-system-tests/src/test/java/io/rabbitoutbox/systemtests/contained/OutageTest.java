package io.rabbitoutbox.systemtests.contained;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.micrometer.core.instrument.Gauge;
import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.servers.Fault;
import io.rabbitoutbox.servers.RabbitServer;
import io.rabbitoutbox.servers.Servers;
import io.rabbitoutbox.servers.TcpProxy;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import io.rabbitoutbox.topology.WorkQueue;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Links that break or go silent spend no attempts: every ladder here is empty, so one charge would park a message. */
class OutageTest {
    private final RabbitServer broker = Servers.rabbit();
    private final String queue = Service.unique("s");

    @AutoClose
    private final TcpProxy toBroker = TcpProxy.to(broker.host(), broker.port());

    @Test
    void relayAndSubscriptionStartBeforeTheBrokerAndSayWhyTheyWait() {
        try (Service service = new Service(Engine.H2, Rabbit.of(broker.uriVia(toBroker.port())))) {
            Relay relay = service.own(service.relay()
                    .declare(WorkQueue.quorum(queue))
                    .retryDelays()
                    .build());
            Subscription subscription = service.own(service.subscription(queue)
                    .onAny(Codec.text(), (delivery, transaction) -> {})
                    .build());
            try (Fault outage = toBroker.refuse()) {
                relay.start();
                subscription.start();
                service.enqueue(Messages.toQueue(queue, ""));
                assertThatThrownBy(() -> relay.awaitReady(ofSeconds(1))).isNotInstanceOf(SetupException.class);
                Service.eventually()
                        .untilAsserted(() -> assertThat(List.of(relay.health(), subscription.health()))
                                .allSatisfy(
                                        health -> assertThat(health.toString()).contains("cannot be reached")));
            }

            Service.eventually()
                    .until(() -> service.count("handled") == 1
                            && relay.health().isUp()
                            && subscription.health().isUp());
        }
    }

    @Test
    void messagesSwallowedByASilentLinkAreSentAgainAfterTheConfirmTimeout() throws Exception {
        Rabbit rabbit = Rabbit.builder(broker.uriVia(toBroker.port()))
                .confirmTimeout(ofSeconds(1))
                .build();
        try (Service service = new Service(Engine.POSTGRES, rabbit);
                PlainClient client = new PlainClient()) {
            List<PlainClient.Got> got = client.listen(client.queue(queue, Map.of()));
            service.start(service.relay().retryDelays());
            service.enqueue(Messages.toQueue(queue, "opens the channel"));
            service.awaitEmptyOutbox();

            try (Fault silence = toBroker.silence()) {
                service.enqueue(Messages.numbered(
                        10, n -> Messages.toQueue(queue, "k" + n).withOrderingKey("k")));
                // More than the socket's buffers hold, so that the write itself blocks.
                service.enqueue(Message.to("", queue, new byte[12 << 20]));
                Service.eventually().until(() -> service.count("unknown") > 0);
                assertThat(service.rows("outbox_message")).isEqualTo(11);
            }

            service.awaitEmptyOutbox();
            Service.eventually()
                    .untilAsserted(() -> assertThat(Messages.firstArrivals(PlainClient.texts(got), "k"))
                            .isEqualTo(Messages.labels("k", 10)));
            assertThat(service.parked()).isEmpty();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRES", "MARIADB"})
    void aDatabaseOutagePausesHandlersAndRelayAndGaugesReadStale(Engine engine) throws Exception {
        try (Service direct = new Service(engine);
                TcpProxy toDatabase = TcpProxy.to(direct.database.host(), direct.database.port());
                PlainClient client = new PlainClient();
                Service service = direct.twin(Rabbit.of(broker.uri()), pool -> {
                    pool.setJdbcUrl(direct.database.jdbcUrlVia(toDatabase.port()));
                    pool.setConnectionTimeout(250);
                })) {
            CountDownLatch inHandler = new CountDownLatch(1);
            CountDownLatch down = new CountDownLatch(1);
            Subscription subscription = service.start(service.subscription(queue)
                    .retryDelays()
                    .onAny(Codec.text(), (delivery, transaction) -> {
                        inHandler.countDown();
                        down.await();
                        try {
                            Service.execute(transaction, "SELECT 1");
                        } catch (SQLException e) {
                            throw new IllegalStateException("a handler that hides the cause");
                        }
                    }));
            Relay relay = service.start(service.relay().retryDelays());
            Gauge backlog = service.meters.get("outbox.pending.messages").gauge();
            Service.eventually().until(() -> backlog.value() == 0);
            client.publish("", queue, PlainClient.withId("caught in the middle"), "");
            inHandler.await();

            try (Fault outage = toDatabase.refuse()) {
                down.countDown();
                direct.enqueue(Messages.numbered(50, n -> Messages.toQueue(queue, "")));
                for (int n = 0; n < 50; n++) {
                    client.publish("", queue, PlainClient.withId("m" + n), "");
                }
                Service.eventually()
                        .untilAsserted(() -> assertThat(List.of(relay.health(), subscription.health()))
                                .allSatisfy(
                                        health -> assertThat(health.toString()).contains("The database")));
                Service.eventually().until(() -> Double.isNaN(backlog.value()));
            }

            Service.eventually()
                    .until(() -> service.count("handled") == 101
                            && relay.health().isUp()
                            && subscription.health().isUp());
            assertThat(direct.parked()).isEmpty();
        }
    }

    @Test
    void aLaterAddressIsUsedWhenOneIsDown() throws Exception {
        try (TcpProxy spare = TcpProxy.to(broker.host(), broker.port());
                PlainClient client = new PlainClient()) {
            String both = broker.uriVia(toBroker.port())
                    .replace(":" + toBroker.port(), ":" + toBroker.port() + ",127.0.0.1:" + spare.port());
            client.queue(queue, Map.of());
            try (Service service = new Service(Engine.H2, Rabbit.of(both))) {
                service.start(service.relay().retryDelays());
                for (TcpProxy down : List.of(toBroker, spare)) {
                    try (Fault outage = down.refuse()) {
                        service.enqueue(Messages.toQueue(queue, ""));
                        service.awaitEmptyOutbox();
                    }
                }
                assertThat(service.count("confirmed")).isEqualTo(2);
            }
        }
    }
}
