package io.rabbitoutbox.spring;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.topology.Exchange;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.core.ResolvableType;

record Greeting(String fullName) {
    /** Declares the type on an exchange of the host's own. */
    static class Type {
        @Bean
        MessageType<Greeting> greeting(JsonCodecs json, @Value("${unique}") String exchange) {
            return MessageType.of(Exchange.topic(exchange), "greeting", json.of(Greeting.class));
        }
    }

    /** Collects greetings in the subscription {@code <unique>.greeter}. */
    static class Listener {
        final List<String> names = new CopyOnWriteArrayList<>();

        @OutboxListener("${unique}.greeter")
        void on(Greeting greeting) {
            names.add(greeting.fullName());
        }
    }

    static Message message(Host host, String name) {
        ResolvableType type = ResolvableType.forClassWithGenerics(MessageType.class, Greeting.class);
        return host.context()
                .<MessageType<Greeting>>getBeanProvider(type)
                .getObject()
                .message(new Greeting(name));
    }

    static void assertArrives(Host host) {
        host.enqueue(message(host, "Ada"));
        Host.eventually().until(() -> host.bean(Listener.class).names.contains("Ada"));
    }
}
