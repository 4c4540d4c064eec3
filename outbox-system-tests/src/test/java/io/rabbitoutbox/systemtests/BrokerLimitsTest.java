package io.rabbitoutbox.systemtests;

import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.servers.RabbitOptions;
import io.rabbitoutbox.servers.RabbitServer;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A broker that is impatient with consumers, and takes larger messages than its client does by default. */
class BrokerLimitsTest {
    @AutoClose
    private static final RabbitServer BROKER = RabbitServer.startPrivate(RabbitOptions.defaults()
            .withConfig("max_message_size = 80000000\nconsumer_timeout = 3000")
            .withAdvancedConfig("[{rabbit, [{channel_tick_interval, 200}]}]."));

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
