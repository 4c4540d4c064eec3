package io.rabbitoutbox.systemtests.contained;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.amqp.Inspector;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.servers.RabbitServer;
import io.rabbitoutbox.servers.TcpProxy;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.HostedBroker;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import io.rabbitoutbox.topology.WorkQueue;
import java.net.Socket;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The broker's limits on time, size, channels, connections and queues. */
class BrokerLimitsTest {
    private static final RabbitServer BROKER = HostedBroker.SERVER;

    private final String name = Service.unique("s");

    @Test
    void aHandlerThatOutlastsTheBrokersTimeoutTakesEffectOnceAndConsumingGoesOn() throws Exception {
        try (Service service = new Service(Engine.POSTGRES, Rabbit.of(BROKER.uri()));
                PlainClient client = new PlainClient(BROKER.uri())) {
            service.execute("CREATE TABLE effect (id varchar(20))");
            service.start(service.subscription(name).onAny(Codec.text(), (delivery, transaction) -> {
                Service.execute(transaction, "INSERT INTO effect VALUES (?)", delivery.id());
                if (delivery.id().equals("slow")) {
                    // Until the broker has taken it back, and its redelivery waits for this transaction.
                    Service.eventually()
                            .until(() -> service.rows("pg_stat_activity WHERE wait_event = 'transactionid'"
                                            + " AND datname = current_database()")
                                    > 0);
                }
            }));

            client.publish("", name, PlainClient.withId("slow"), "");
            Service.eventually().until(() -> service.count("duplicate") > 0);
            client.publish("", name, PlainClient.withId("next"), "");

            Service.eventually()
                    .untilAsserted(() -> assertThat(service.column("SELECT id FROM effect"))
                            .containsExactlyInAnyOrder("slow", "next"));
            assertThat(service.count("retried")).isZero();
        }
    }

    /** RabbitMQ 4.3 takes back only the overdue delivery, and would hand it on with newer ones than those that it left. */
    @Test
    void anOrderedHandlerThatOutlastsTheBrokersTimeoutKeepsTheOrder() throws Exception {
        List<String> handled = new CopyOnWriteArrayList<>();
        CompletableFuture<Instant> began = new CompletableFuture<>();
        try (Service service = new Service(Engine.POSTGRES, Rabbit.of(BROKER.uri()));
                PlainClient client = new PlainClient(BROKER.uri())) {
            for (Service instance : List.of(service, service.twin(Rabbit.of(BROKER.uri()), pool -> {}))) {
                instance.start(instance.subscription(name)
                        .ordered()
                        .prefetch(3)
                        .onAny(Codec.text(), (delivery, transaction) -> {
                            if (began.complete(Instant.now())) {
                                awaitAfter(began, Duration.ofSeconds(4));
                            }
                            handled.add(delivery.id());
                        }));
            }

            for (String id : Messages.labels("m", 8)) {
                client.publish("", name, PlainClient.withId(id).headers(Map.of("outbox-ordering-key", "k")), "");
                awaitAfter(began, Duration.ofSeconds(1));
            }

            Service.eventually().until(() -> Set.copyOf(handled).size() == 8);
            assertThat(Messages.firstArrivals(handled, "m")).isEqualTo(Messages.labels("m", 8));
        }
    }

    @Test
    void consumersBeyondTheChannelsOfOneConnectionGetAnother() {
        List<Socket> sockets = new CopyOnWriteArrayList<>();
        Rabbit rabbit = Rabbit.builder(BROKER.uri() + "?channel_max=2")
                .customizeConnectionFactory(factory -> factory.setSocketConfigurator(sockets::add))
                .build();
        try (Service service = new Service(Engine.H2, rabbit)) {
            for (String queue : Messages.labels(name, 2)) {
                service.start(service.subscription(queue).onAny(Codec.text(), (delivery, transaction) -> {}));
            }

            assertThat(sockets).hasSizeGreaterThanOrEqualTo(5).noneMatch(Socket::isClosed);
        }
    }

