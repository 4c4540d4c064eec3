package io.rabbitoutbox.spring;

import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Broker;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.Store;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.Unroutable;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;

/** An application that has a listener for each of its message types. */
class UnroutableTest {
    static class Discarding {
        @Bean
        MessageType<Greeting> greeting(JsonCodecs json, @Value("${unique}") String name) {
            return MessageType.of(
                    Exchange.topic(name).withUnroutable(Unroutable.DISCARD), "greeting", json.of(Greeting.class));
        }
    }

    @Test
    void parksWhatItsExchangeCaptures() {
        try (Host host = Host.of(Greeting.Type.class, Greeting.Listener.class).start()) {
            host.enqueue(unroutable(host));
            host.awaitRows("outbox_parked WHERE cause = 'CAPTURED'", 1);
        }
    }

    @Test
    void dropsWhatItsExchangeDiscards() {
        try (Host host = Host.of(Discarding.class, Greeting.Listener.class)
                .with("outbox.relay.retry-delays", "10ms")
                .start()) {
            host.enqueue(unroutable(host));
            host.awaitRows("outbox_message", 0);
            assertThat(host.rows("outbox_parked")).isZero();
        }
    }

    @Test
    void aRelayElsewhereParksItWithoutKnowingTheExchange() {
        try (Host host = Host.of(Greeting.Type.class, Greeting.Listener.class)
                        .with("outbox.relay.enabled", false)
                        .start();
                Relay elsewhere = Relay.builder(host.bean(Store.class), host.bean(Broker.class))
                        .build()) {
            elsewhere.start();
            host.enqueue(unroutable(host));
            host.awaitRows("outbox_parked WHERE cause = 'CAPTURED'", 1);
        }
    }

    @Test
    void aServiceThatOnlyListensLeavesItToTheProducer() {
        try (Host listener =
                        Host.of(Greeting.Type.class, Greeting.Listener.class).start();
                Host producer = Host.of(Greeting.Type.class)
                        .with("unique", listener.unique)
                        .start()) {
            producer.enqueue(
                    Stream.generate(() -> unroutable(listener)).limit(20).toArray(Message[]::new));
            producer.awaitRows("outbox_parked", 20);
        }
    }

    private static Message unroutable(Host host) {
        return Message.to(host.unique, "nobody.listens", new byte[1]);
    }
}
