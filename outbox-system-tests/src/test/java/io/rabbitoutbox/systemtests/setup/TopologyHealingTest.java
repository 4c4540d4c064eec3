package io.rabbitoutbox.systemtests.setup;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Command;
import com.rabbitmq.client.Method;
import com.rabbitmq.client.TrafficListener;
import io.rabbitoutbox.Codec;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.amqp.Inspector;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.servers.Servers;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.HostedBroker;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.Unroutable;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

/** What is deleted comes back, although an idle service declares nothing. */
class TopologyHealingTest {
    /** This is shorter than the time between two sweeps, which would heal anything. */
    private static final Duration BEFORE_THE_SWEEP = ofSeconds(20);

    private final String name = Service.unique("s");
    private final List<Method> sent = new CopyOnWriteArrayList<>();

    @Test
    void anIdleServiceOnlyChecksAndStillReplacesADeletedRung() throws Exception {
        Exchange exchange = Exchange.topic(Service.unique("x")).withDelays(ofSeconds(1));
        String rung = name + ".retry.50ms";
        try (Service service = new Service(Engine.H2, recordingRabbit());
                PlainClient client = new PlainClient()) {
            service.start(service.relay().declare(exchange));
            subscribe(service, exchange);
            sent.clear();

            Service.eventually()
                    .until(() -> sent.stream()
                                    .filter(method -> declares(method, rung))
                                    .count()
                            >= 2);
            assertThat(sent).noneMatch(TopologyHealingTest::mayWriteMetadata);

            client.channel.queueDelete(rung);
            Service.eventually()
                    .atMost(BEFORE_THE_SWEEP)
                    .until(() ->
                            service.rabbit.port(Inspector.class).depth(rung).isPresent());
        }
    }

    @Test
    void aQueueIsBoundAgainToAnExchangeThatSomeoneElseReplacedBetweenTwoChecks() throws Exception {
        Exchange exchange = Exchange.topic(Service.unique("x")).withUnroutable(Unroutable.RETRY);
        try (Service service = new Service(Engine.H2);
                PlainClient client = new PlainClient()) {
            subscribe(service, exchange);

            replaceAndAwaitDelivery(client, exchange.name(), service);
        }
    }

    @Test
    void soIsTheQueueOfALoginThatMayOnlyReadTheExchange() throws Exception {
        String uri = HostedBroker.addTenant(name);
        HostedBroker.setPassword(name + "-reader", "secret");
        HostedBroker.api(
                "PUT",
                "permissions/" + name + "/" + name + "-reader",
                "{'configure':'^(?!theirs)','write':'^(?!theirs)','read':'.*'}");
        Rabbit reader =
                Rabbit.builder(uri).credentials(name + "-reader", "secret").build();
        try (Service service = new Service(Engine.H2, reader);
                PlainClient client = new PlainClient(uri)) {
            client.channel.exchangeDeclare("theirs", "topic", true);
            subscribe(service, Exchange.existing("theirs"));

            replaceAndAwaitDelivery(client, "theirs", service);
        }
    }

    private void subscribe(Service service, Exchange exchange) {
        service.start(service.subscription(name)
                .on(MessageType.of(exchange, "key", Codec.text()), (delivery, transaction) -> {}));
    }

    private static void replaceAndAwaitDelivery(PlainClient client, String exchange, Service service) throws Exception {
        client.channel.exchangeDelete(exchange);
        client.channel.exchangeDeclare(exchange, "topic", true);
        Service.eventually().atMost(BEFORE_THE_SWEEP).until(() -> {
            client.publish(exchange, "key", PlainClient.withId("after"), "");
            return service.count("handled") == 1;
        });
    }

    private Rabbit recordingRabbit() {
        TrafficListener listener = new TrafficListener() {
            @Override
            public void write(Command command) {
                sent.add(command.getMethod());
            }

            @Override
            public void read(Command command) {}
        };
        return Rabbit.builder(Servers.rabbit().uri())
                .customizeConnectionFactory(factory -> factory.setTrafficListener(listener))
                .build();
    }

    private static boolean declares(Method method, String queue) {
        return method instanceof AMQP.Queue.Declare declare
                && declare.getQueue().equals(queue);
    }

    private static boolean mayWriteMetadata(Method method) {
        return (method instanceof AMQP.Queue.Declare queue && !queue.getPassive())
                || (method instanceof AMQP.Exchange.Declare exchange && !exchange.getPassive())
                || method instanceof AMQP.Queue.Bind
                || method instanceof AMQP.Exchange.Bind;
    }
}
