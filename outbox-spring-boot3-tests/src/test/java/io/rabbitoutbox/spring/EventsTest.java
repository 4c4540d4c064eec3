package io.rabbitoutbox.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.subscription.Delivery;
import io.rabbitoutbox.topology.Exchange;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.context.event.EventListener;
import org.springframework.context.event.SimpleApplicationEventMulticaster;
import org.springframework.core.task.SimpleAsyncTaskExecutor;

class EventsTest {
    sealed interface TicketEvent {}

    record Opened(String ticket) implements TicketEvent {}

    sealed interface Ended extends TicketEvent {}

    record Closed(String ticket) implements Ended {}

    static class Tickets {
        final List<String> seen = new CopyOnWriteArrayList<>();
        final List<Opened> heardLocally = new CopyOnWriteArrayList<>();
        private final Exchange tickets;

        /** The class that declares the types can have the template too. */
        @Autowired
        OutboxTemplate outbox;

        Tickets(@Value("${unique}") String exchange) {
            tickets = Exchange.topic(exchange);
        }

        @Bean
        @OutboxEvent
        MessageType<Opened> opened(JsonCodecs json) {
            return MessageType.of(tickets, "ticket.opened", json.of(Opened.class))
                    .withOrderingKey(Opened::ticket);
        }

        @Bean
        MessageType<Closed> closed(JsonCodecs json) {
            return MessageType.of(tickets, "ticket.closed", json.of(Closed.class))
                    .withOrderingKey(Closed::ticket);
        }

        /** With this, Spring calls listeners on other threads unless they object. */
        @Bean
        static SimpleApplicationEventMulticaster applicationEventMulticaster() {
            SimpleApplicationEventMulticaster multicaster = new SimpleApplicationEventMulticaster();
            multicaster.setTaskExecutor(new SimpleAsyncTaskExecutor());
            return multicaster;
        }

        @EventListener
        void hear(Opened event) {
            heardLocally.add(event);
        }

        @OutboxListener(value = "${unique}.desk", ordered = true)
        void on(Delivery<TicketEvent> delivery) {
            seen.add(delivery.payload() + " " + delivery.message().orderingKey());
        }
    }

    @Test
    void eventsShareTheirTransactionsFateAndReachOneListener() {
        try (Host host =
                Host.of(Host.JPA + "|(Data)?JpaRepositories", Tickets.class).start()) {
            Tickets tickets = host.bean(Tickets.class);
            host.transactions().executeWithoutResult(status -> {
                host.context().publishEvent(new Opened("rolled back"));
                host.context().publishEvent(new Closed("not marked"));
                assertThat(host.column("SELECT routing_key FROM outbox_message"))
                        .containsExactly("ticket.opened");
                status.setRollbackOnly();
            });
            assertThatThrownBy(() -> host.context().publishEvent(new Opened("outside")))
                    .hasMessageContaining("There is no transaction");

            // The only transaction here is the repository's own.
            host.bean(Notes.class).save(Note.of("first").raising(new Opened("t1")));
            host.transactions().executeWithoutResult(status -> tickets.outbox.enqueue(new Closed("t1")));

            Host.eventually().untilAsserted(() -> {
                assertThat(tickets.seen).containsExactly("Opened[ticket=t1] t1", "Closed[ticket=t1] t1");
                assertThat(tickets.heardLocally).contains(new Opened("t1"));
            });
        }
    }

    static class OneTypeShort {
        @Bean
        MessageType<Opened> opened() {
            return MessageType.of(Exchange.topic("never"), "opened", Codec.json(Opened.class));
        }

        @OutboxListener("never")
        void on(TicketEvent event) {}
    }

    @Test
    void aSubtypeWithoutAMessageTypeFailsTheStart() {
        assertThatThrownBy(Host.of(OneTypeShort.class)::start)
                .rootCause()
                .isInstanceOf(SetupException.class)
                .hasMessageContaining("needs a MessageType<Closed> bean");
    }

    static class NoClass {
        @Bean
        @OutboxEvent
        MessageType<String> line() {
            return MessageType.of(Exchange.topic("never"), "line", Codec.text());
        }
    }

    @Test
    void aMarkedTypeThatNoEventCanMatchFailsTheStart() {
        assertThatThrownBy(Host.of(NoClass.class)::start).hasStackTraceContaining("@OutboxEvent bean 'line'");
    }
}