    @Test
    void aRelayStaysWithinTheChannelsOfItsUser() throws Exception {
        String uri = HostedBroker.addTenant(name);
        try (Service service = new Service(Engine.H2, Rabbit.of(uri));
                PlainClient client = new PlainClient(uri)) {
            String queue = client.queue();
            for (String exchange : Messages.labels("x", 12)) {
                client.channel.exchangeDeclare(exchange, "fanout");
                client.channel.queueBind(queue, exchange, "");
            }
            HostedBroker.api("PUT", "user-limits/" + name + "/max-channels", "{'value':6}");
            service.enqueue(Messages.numbered(120, n -> Message.to("x" + n % 12, "", new byte[0])));

            service.own(service.relay().retryDelays().build()).start();

            service.awaitEmptyOutbox();
            assertThat(service.parked()).isEmpty();
            assertThat(client.depth(queue)).isBetween(120L, 300L);
        }
    }

    @Test
    void aUsersLimitOnChannelsIsNamedAndTheConsumersWithinItKeepTheirConnection() throws Exception {
        String uri = HostedBroker.addTenant(name);
        try (TcpProxy proxy = TcpProxy.to(BROKER.host(), BROKER.port());
                PlainClient client = new PlainClient(uri);
                Service service =
                        new Service(Engine.H2, Rabbit.of(uri.replace(":" + BROKER.port(), ":" + proxy.port())))) {
            List<Subscription> subscriptions = Stream.of("a", "b")
                    .map(queue -> service.start(
                            service.subscription(queue).onAny(Codec.text(), (delivery, transaction) -> {})))
                    .toList();
            HostedBroker.api("PUT", "user-limits/" + name + "/max-channels", "{'value':5}");

            proxy.cut();

            Service.eventually()
                    .until(() -> subscriptions.stream()
                            .anyMatch(one -> one.health().toString().contains("limit on channels")));
            Service.eventually().during(Duration.ofSeconds(2)).until(() -> {
                long consumers = 0;
                for (String queue : List.of("a", "a.due", "a.dead", "b", "b.due", "b.dead")) {
                    consumers += client.channel.consumerCount(queue);
                }
                return consumers >= 2;
            });
        }
    }

    @Test
    void limitsOnQueuesAndConnectionsAreNamed() throws Exception {
        String uri = HostedBroker.addTenant(name);
        HostedBroker.api("PUT", "vhost-limits/" + name + "/max-queues", "{'value':1}");
        try (Service service = new Service(Engine.H2, Rabbit.of(uri))) {
            assertThatThrownBy(() -> service.start(service.relay().declare(WorkQueue.quorum(name))))
                    .isInstanceOf(SetupException.class)
                    .hasMessageContaining("Raise the limit on queues")
                    .hasMessageNotContaining("choose a new name");
        }

        HostedBroker.api("PUT", "vhost-limits/" + name + "/max-connections", "{'value':0}");
        try (Rabbit rabbit = Rabbit.of(uri)) {
            assertThatThrownBy(rabbit.port(Inspector.class)::ping)
                    .isNotInstanceOf(SetupException.class)
                    .hasMessageContaining("allows no more connections");
        }
    }

    private static void awaitAfter(CompletableFuture<Instant> moment, Duration time) {
        Service.eventually()
                .until(() ->
                        moment.isDone() && Instant.now().isAfter(moment.get().plus(time)));
    }

    @Test
    void aBodyOverTheClientsDefaultLimitIsHandled() throws Exception {
        int bytes = 65 << 20;
        try (Service service = new Service(Engine.H2, Rabbit.of(BROKER.uri()));
                PlainClient client = new PlainClient(BROKER.uri())) {
            Set<Integer> sizes = ConcurrentHashMap.newKeySet();
            service.start(service.subscription(name)
                    .onAny(Codec.bytes(), (delivery, transaction) -> sizes.add(delivery.payload().length)));

            client.publish("", name, PlainClient.withId("huge"), "x".repeat(bytes));
            client.publish("", name, PlainClient.withId("small"), "x");

            Service.eventually().untilAsserted(() -> assertThat(sizes).containsExactlyInAnyOrder(bytes, 1));
        }
    }
}
