package io.rabbitoutbox.systemtests.neverlost;

import static io.rabbitoutbox.systemtests.support.HostedBroker.SERVER;
import static io.rabbitoutbox.systemtests.support.Service.eventually;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.HostedBroker;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.WorkQueue;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

/** Policies and plugins that change what the library's queues and exchanges do. */
class BrokerPoliciesTest {
    private final String name = Service.unique("policy");

    /** The limit on deliveries would remove a message if keeping its queue in use counted as one. */
    @Test
    void anExpiresPolicyDeletesNoQueueWhileItsOwnerRuns() throws Exception {
        String uri = HostedBroker.addTenant(name);
        HostedBroker.setPolicy(name, ".*", "{'expires':5000,'delivery-limit':1}");
        Duration delay = ofSeconds(10);
        Exchange exchange = Exchange.direct("x").withDelays(delay);
        List<String> handled = new CopyOnWriteArrayList<>();
        try (Service service = new Service(Engine.H2, Rabbit.of(uri));
                PlainClient client = new PlainClient(uri)) {
            service.start(service.relay().declare(exchange).withoutCollector());
            Instant start = Instant.now();
            service.start(service.subscription("q")
                    .queue(WorkQueue.quorum("q").boundTo(exchange, "key"))
                    .withoutCollector()
                    .retryDelays(delay)
                    .onAny(Codec.text(), (delivery, transaction) -> {
                        if (delivery.payload().equals("retried") && delivery.attempt() == 1) {
                            throw new IOException();
                        }
                        handled.add(Instant.now().isBefore(start.plus(delay)) ? "early" : delivery.payload());
                    }));
            List<String> uncollected = List.of("q.dead", "x.capture", "x.capture.dead");
            for (String queue : uncollected) {
                client.publish("", queue, PlainClient.withId("kept"), "");
            }

            service.enqueue(
                    Messages.to(exchange, "key", "retried"),
                    Messages.to(exchange, "key", "delayed").withDelay(delay));

            eventually().untilAsserted(() -> assertThat(handled).containsExactlyInAnyOrder("retried", "delayed"));
            for (String queue : uncollected) {
                eventually().until(() -> client.depth(queue) == 1);
            }
        }
    }

    @Test
    void healthNamesARungThatAPolicyKeepsFull() throws Exception {
        String uri = HostedBroker.addTenant(name);
        HostedBroker.setPolicy(name, "retry", "{'max-length':1}");
        try (Service service = new Service(Engine.H2, Rabbit.of(uri));
                PlainClient client = new PlainClient(uri)) {
            Subscription subscription = service.start(service.subscription("q")
                    .retryDelays(ofMinutes(10))
                    .onAny(Codec.text(), (delivery, transaction) -> {
                        throw new IOException();
                    }));

            eventually().pollInterval(ofMillis(200)).untilAsserted(() -> {
                client.publish("", "q", PlainClient.withId(Service.unique("m")), "");
                assertThat(subscription.health().toString()).contains("retry queue of 'q'", "full");
            });
        }
    }

    @Test
    void aPolicyThatWouldMisrouteDelayedMessagesIsNamedAndTheyWaitForItsEnd() throws Exception {
        String uri = HostedBroker.addTenant(name);
        HostedBroker.setPolicy(name, ".*", "{'dead-letter-exchange':'dlx','dead-letter-routing-key':'elsewhere'}");
        Exchange exchange = Exchange.topic("x").withDelays(ofMillis(50));
        try (Service service = new Service(Engine.H2, Rabbit.of(uri));
                PlainClient client = new PlainClient(uri)) {
            Relay relay = service.start(service.relay().declare(exchange).retryDelays());
            List<PlainClient.Got> got = client.listen(client.queueBoundTo("x", "key"));

            service.enqueue(
                    Messages.to(exchange, "key", "delayed").withDelay(ofMillis(50)),
                    Messages.to(exchange, "key", "prompt"));
            eventually()
                    .until(() -> !service.parked().isEmpty()
                            || (got.size() == 1
                                    && relay.health().toString().contains("dead-letter-routing-key 'elsewhere'")));
            assertThat(service.parked()).isEmpty();
            HostedBroker.api("DELETE", "policies/" + name + "/policy", "");

            eventually().untilAsserted(() -> assertThat(PlainClient.texts(got)).containsExactly("prompt", "delayed"));
            eventually().until(() -> relay.health().isUp());
            assertThat(HostedBroker.api("GET", "queues/" + name, "")).doesNotContain("probe");
        }
    }

    /**
     * The plugin does not come with the broker. Its type is given here to the code of a direct exchange, which with no
     * binding returns every message, as the plugin does with those that it delays.
     */
    @Test
    void whatAnExchangeOfTheDelayedMessagePluginTakesIsSentOnce() throws Exception {
        String uri = HostedBroker.addTenant(name);
        try (Service service = new Service(Engine.H2, Rabbit.of(uri));
                PlainClient client = new PlainClient(uri)) {
            client.channel.exchangeDeclare("before", "direct", true);
            Relay relay = service.start(service.relay().retryDelays());
            service.enqueue(delayed("before", "no plugin", 1000));
            service.awaitParked(1);

            SERVER.ctl(
                    "eval",
                    "rabbit_registry:register(exchange, <<\"x-delayed-message\">>, rabbit_exchange_type_direct).");
            client.channel.exchangeDeclare("plugin", "x-delayed-message", true);
            client.channel.exchangeDeclare("ordinary", "direct", true);
            service.enqueue(
                    delayed("plugin", "taken", 1000),
                    delayed("plugin", "taken as text", "1000"),
                    delayed("plugin", "not delayed", -1000),
                    delayed("ordinary", "unroutable", 1000));
            service.awaitEmptyOutbox();
            assertThat(service.parked())
                    .extracting(ParkedMessage::messageId)
                    .containsExactlyInAnyOrder("no plugin", "not delayed", "unroutable");
            relay.close();

            HostedBroker.api("PUT", "permissions/" + name + "/" + name, "{'configure':'^$','write':'.*','read':'.*'}");
            Service limited = service.twin(Rabbit.of(uri), pool -> {});
            limited.start(limited.relay().retryDelays());
            service.enqueue(delayed("plugin", "cannot tell", 1000));
            assertThat(service.awaitParked(4))
                    .filteredOn(parked -> "cannot tell".equals(parked.messageId()))
                    .singleElement()
                    .satisfies(parked -> assertThat(parked.error()).contains("delayed-message plugin"));
        }
    }

    private static Message delayed(String exchange, String id, Object delay) {
        return Message.to(exchange, "key", new byte[0]).withId(id).withHeader("x-delay", delay);
    }
}
