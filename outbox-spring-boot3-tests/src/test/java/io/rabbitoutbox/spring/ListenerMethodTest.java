package io.rabbitoutbox.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.subscription.Delivery;
import io.rabbitoutbox.topology.Exchange;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.annotation.Async;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronizationManager;

class ListenerMethodTest {
    static class Shapes {
        final List<String> seen = new CopyOnWriteArrayList<>();

        @Bean
        MessageType<String> one(@Value("${unique}") String exchange) {
            return MessageType.of(Exchange.topic(exchange), "one", Codec.text());
        }

        @Bean
        MessageType<String> two(@Value("${unique}") String exchange) {
            return MessageType.of(Exchange.topic(exchange), "two", Codec.text());
        }

        @Bean
        SubscriptionCustomizer parkArithmetic() {
            return (name, subscription) -> subscription.parkOn(ArithmeticException.class);
        }

        @OutboxListener(value = "${unique}.both", types = "one", ordered = true)
        void delivery(Delivery<String> delivery) {
            note("delivery " + delivery.id());
        }

        @OutboxListener(value = "${unique}.both", types = "two", ordered = true)
        void batch(List<Delivery<String>> deliveries) {
            deliveries.forEach(delivery -> note("batch " + delivery.payload()));
        }

        @OutboxListener(
                value = "${unique}.outside",
                types = {"one", "two"},
                external = true)
        void external(String text) {
            note("external " + text);
            if (text.equals("b")) {
                throw new ArithmeticException();
            }
        }

        private void note(String call) {
            seen.add(call + (TransactionSynchronizationManager.isActualTransactionActive() ? " in a transaction" : ""));
        }
    }

    @Test
    void takesDeliveriesBatchesAndExternalWorkAlsoWhenBeansAreLazy() {
        try (Host host = Host.of(Shapes.class)
                .with("spring.main.lazy-initialization", true)
                .start()) {
            host.enqueue(
                    Message.to(host.unique, "one", "a".getBytes(UTF_8)).withId("first"),
                    Message.to(host.unique, "two", "b".getBytes(UTF_8)));
            Host.eventually()
                    .untilAsserted(() -> assertThat(host.bean(Shapes.class).seen)
                            .containsExactlyInAnyOrder(
                                    "delivery first in a transaction",
                                    "batch b in a transaction",
                                    "external a",
                                    "external b"));
            host.awaitRows("outbox_parked WHERE cause = 'PERMANENT'", 1);
        }
    }

    static class NoType {
        @OutboxListener("never")
        void on(Integer number) {}
    }

    static class UnknownName {
        @OutboxListener(value = "never", types = "greting")
        void on(Greeting greeting) {}
    }

    static class Ambiguous {
        @Bean
        MessageType<Greeting> farewell() {
            return MessageType.of(Exchange.topic("never"), "farewell", Codec.json(Greeting.class));
        }

        @OutboxListener("never")
        void on(Greeting greeting) {}
    }

    static class TwoParameters {
        @OutboxListener("never")
        void on(Greeting greeting, String id) {}
    }

    static class Deferred {
        @OutboxListener("never")
        CompletableFuture<Greeting> on(Greeting greeting) {
            return CompletableFuture.completedFuture(greeting);
        }
    }

    static class Asynchronous {
        @Async
        @OutboxListener("never")
        void on(Greeting greeting) {}
    }

    @Transactional(propagation = Propagation.REQUIRES_NEW)
    static class OwnTransaction {
        @OutboxListener("never")
        public void on(Greeting greeting) {}
    }

    static class Disagreeing {
        @OutboxListener("never")
        void on(Greeting greeting) {}

        @OutboxListener(value = "never", ordered = true)
        void onAgain(Greeting greeting) {}
    }

    static Stream<Arguments> mistakes() {
        return Stream.of(
                Arguments.of(NoType.class, "NoType.on needs a MessageType<Integer> bean"),
                Arguments.of(UnknownName.class, "has the types [greting]"),
                Arguments.of(Ambiguous.class, "more than one MessageType<Greeting> bean"),
                Arguments.of(TwoParameters.class, "must have one parameter"),
                Arguments.of(Deferred.class, "must return void"),
                Arguments.of(Asynchronous.class, "must not be @Async"),
                Arguments.of(OwnTransaction.class, "leaves the inbox's transaction"),
                Arguments.of(Disagreeing.class, "disagree about ordered"));
    }

    @ParameterizedTest
    @MethodSource("mistakes")
    void aMistakeFailsTheStart(Class<?> listener, String message) {
        assertThatThrownBy(Host.of(Greeting.Type.class, listener)::start)
                .rootCause()
                .isInstanceOf(SetupException.class)
                .hasMessageContaining(message);
    }
}
